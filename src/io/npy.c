/* NumPy's .npy, versions 1 to 3: a magic string, a version, a length, a Python dict, then the elements. */
#include "io/npy.h"

#include "base/file.h"
#include "base/util.h"
#include "io/arrange.h"
#include "io/raw.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_SIZE = 6, HEADER_LIMIT = 1 << 16 };

static struct error *damaged(void)
{
    return error_new(CLSCHED_FAILED, "the .npy header is damaged");
}

/* Where the value of a key of the dict starts, or "". */
static const char *find_value(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at)
        return "";
    at += strlen(key);
    at += strspn(at, "'\" ");
    return *at == ':' ? at + 1 + strspn(at + 1, " ") : "";
}

static struct error *parse_dtype(const char *text, struct plain *plain, struct stored *stored)
{
    if (*text == '[')
        return FAILED("holds records, not numbers; save one field of them");
    if (*text != '\'' && *text != '"')
        return damaged();
    return npy_parse_dtype(text + 1, strcspn(text + 1, "'\""), stored, &plain->swapped);
}

struct error *npy_parse_dtype(const char *text, size_t length, struct stored *stored, bool *swapped)
{
    if (length != 3 || !strchr("<>|=", text[0]) || !isdigit((unsigned char)text[2]) ||
        !stored_set_dtype(stored, text[1], (size_t)(text[2] - '0')))
        return FAILED("the dtype '%.*s' cannot be read; save it as integers or floats, and complex64 as "
                      "`.view(np.float32)`",
                      (int)MIN(length, 16), text);
    *swapped = strchr("<>", text[0]) && text[0] != NATIVE_ORDER;
    return NULL;
}

static struct error *parse_shape(const char *text, struct layout *layout)
{
    if (*text++ != '(')
        return damaged();
    size_t shape[MAX_RANK] = {1};
    int rank = 0;
    while (*(text += strspn(text, " ")) != ')') {
        if (!isdigit((unsigned char)*text))
            return damaged();
        char *end;
        size_t length = strtoull(text, &end, 10);
        text = end + strspn(end, "L "); /* Python 2 wrote its long integers as 12L */
        text += *text == ',';
        if (length == 0)
            return error_new(CLSCHED_FAILED, "the array is empty");
        if (length > 1 && rank == MAX_RANK)
            return error_new(CLSCHED_FAILED, "the array has more than %d axes", MAX_RANK);
        if (length > 1)
            shape[rank++] = length;
    }
    layout->rank = MAX(rank, 1);
    memcpy(layout->shape, shape, sizeof shape);
    return NULL;
}

static struct error *parse_header(const char *header, struct plain *plain, struct stored *stored)
{
    struct error *error = parse_dtype(find_value(header, "descr"), plain, stored);
    if (!error)
        error = parse_shape(find_value(header, "shape"), &stored->layout);
    if (error)
        return error;
    const char *order = find_value(header, "fortran_order");
    if (strncmp(order, "True", 4) == 0)
        stored_reverse(stored);
    else if (strncmp(order, "False", 5) != 0)
        return damaged();
    return NULL;
}

static struct error *read_header(int fd, struct plain *plain, struct stored *stored)
{
    unsigned char start[12];
    struct error *error = file_read_at(fd, start, sizeof start, 0);
    if (error)
        return error;
    if (memcmp(start, MAGIC, MAGIC_SIZE) != 0)
        return error_new(CLSCHED_FAILED, "not a .npy file, despite its name");
    int version = start[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return error_new(CLSCHED_FAILED, "version %d of .npy cannot be read", version);
    size_t at = version == 1 ? 10 : 12, length = 0;
    for (size_t i = at - 1; i >= 8; i--)
        length = length << 8 | start[i];
    if (length > HEADER_LIMIT)
        return damaged();
    plain->offset = at + length;
    char *header = calloc(length + 1, 1);
    if (!header)
        return error_no_memory();
    error = file_read_at(fd, header, length, at);
    if (!error)
        error = parse_header(header, plain, stored);
    free(header);
    return error;
}

static struct error *npy_open(struct io_reader *reader, int fd, const struct io_request *request)
{
    (void)request;
    struct plain *plain = reader->state = calloc(1, sizeof *plain);
    struct error *error = plain ? read_header(fd, plain, &reader->stored) : error_no_memory();
    if (error)
        return error;
    size_t end = saturating_add(plain->offset, layout_bytes(&reader->stored.layout));
    return end > (size_t)reader->status.st_size ? error_new(CLSCHED_IO, "part of the array " PAST_THE_END)
                                                : NULL;
}

void npy_header(const struct layout *layout, char header[NPY_HEADER_SIZE])
{
    const struct dtype_info *dtype = &DTYPES[layout->dtype];
    const char version_and_length[] = {1, 0, (char)(NPY_HEADER_SIZE - 10), 0};
    memcpy(stpcpy(header, MAGIC), version_and_length, sizeof version_and_length);
    char *next = header + 10;
    next += sprintf(next, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                    dtype->size == 1 ? '|' : NATIVE_ORDER, dtype->kind, dtype->size);
    for (int axis = 0; axis < layout->rank; axis++)
        next += sprintf(next, "%s%zu", axis ? ", " : "", layout->shape[axis]);
    next += sprintf(next, "%s), }", layout->rank == 1 ? "," : "");
    memset(next, ' ', (size_t)(header + NPY_HEADER_SIZE - next));
    header[NPY_HEADER_SIZE - 1] = '\n';
}

static struct error *npy_create(struct io_writer *writer)
{
    char header[NPY_HEADER_SIZE];
    npy_header(&writer->layout, header);
    return file_write_at(writer->output.fd, header, sizeof header, 0);
}

static struct error *npy_write(struct io_writer *writer, const struct region *region, const void *from,
                               void *scratch)
{
    (void)scratch;
    return raw_write(writer->output.fd, NPY_HEADER_SIZE, &writer->layout, region, from);
}

bool npy_starts(int fd)
{
    char start[MAGIC_SIZE];
    return pread(fd, start, sizeof start, 0) == MAGIC_SIZE && memcmp(start, MAGIC, MAGIC_SIZE) == 0;
}

struct error *npy_open_descriptor(int fd, const char *label, struct io_reader **reader)
{
    return io_open_as(&FORMAT_NPY, fd, label, &(struct io_request){0}, reader);
}

const struct format FORMAT_NPY = {
    .open = npy_open,
    .read = plain_read,
    .close = free,
    .check = plain_check,
    .create = npy_create,
    .write = npy_write,
};
