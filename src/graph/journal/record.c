#include "graph/journal/record.h"

#include "base/table.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1 };

static const char DIGITS[] = "0123456789abcdef";

static uint64_t check_of(const struct record *record, uint64_t version)
{
    uint64_t all[] = {version,
                      record->kind,
                      record->item,
                      record->name,
                      record->stamp,
                      record->birth,
                      hash_bytes(record->text, record->size)};
    return hash_bytes(all, sizeof all);
}

/* The line break comes first, so that it also ends a line that a kill left open. */
void record_print(FILE *out, const struct record *record)
{
    fprintf(out, "\n%d %c %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " ", VERSION, record->kind,
            record->item, record->name, record->stamp, record->birth);
    for (size_t i = 0; i < record->size; i++) {
        unsigned char byte = (unsigned char)record->text[i];
        if (byte <= ' ' || byte > '~' || byte == '%')
            fputs_unlocked((char[]){'%', DIGITS[byte / 16], DIGITS[byte % 16], '\0'}, out);
        else
            putc_unlocked(byte, out);
    }
    fprintf(out, " %" PRIx64, check_of(record, VERSION));
}

static size_t decode(char *text)
{
    size_t size = 0;
    for (const char *next = text; *next; size++) {
        bool is_code = next[0] == '%' && next[1] && next[2];
        text[size] = (char)(is_code ? strtol((char[]){next[1], next[2], '\0'}, NULL, 16) : *next);
        next += is_code ? 3 : 1;
    }
    text[size] = '\0';
    return size;
}

/* The record's version, or 0 if the line is none. */
static uint64_t parse(char *line, struct record *record)
{
    enum { FIELDS = 8, KIND = 1, TEXT = 6 };
    char *fields[FIELDS];
    uint64_t numbers[FIELDS];
    for (int i = 0; i < FIELDS; i++) {
        if (!(fields[i] = strsep(&line, " ")))
            return 0;
        numbers[i] = strtoull(fields[i], NULL, 16);
    }
    *record = (struct record){
        (unsigned char)*fields[KIND], numbers[2], numbers[3], numbers[4], numbers[5], fields[TEXT]};
    record->size = decode(fields[TEXT]);
    return check_of(record, numbers[0]) == numbers[FIELDS - 1] ? numbers[0] : 0;
}

struct error *records_read(FILE *in, struct error *(*take)(const struct record *record, void *user),
                           void *user)
{
    char *line = NULL;
    size_t capacity = 0;
    struct error *error = NULL;
    while (!error && getline(&line, &capacity, in) >= 0) {
        struct record record;
        uint64_t version = parse(line, &record);
        if (version > VERSION)
            error = error_new(CLSCHED_INVALID, "a later version of clsched wrote it");
        else if (version)
            error = take(&record, user);
    }
    if (!error && !feof(in))
        error = error_from_errno("cannot read it");
    free(line);
    return error;
}
