#include "document.h"

#include "base/text.h"

#include <stdlib.h>
#include <sys/stat.h>

struct error *document_open(struct document *document)
{
    /* A pipe, a device or a link such as /dev/stdout is written through, never replaced. */
    struct stat status;
    if (!document->path || (lstat(document->path, &status) == 0 && !S_ISREG(status.st_mode)))
        return NULL;
    return output_open(&document->output, document->path, (struct output_rules){.overwrite = true});
}

static struct error *write_through(const char *path, const char *text)
{
    FILE *out = fopen(path, "we");
    bool written = out && fputs(text, out) >= 0;
    return out && fclose(out) == 0 && written ? NULL : error_from_errno("%s", path);
}

static struct error *write_whole(struct output *output, const char *text, size_t size)
{
    struct error *error = output_append(output, text, size);
    return error ? error : output_commit(output);
}

struct error *document_write(struct document *document, const struct outcome *outcome)
{
    if (!document->path)
        return NULL;
    struct draft draft;
    bool printed = draft_begin(&draft) && document->print(draft.out, outcome);
    char *text = draft_end(&draft);
    struct error *error = !printed || !text       ? error_no_memory()
                          : document->output.path ? write_whole(&document->output, text, draft.size)
                                                  : write_through(document->path, text);
    output_discard(&document->output);
    free(text);
    return error;
}
