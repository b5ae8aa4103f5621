/* A file about the run, such as the summary. */
#ifndef RUN_DOCUMENT_H
#define RUN_DOCUMENT_H

#include "io/output.h"
#include "outcome.h"

struct document {
    const char *path;                                        /* NULL if it is not wanted */
    bool (*print)(FILE *out, const struct outcome *outcome); /* false when there is no memory */
    struct output output;
};

/* Called before the run, so that a path that cannot be written is refused while nothing is lost. */
struct error *document_open(struct document *document);

/* Closes the output. */
struct error *document_write(struct document *document, const struct outcome *outcome);

bool summary_print(FILE *out, const struct outcome *outcome);
bool report_print(FILE *out, const struct outcome *outcome);

#endif
