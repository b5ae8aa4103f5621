#include "base/text.h"

#include "base/util.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char UNITS[] = "KMGTPE";

locale_t text_locale(void)
{
    /* glibc and musl return a static object for "C", so this neither fails nor leaks. */
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

char *text_format(const char *format, ...)
{
    char *text;
    locale_t previous = uselocale(text_locale());
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    uselocale(previous);
    return length < 0 ? NULL : text;
}

struct error *size_parse(const char *text, size_t *bytes)
{
    char *rest;
    double value = strtod_l(text, &rest, text_locale());
    rest += strspn(rest, " ");
    const char *unit = *rest ? strchr(UNITS, toupper_l((unsigned char)*rest, text_locale())) : NULL;
    if (unit) {
        value = ldexp(value, 10 * (int)(unit - UNITS + 1));
        rest++;
    }
    bool ends = !*rest || strcasecmp(rest, "B") == 0 || (unit && strcasecmp(rest, "iB") == 0);
    if (!isdigit((unsigned char)*text) || !ends || value >= 0x1p63)
        return error_new(CLSCHED_INVALID, "'%s' is not a size such as 512M or 8G", text);
    *bytes = (size_t)value;
    return NULL;
}

struct size_text size_text(size_t bytes)
{
    struct size_text result;
    if (bytes < 1024) {
        snprintf(result.text, sizeof result.text, "%zu bytes", bytes);
        return result;
    }
    int unit = (63 - __builtin_clzll(bytes)) / 10;
    locale_t previous = uselocale(text_locale());
    snprintf(result.text, sizeof result.text, "%.4g %ciB", ldexp((double)bytes, -10 * unit), UNITS[unit - 1]);
    uselocale(previous);
    return result;
}

/* strverscmp will not do: it reads digits after a zero as a fraction, which puts 010 before 9. */
int natural_compare(const char *a, const char *b)
{
    static const char DIGITS[] = "0123456789";
    const char *x = a, *y = b;
    while (*x && *y) {
        size_t x_digits = strspn(x, DIGITS), y_digits = strspn(y, DIGITS);
        if (!x_digits || !y_digits) {
            if (*x != *y)
                break;
            x++, y++;
            continue;
        }
        for (; x_digits > 1 && *x == '0'; x_digits--)
            x++;
        for (; y_digits > 1 && *y == '0'; y_digits--)
            y++;
        int order = x_digits == y_digits ? memcmp(x, y, x_digits) : x_digits < y_digits ? -1 : 1;
        if (order)
            return order;
        x += x_digits, y += y_digits;
    }
    return *x != *y ? (unsigned char)*x - (unsigned char)*y : strcmp(a, b);
}

struct size_text duration_text(double seconds)
{
    struct size_text result;
    long whole = (long)MIN(seconds, 1e9);
    if (whole < 60)
        snprintf(result.text, sizeof result.text, "%.*f s", seconds < 1 ? 2 : 1, seconds);
    else if (whole < 3600)
        snprintf(result.text, sizeof result.text, "%ld min %02ld s", whole / 60, whole % 60);
    else
        snprintf(result.text, sizeof result.text, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
    return result;
}

FILE *draft_begin(struct draft *draft)
{
    *draft = (struct draft){0};
    return draft->out = open_memstream(&draft->text, &draft->size);
}

char *draft_end(struct draft *draft)
{
    bool failed = !draft->out || ferror(draft->out);
    if ((draft->out && fclose(draft->out) != 0) || failed) {
        free(draft->text);
        return NULL;
    }
    return draft->text;
}
