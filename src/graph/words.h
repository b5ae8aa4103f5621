/* Lists of known words, which end with NULL. */
#ifndef GRAPH_WORDS_H
#define GRAPH_WORDS_H

#include "base/error.h"

/* The word's index, or -1. */
int words_find(const char *const *known, const char *word);

/* Consumes the error about an unknown word, and adds "; did you mean 'x'?" or else "; LEAD x, y, z". */
NEVER_NULL struct error *words_advise(struct error *error, const char *word, const char *const *known,
                                      const char *lead);

#endif
