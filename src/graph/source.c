#include "graph/source.h"

#include "base/file.h"
#include "base/text.h"
#include "graph/recipes.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Characters shown on each side of a caret. JSON may be all on one line. */
enum { EXCERPT_REACH = 100 };

/* libyaml could read UTF-16 itself, but excerpts need the text too. */
static struct error *convert_from_utf16(struct source *source)
{
    size_t capacity = 2 * source->size, room = capacity, left = source->size;
    char *text = calloc(capacity + 1, 1), *from = source->text, *to = text;
    if (!text)
        return error_no_memory();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &left, &to, &room);
        iconv_close(converter);
    }
    free(source->text);
    source->text = text;
    source->size = capacity - room;
    return left ? error_new(CLSCHED_INVALID, "%s: cannot read it as UTF-16; save it as UTF-8", source->name)
                : NULL;
}

static struct error *load_file(struct source *source)
{
    if (!strpbrk(source->name, "./") && access(source->name, F_OK) != 0)
        return recipe_unknown(source->name);
    struct error *error = file_load(source->name, SOURCE_LIMIT, &source->text, &source->size);
    if (error)
        return error;
    source->is_file = true;
    if (strncmp(source->text, "\xFF\xFE", 2) == 0 || strncmp(source->text, "\xFE\xFF", 2) == 0)
        return convert_from_utf16(source);
    if (strncmp(source->text, "\xEF\xBB\xBF", 3) == 0) {
        source->size -= 3;
        memmove(source->text, source->text + 3, source->size + 1);
    }
    return NULL;
}

static char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? strndup(path, slash == path ? 1 : (size_t)(slash - path)) : strdup(".");
}

struct error *source_load(struct source *source, const char *name)
{
    *source = (struct source){.name = strdup(name), .folder = folder_of(name)};
    if (!source->name || !source->folder)
        return error_no_memory();
    const char *recipe = recipe_text(name);
    if (!recipe)
        return load_file(source);
    source->text = strdup(recipe);
    source->size = strlen(recipe);
    return source->text ? NULL : error_no_memory();
}

void source_free(struct source *source)
{
    free(source->name);
    free(source->folder);
    free(source->text);
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

static bool ends_line(const char *byte)
{
    return *byte == '\n' || (*byte == '\r' && byte[1] != '\n');
}

const char *source_at(const struct source *source, struct position position)
{
    const char *next = source->text;
    for (size_t line = 0; line < position.line && *next; next++)
        line += ends_line(next);
    for (size_t column = 0; column < position.column && !strchr("\r\n", *next); column++)
        do
            next++;
        while (continues_character(*next));
    return next;
}

struct position source_position(const struct source *source, size_t offset)
{
    struct position position = {0};
    for (size_t i = 0; i < MIN(offset, source->size); i++) {
        if (ends_line(source->text + i))
            position = (struct position){position.line + 1, 0};
        else
            position.column += !continues_character(source->text[i]);
    }
    return position;
}

char *source_excerpt(const struct source *source, struct position position)
{
    size_t before = MIN(position.column, (size_t)EXCERPT_REACH);
    const char *first = source_at(source, (struct position){position.line, position.column - before});
    const char *end = source_at(source, (struct position){position.line, position.column + EXCERPT_REACH});
    char *excerpt = text_format("%.*s\n%*s^", (int)(end - first), first, (int)before, "");
    for (char *tab = excerpt; tab && (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return excerpt;
}
