#include "base/suggest.h"

#include "base/util.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_WORD = 64 };

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t steps[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i && j) {
                least = steps[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
                least = MIN(least, MIN(steps[i - 1][j], steps[i][j - 1]) + 1U);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, steps[i - 2][j - 2] + 1U);
            steps[i][j] = (uint8_t)least;
        }
    return steps[a_length][b_length];
}

const char *suggest(const char *word, const char *const *known, size_t count)
{
    size_t length = strlen(word), best_distance = SIZE_MAX;
    const char *best = NULL;
    for (size_t i = 0; i < count && length <= LONGEST_WORD; i++) {
        size_t known_length = strlen(known[i]);
        if (known_length > LONGEST_WORD)
            continue;
        size_t steps = distance(word, length, known[i], known_length);
        size_t allowed = (MAX(length, known_length) + 1) / 3;
        int abbreviates = length >= 3 && strncasecmp(word, known[i], length) == 0;
        if ((steps <= allowed || abbreviates) && steps < best_distance) {
            best = known[i];
            best_distance = steps;
        }
    }
    return best;
}
