/* For "did you mean". */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include <stddef.h>

/* The known word that `word` is most likely a misspelling of, or NULL if none is near. */
const char *suggest(const char *word, const char *const *known, size_t count);

#endif
