/* The text of a graph file, and places in it. */
#ifndef GRAPH_SOURCE_H
#define GRAPH_SOURCE_H

#include "base/error.h"
#include "base/util.h"

#define SOURCE_LIMIT (4 * MIB)

struct source {
    char *name;
    char *folder; /* that holds the file, or "." */
    char *text;   /* UTF-8 without a byte order mark, and a NUL */
    size_t size;
    bool is_file;
};

/* Both count from 0, and columns count characters. */
struct position {
    size_t line, column;
};

/* `name` is a recipe, or else a file. Call source_free even if this fails. */
struct error *source_load(struct source *source, const char *name);
void source_free(struct source *source);

/* The character at a position, or the end of its line or of the text. */
const char *source_at(const struct source *source, struct position position);
struct position source_position(const struct source *source, size_t offset);

/* The line, and below it a caret under the position, for the caller to free. NULL when there is no memory. */
char *source_excerpt(const struct source *source, struct position position);

#endif
