/* Tasks only copy a pass's values. Its row is written when the pass settles, which is in loop order and
 * tells whether the item succeeded. */
#include "array/convert.h"
#include "base/table.h"
#include "base/text.h"
#include "base/util.h"
#include "io/output.h"
#include "ops/tiles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH };

static const struct param PARAMS[] = {
    [PATH] = {"path", PARAM_OUTPUT_PATH, .required = true, .help = "the table; folders are created"},
    {NULL},
};

/* A row waits outside the budget until it settles, so it must be small. */
enum { MOST_COLUMNS = 1 << 16 };

/* For a dry run: a comma and a float64 in full. */
enum { FIELD_BYTES = 25 };

/* A pass's own state. */
struct row {
    struct layout layout;
    void *values;
};

/* Shared by the passes. A path that names an outer loop's item makes one file after another. */
struct sheet {
    struct output output;
    char *header;          /* of the open file */
    struct table started;  /* the paths so far */
    struct error *failure; /* a row was lost, so the file must not appear */
};

/* The field is `text` and then `suffix`, which needs no quoting. */
static void put_text(FILE *line, const char *text, const char *suffix)
{
    bool quoted = strpbrk(text, ",\"\r\n");
    fputs(quoted ? "\"" : "", line);
    fputs(*text && strchr("=+-@\t\r", *text) ? "'" : "", line);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', line);
        fputc(*text, line);
    }
    fprintf(line, "%s%s", suffix, quoted ? "\"" : "");
}

static void put_header(FILE *line, const struct op_call *call, const struct row *row)
{
    fputs("item", line);
    for (size_t i = 0; i < (row->layout.is_text ? 1 : layout_count(&row->layout)); i++) {
        char suffix[24] = "";
        if (!row->layout.names && !row->layout.is_text)
            snprintf(suffix, sizeof suffix, "_%zu", i);
        fputc(',', line);
        put_text(line, row->layout.names ? row->layout.names[i] : call->input_ids[0], suffix);
    }
}

/* A program's text is one field, without the line breaks at its end. A negative number is no formula. */
static void put_output(FILE *line, char *text)
{
    char *end = strchr(text, '\0'), *after_number;
    while (end > text && strchr("\r\n", end[-1]))
        *--end = '\0';
    strtod_l(text, &after_number, text_locale());
    fputc(',', line);
    if (after_number == end && strspn(text, "+-.0123456789eE") == strlen(text))
        fputs(text, line);
    else
        put_text(line, text, "");
}

static void put_values(FILE *line, const struct op_call *call, const struct row *row)
{
    put_text(line, call->item, "");
    if (row->layout.is_text)
        put_output(line, row->values);
    for (size_t i = 0; !row->layout.is_text && i < layout_count(&row->layout); i++)
        fprintf(line, ",%s", element_text(row->layout.dtype, row->values, i).text);
}

static struct error *start_file(struct sheet *sheet, const char *path, struct output_rules rules,
                                const char *header)
{
    if (table_get(&sheet->started, path, strlen(path)))
        return error_new(CLSCHED_INVALID, "%s: its rows must come from consecutive passes", path);
    struct error *error = sheet->output.path ? output_commit(&sheet->output) : NULL;
    if (error)
        return error;
    free(sheet->header);
    sheet->header = strdup(header);
    if (!sheet->header || !table_put(&sheet->started, path, strlen(path), sheet))
        return error_no_memory();
    error = output_open(&sheet->output, path, rules);
    return error ? error : output_append(&sheet->output, header, strlen(header));
}

static struct error *append_lines(struct sheet *sheet, const struct op_call *call, const char *header,
                                  const char *values)
{
    const char *path = call->values[PATH].text;
    if (!sheet->failure && (!sheet->output.path || strcmp(sheet->output.path, path) != 0))
        sheet->failure = start_file(sheet, path, op_output_rules(call), header);
    if (!sheet->failure && sheet->header && strcmp(sheet->header, header) != 0)
        return error_new(
            CLSCHED_FAILED, "%s: this row is %s, which does not match the columns of the first", path,
            call->own ? layout_text(&((struct row *)call->own)->layout).text : "of another shape");
    if (!sheet->failure)
        sheet->failure = output_append(&sheet->output, values, strlen(values));
    return error_retain(sheet->failure);
}

/* A memo is the header, a NUL, the row, and a NUL. */
static struct error *csv_replay(struct op_call *call, const char *memo, size_t size)
{
    if (!size || memo[size - 1] || strlen(memo) + 1 == size)
        return error_new(CLSCHED_FAILED, "its row in the journal is damaged; use --overwrite");
    if (!*call->shared && !(*call->shared = calloc(1, sizeof(struct sheet))))
        return error_no_memory();
    return append_lines(*call->shared, call, memo, memo + strlen(memo) + 1);
}

static struct error *append_row(struct op_call *call)
{
    struct draft draft;
    FILE *lines = draft_begin(&draft);
    if (!lines)
        return error_no_memory();
    put_header(lines, call, call->own);
    fwrite("\n", 2, 1, lines);
    put_values(lines, call, call->own);
    fwrite("\n", 2, 1, lines);
    if (!(call->memo = draft_end(&draft)))
        return error_no_memory();
    call->memo_size = draft.size;
    return call->defers ? NULL : csv_replay(call, call->memo, call->memo_size);
}

static struct error *copy_tile(const struct tile *tile)
{
    struct row *row = tile->call->own;
    struct region whole = layout_whole(&tile->layout);
    region_copy(&tile->layout, &whole, row->values, &tile->region, tile->data);
    if (tile->layout.is_text && strlen(row->values) + 1 < tile->count)
        return error_new(CLSCHED_FAILED,
                         "'%s' is neither text nor a .npy array; a program that gives an array must print "
                         "nothing else to its standard output",
                         tile->call->input_ids[0]);
    return NULL;
}

static struct error *csv_describe(struct op_call *call, struct layout *result)
{
    (void)result;
    const struct layout *layout = &call->inputs[0]->layout;
    if (layout_count(layout) > MOST_COLUMNS && layout->is_text)
        return error_new(CLSCHED_FAILED, "the text is longer than the %d bytes of a field; use `write`",
                         MOST_COLUMNS);
    if (layout_count(layout) > MOST_COLUMNS)
        return error_new(CLSCHED_FAILED,
                         "%s is more than the %d columns of a row; use `stats` first, or `write`",
                         layout_text(layout).text, MOST_COLUMNS);
    return NULL;
}

static struct disk_use csv_disk(const struct op_call *call)
{
    return (struct disk_use){strlen(call->item) + 1 + layout_count(&call->inputs[0]->layout) * FIELD_BYTES};
}

static struct error *csv_submit(struct op_call *call)
{
    const struct layout *layout = &call->inputs[0]->layout;
    struct row *row = call->own = malloc(sizeof *row);
    if (row)
        *row = (struct row){*layout, malloc(layout_bytes(layout))};
    if (!row || !row->values)
        return error_no_memory();
    return op_consume(
        call, &(struct tile_sink){"csv", copy_tile, .unit = {layout->is_text ? layout->shape[0] : 0}});
}

static struct error *csv_settle(struct op_call *call, bool succeeded)
{
    struct row *row = call->own;
    if (!row)
        return NULL;
    struct error *error = succeeded ? append_row(call) : NULL;
    free(row->values);
    free(row);
    call->own = NULL;
    return error;
}

static struct error *csv_finish(void *shared, bool keep)
{
    struct sheet *sheet = shared;
    struct error *error = sheet->failure;
    if (keep && !error && sheet->output.path)
        error = output_commit(&sheet->output);
    output_discard(&sheet->output);
    table_clear(&sheet->started, NULL);
    free(sheet->header);
    free(sheet);
    return error;
}

const struct op OP_CSV = {
    .name = "csv",
    .help = "Writes a table with one row for each pass of the loop, in loop order.",
    .params = PARAMS,
    .least_inputs = 1,
    .most_inputs = 1,
    .gathers = true,
    .is_sink = true,
    .takes_text = true,
    .describe = csv_describe,
    .disk = csv_disk,
    .submit = csv_submit,
    .settle = csv_settle,
    .replay = csv_replay,
    .finish = csv_finish,
};
