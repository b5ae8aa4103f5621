/* What all formats share: descriptors, bounds, commits, and the path in each message. */
#include "io/arrange.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const IO_COMPRESSIONS[] = {"none", "deflate", "lzw", "zstd", "blosc", "auto", NULL};

/* The caller closes a `*fd` that is not negative, also on failure. */
static struct error *open_file(const struct io_reader *reader, int *fd, struct stat *status)
{
    /* Without O_NONBLOCK, a named pipe would hang here instead of being refused. */
    *fd = reader->lent < 0 ? open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                           : fcntl(reader->lent, F_DUPFD_CLOEXEC, 0);
    /* These bytes start the accented Latin letters, and the accents that macOS writes apart from them. */
    if (*fd < 0 && errno == ENOENT && strpbrk(reader->path, "\xC3\xCC"))
        return error_new(CLSCHED_IO,
                         "cannot open: No such file or directory; accents have two spellings that look "
                         "alike, so copy the name from a listing of its folder");
    if (*fd < 0 || fstat(*fd, status) != 0)
        return error_from_errno("cannot open");
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        return error_new(CLSCHED_IO, "not a regular file");
    return NULL;
}

static bool same_contents(const struct stat *a, const struct stat *b)
{
    /* A folder's time changes when an output is written into it. Its files are checked one by one. */
    return a->st_ino == b->st_ino &&
           (S_ISDIR(a->st_mode) || (a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
                                    a->st_mtim.tv_nsec == b->st_mtim.tv_nsec));
}

static struct error *check_region(const struct layout *layout, const struct region *region)
{
    for (int axis = 0; axis < layout->rank; axis++) {
        size_t length = layout->shape[axis], start = region->start[axis];
        if (start >= length || region->shape[axis] == 0 || region->shape[axis] > length - start)
            return error_new(CLSCHED_INVALID, "the region is empty, or reaches outside the %s array",
                             layout_text(layout).text);
    }
    return NULL;
}

struct error *io_open(const char *path, struct io_reader **reader)
{
    return io_open_with(path, &(struct io_request){0}, reader);
}

struct error *io_open_with(const char *path, const struct io_request *request, struct io_reader **reader)
{
    return io_open_as(NULL, -1, path, request, reader);
}

struct error *io_open_as(const struct format *format, int lent, const char *path,
                         const struct io_request *request, struct io_reader **reader)
{
    *reader = NULL;
    struct io_reader *made = calloc(1, sizeof *made);
    if (!made || !(made->path = strdup(path))) {
        free(made);
        return error_no_memory();
    }
    made->format = format;
    made->lent = lent;
    made->stored = PLAIN_STORED;
    int fd;
    struct error *error = open_file(made, &fd, &made->status);
    if (!error && !format)
        error = format_for_reading(path, S_ISDIR(made->status.st_mode), request, &made->format);
    if (!error && request->dataset && !made->format->has_datasets)
        error = FAILED("holds only one image; leave out `dataset`");
    if (!error)
        error = made->format->open(made, fd, request);
    if (!error)
        error = arrange(made, request->axes);
    if (fd >= 0)
        close(fd);
    if (error)
        io_close(made);
    else
        *reader = made;
    return error_wrap(error, "%s", path);
}

const struct io_description *io_describe(const struct io_reader *reader)
{
    return &reader->description;
}

struct error *io_read(const struct io_reader *reader, const struct region *region, void *to, void *scratch)
{
    int fd = -1;
    struct stat status = {0};
    struct error *error = check_region(&reader->description.layout, region);
    if (!error)
        error = open_file(reader, &fd, &status);
    if (!error && same_contents(&status, &reader->status) &&
        !(error = arrange_read(reader, fd, region, to, scratch)) && fstat(fd, &status) != 0)
        error = error_from_errno("cannot read");
    if (!error && !same_contents(&status, &reader->status))
        error =
            error_new(CLSCHED_IO, "the file changed after its header was read; is it still being written?");
    if (fd >= 0)
        close(fd);
    return error_wrap(error, "%s", reader->path);
}

void io_close(struct io_reader *reader)
{
    if (!reader)
        return;
    if (reader->state)
        reader->format->close(reader->state);
    free(reader->path);
    free(reader);
}

static struct error *choose_format(const char *path, const struct layout *layout,
                                   const struct io_options *options, const struct format **format)
{
    struct error *error = format_for_writing(path, format);
    return error_wrap(error ? error : (*format)->check(layout, options), "%s", path);
}

struct error *io_check_output(const char *path, const struct layout *layout, const struct io_options *options)
{
    const struct format *format;
    return choose_format(path, layout, options, &format);
}

bool io_writes_folder(const char *path)
{
    const struct format *format = NULL;
    error_release(format_for_writing(path, &format));
    return format && format->is_output;
}

struct io_demands io_output_demands(const char *path, const struct layout *layout,
                                    const struct io_options *options)
{
    struct io_demands demands = {.chunk = {1, 1, 1, 1, 1}};
    const struct format *format = NULL;
    error_release(format_for_writing(path, &format));
    if (format && format->demand)
        format->demand(layout, options, &demands);
    demands.is_folder = format && format->is_output;
    demands.is_plain = options->compression == IO_UNCOMPRESSED ||
                       (options->compression == IO_AUTOMATIC && !demands.is_folder);
    return demands;
}

bool io_lent_holds(const char *path, const struct layout *layout, const struct io_options *options,
                   const struct region *region)
{
    const struct format *format = NULL;
    struct error *error = format_for_writing(path, &format);
    error_keep_first(&error, check_region(layout, region));
    int folder = error ? -1 : open(options->lent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool holds = folder >= 0 && format->holds(folder, layout, options, region);
    if (folder >= 0)
        close(folder);
    error_release(error);
    return holds;
}

struct error *io_create(const char *path, const struct layout *layout, const struct io_options *options,
                        struct io_writer **writer)
{
    *writer = NULL;
    struct io_writer *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory();
    *made = (struct io_writer){.layout = *layout, .options = *options};
    struct error *error = choose_format(path, layout, options, &made->format);
    if (!error) {
        made->demands = io_output_demands(path, layout, options);
        output_test *is_output = made->format->is_output;
        error = is_output ? output_open_folder(&made->output, path, options->rules, is_output, options->lent)
                          : output_open(&made->output, path, options->rules);
    }
    if (!error && made->format->create)
        error = error_wrap(made->format->create(made), "%s", path);
    if (error)
        io_discard(made);
    else
        *writer = made;
    return error;
}

static struct error *check_whole_chunks(const struct io_writer *writer, const struct region *region)
{
    for (int axis = 0; axis < writer->layout.rank; axis++) {
        size_t chunk = writer->demands.chunk[axis], end = region->start[axis] + region->shape[axis];
        if (region->start[axis] % chunk || (end % chunk && end < writer->layout.shape[axis]))
            return error_new(CLSCHED_INVALID, "the region cuts through a strip or chunk");
    }
    return NULL;
}

struct error *io_write(struct io_writer *writer, const struct region *region, const void *from, void *scratch)
{
    struct error *error = check_region(&writer->layout, region);
    if (!error)
        error = check_whole_chunks(writer, region);
    if (!error)
        error = writer->format->write(writer, region, from, scratch);
    if (!error)
        writer->written += region_count(&writer->layout, region);
    return error_wrap(error, "%s", writer->output.path);
}

void io_skip(struct io_writer *writer, const struct region *region)
{
    writer->written += region_count(&writer->layout, region);
}

static void release_state(struct io_writer *writer)
{
    if (writer->state)
        writer->format->release(writer->state);
    writer->state = NULL;
}

struct error *io_commit(struct io_writer *writer)
{
    struct error *error = NULL;
    size_t count = layout_count(&writer->layout), written = writer->written;
    if (written != count)
        error = error_new(CLSCHED_INVALID, "%zu of %zu elements were written", written, count);
    else if (writer->format->finish)
        error = writer->format->finish(writer);
    error = error_wrap(error, "%s", writer->output.path);
    release_state(writer);
    if (!error)
        error = output_commit(&writer->output);
    io_discard(writer);
    return error;
}

void io_discard(struct io_writer *writer)
{
    if (!writer)
        return;
    release_state(writer);
    output_discard(&writer->output);
    free(writer);
}
