#include "graph/words.h"

#include "base/suggest.h"

#include <string.h>

enum { MOST_LISTED = 30 };

int words_find(const char *const *known, const char *word)
{
    for (int i = 0; known[i]; i++)
        if (strcmp(known[i], word) == 0)
            return i;
    return -1;
}

static struct error *append(struct error *error, const char *separator, const char *word, const char *end)
{
    struct error *longer = error_new(error->status, "%s%s%s%s", error->message, separator, word, end);
    error_release(error);
    return longer;
}

struct error *words_advise(struct error *error, const char *word, const char *const *known, const char *lead)
{
    size_t count = 0;
    while (known[count])
        count++;
    const char *nearest = suggest(word, known, count);
    if (nearest)
        return append(error, "; did you mean '", nearest, "'?");
    if (count == 0 || count > MOST_LISTED)
        return error;
    error = append(error, "; ", lead, "");
    for (size_t i = 0; i < count; i++)
        error = append(error, i ? ", " : " ", known[i], "");
    return error;
}
