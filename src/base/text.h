/* Formatting and parsing that do not depend on the application's locale. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/error.h"

#include <locale.h>
#include <stdio.h>

/* A string for the caller to free, or NULL when there is no memory. Numbers use a decimal point. */
PRINTF_LIKE(1) char *text_format(const char *format, ...);

/* A string that is printed in parts. It must not move between these calls. */
struct draft {
    FILE *out;
    char *text;
    size_t size;
};

/* Each returns NULL when there is no memory, and the second also if the first did. The caller frees the
 * string. */
FILE *draft_begin(struct draft *draft);
char *draft_end(struct draft *draft);

/* The "C" locale, for uselocale and strtod_l. */
locale_t text_locale(void);

/* Like strcmp, but runs of digits compare as numbers, whatever their leading zeros. */
int natural_compare(const char *a, const char *b);

/* Parses a size such as "4096", "512M", "1.5G" or "8GiB", in powers of 1024. */
struct error *size_parse(const char *text, size_t *bytes);

/* Returned by value, so that size_text(n).text can be an argument of printf: "1.5 GiB". */
struct size_text {
    char text[32];
};
struct size_text size_text(size_t bytes);
struct size_text duration_text(double seconds); /* "3 min 05 s", with the locale's decimal point */

#endif
