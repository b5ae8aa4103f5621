#include "escape.h"

#include "base/text.h"
#include "base/util.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

void print_escaped(FILE *out, const char *text, bool keep_newlines)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    for (const char *end = text + strlen(text); text < end;) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, text, (size_t)(end - text), &(mbstate_t){0});
        if (length <= (size_t)(end - text) &&
            (iswprint((wint_t)character) || (keep_newlines && character == '\n')))
            text += fwrite(text, length, 1, out) ? length : 1;
        else
            fprintf(out, "\\x%02x", (unsigned char)*text++);
    }
    uselocale(previous);
}

void print_for_shell(FILE *out, const char *text)
{
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+,./:=@-";
    bool needs_quotes = !*text || text[strspn(text, PLAIN)];
    bool needs_escapes = false;
    for (const char *next = text; *next; next++)
        needs_escapes |= *next < ' ' || *next > '~' || strchr("'\\", *next);
    fputs(needs_escapes ? "$'" : needs_quotes ? "'" : "", out);
    for (size_t length; *text; text += length) {
        char part[256];
        length = MIN(strcspn(text, "'\\"), sizeof part - 1);
        snprintf(part, sizeof part, length ? "%.*s" : "\\%.*s", (int)MAX(length, 1), text);
        length = MAX(length, 1);
        print_escaped(out, part, false);
    }
    fputs(needs_quotes ? "'" : "", out);
}

char *escaped(const char *text, bool keep_newlines)
{
    struct draft draft;
    if (draft_begin(&draft))
        print_escaped(draft.out, text, keep_newlines);
    return draft_end(&draft);
}

void print_for_html(FILE *out, const char *text)
{
    char *plain = escaped(text, true);
    for (const char *next = plain; next && *next; next++)
        fprintf(out, strchr("&<>\"'", *next) ? "&#%d;" : "%c", *next);
    free(plain);
}
