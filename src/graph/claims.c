#include "graph/claims.h"

#include "graph/report.h"
#include "io/io.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

struct claim {
    bool writes;
    const void *gatherer;
    uint64_t pass;
    char label[]; /* a writer's label, or an input's path */
};

static struct error *add(struct claims *claims, const struct identity *file, const struct writer *writer,
                         bool writes)
{
    size_t label_size = strlen(writer->label) + 1;
    struct claim *claim = malloc(sizeof *claim + label_size);
    if (!claim || !table_put(&claims->files, file, file->size, claim)) {
        free(claim);
        return error_no_memory();
    }
    *claim = (struct claim){writes, writer->gatherer, writer->pass};
    memcpy(claim->label, writer->label, label_size);
    return NULL;
}

struct error *claim_input(struct claims *claims, const char *path)
{
    struct identity file;
    struct error *error = identity_of_path(&file, path);
    if (error) {
        /* Nothing can be written there either, and the task that reads it will say what is wrong. */
        error_release(error);
        return NULL;
    }
    const struct claim *claim = table_get(&claims->files, &file, file.size);
    if (!claim)
        return add(claims, &file, &(struct writer){.label = path}, false);
    if (claim->writes)
        return INVALID("the input %s is also an output, %s; use the id of the array instead", path,
                       claim->label);
    return NULL;
}

/* An image in a folder that is read as a stack is part of an input. */
static struct error *check_not_a_slice(const struct claims *claims, const char *path)
{
    char *copy = strdup(path);
    if (!copy)
        return error_no_memory();
    struct identity folder;
    struct error *error = identity_of_path(&folder, dirname(copy));
    const struct claim *claim = error ? NULL : table_get(&claims->files, &folder, folder.size);
    if (claim && !claim->writes)
        error = INVALID("the output %s is part of the input %s; choose another output", path, claim->label);
    free(copy);
    return error;
}

static struct error *note_existing(struct claims *claims, const char *path, bool is_folder)
{
    bool is_image = io_classify(path, is_folder) == IO_IMAGE;
    if (is_folder && !is_image)
        return INVALID("the output %s is a folder; name a file", path);
    if (claims->existing++ == 0)
        claims->first_existing = strdup(path);
    if (!claims->first_existing)
        return error_no_memory();
    return is_image ? check_not_a_slice(claims, path) : NULL;
}

struct error *claim_output(struct claims *claims, const char *path, const struct writer *writer)
{
    struct identity file;
    struct error *error = identity_of_path(&file, path);
    if (error)
        return error_wrap(error, "cannot write %s", path);
    const struct claim *claim = table_get(&claims->files, &file, file.size);
    if (claim && !claim->writes)
        return INVALID("the output %s is also the input %s; choose another output", path, claim->label);
    if (claim && writer->gatherer && claim->gatherer == writer->gatherer && claim->pass == writer->pass)
        return NULL;
    if (claim)
        return INVALID("%s would be written twice: %s, and %s", path, claim->label, writer->label);
    struct stat link;
    if (!*file.rest || lstat(path, &link) == 0)
        error = note_existing(claims, path, !*file.rest && file.is_folder);
    return error ? error : add(claims, &file, writer, true);
}

struct error *claims_check_word(const struct claims *claims, const char *word)
{
    struct identity file;
    struct error *error = identity_of_path(&file, word);
    const struct claim *claim = error ? NULL : table_get(&claims->files, &file, file.size);
    error_release(error);
    if (!claim || !claim->writes)
        return NULL;
    return INVALID("the program would not wait for the output %s, %s; give it the array with `in`, "
                   "or run it after the graph",
                   word, claim->label);
}

struct error *claims_all_new(const struct claims *claims)
{
    if (claims->existing > 1)
        return INVALID("the output %s already exists, as do %zu more; use --overwrite to replace them",
                       claims->first_existing, claims->existing - 1);
    if (claims->existing)
        return INVALID("the output %s already exists; use --overwrite to replace it", claims->first_existing);
    return NULL;
}

void claims_free(struct claims *claims)
{
    table_clear(&claims->files, free);
    free(claims->first_existing);
}
