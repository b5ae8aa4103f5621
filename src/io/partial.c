#include "io/partial.h"

#include "array/identity.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/table.h"
#include "base/text.h"
#include "base/util.h"
#include "base/vec.h"
#include "io/output.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A kill loses at most this much work, or the flushes take at most a tenth of the time. */
static const double SAVE_SECONDS = 1, WORK_FOR_A_FLUSH = 10;

#define HELPERS_LIST "more-"

struct partial {
    char *folder, *image, *list;
    uint64_t identity;
    struct partial_plan plan;
    bool *found; /* for each tile of `plan`; NULL if there is nothing to take up */
    FILE *out;   /* from partial_begin on */
    bool has_tiles, helps;
    VEC(size_t) unsaved;
    double due;
};

static char *folder_for(const char *path)
{
    size_t length = output_folder_length(path), name = strcspn(path + length, "/");
    return text_format("%.*s.clsched-partial-%016" PRIx64, (int)length, path,
                       hash_bytes(path + length, name));
}

/* The next number, or false. Each is followed by a space or a line break, so one that a kill cut short is
 * none. */
static bool read_number(FILE *in, size_t *number)
{
    char digits[21], after;
    if (fscanf(in, " %20[0-9]%c", digits, &after) != 2 || (after != ' ' && after != '\n'))
        return false;
    *number = strtoull(digits, NULL, 10);
    return true;
}

static bool read_plan(FILE *in, const struct layout *layout, struct partial *self)
{
    enum { MOST_TILES = 1 << 30 };
    struct grid *grid = &self->plan.grid;
    size_t version = 0, identity = 0, is_costly = 0, rank = 0;
    bool valid = fscanf(in, "clsched tiles") == 0 && read_number(in, &version) &&
                 read_number(in, &identity) && read_number(in, &is_costly) && read_number(in, &rank) &&
                 version == 1 && identity == self->identity && rank == (size_t)layout->rank;
    for (size_t axis = 0; axis < rank && valid; axis++)
        valid = read_number(in, &grid->extent.shape[axis]) &&
                grid->extent.shape[axis] == layout->shape[axis] && read_number(in, &grid->count[axis]) &&
                read_number(in, &grid->step[axis]) && read_number(in, &grid->lead[axis]);
    grid->rank = (int)rank;
    self->plan.is_costly = is_costly;
    return valid && grid_is_sound(grid) && grid_tiles(grid) <= MOST_TILES;
}

static void read_tiles(struct partial *self, FILE *in)
{
    for (size_t tile; self->found && read_number(in, &tile) && tile < grid_tiles(&self->plan.grid);)
        self->found[tile] = true;
}

/* Calls `visit`, which may be NULL, for each list that a helper has left. Returns whether there is any. */
static bool each_helper(struct partial *self, void (*visit)(struct partial *self, const char *path))
{
    bool any = false;
    DIR *folder = opendir(self->folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, HELPERS_LIST, strlen(HELPERS_LIST)) != 0)
            continue;
        any = true;
        char *path = visit ? text_format("%s/%s", self->folder, entry->d_name) : NULL;
        if (path)
            visit(self, path);
        free(path);
    }
    if (folder)
        closedir(folder);
    return any;
}

static void read_helpers_list(struct partial *self, const char *path)
{
    FILE *in = fopen(path, "re");
    if (in) {
        read_tiles(self, in);
        fclose(in);
    }
}

static void remove_helpers_list(struct partial *self, const char *path)
{
    (void)self;
    unlink(path);
}

static void read_list(struct partial *self, const struct layout *layout)
{
    FILE *in = access(self->image, F_OK) == 0 ? fopen(self->list, "re") : NULL;
    if (in && read_plan(in, layout, self))
        self->found = calloc(grid_tiles(&self->plan.grid), sizeof *self->found);
    read_tiles(self, in);
    if (in)
        fclose(in);
}

struct error *partial_open(const char *path, const struct layout *layout, struct io_options options,
                           uint64_t identity, enum partial_use use, struct partial **partial)
{
    struct partial *self = *partial = calloc(1, sizeof *self);
    if (!self || !(self->folder = folder_for(path)) ||
        !(self->image = text_format("%s/image", self->folder)) ||
        !(self->list = text_format("%s/tiles", self->folder)))
        return error_no_memory();
    self->identity = identity;
    self->helps = use == PARTIAL_HELP;
    if (use != PARTIAL_AFRESH)
        read_list(self, layout);
    if (!self->found || self->helps)
        return NULL;
    each_helper(self, read_helpers_list);
    /* A scratch disk may have been purged, and a missing chunk would read as zeros. */
    const struct grid *grid = &self->plan.grid;
    options.lent = self->image;
    for (size_t tile = 0; tile < grid_tiles(grid); tile++) {
        struct region region = grid_tile(grid, tile);
        self->found[tile] = self->found[tile] && io_lent_holds(path, layout, &options, &region);
    }
    return NULL;
}

const struct partial_plan *partial_plan(const struct partial *self)
{
    return self->found ? &self->plan : NULL;
}

bool partial_has(const struct partial *self, const struct grid *grid, size_t tile)
{
    return self->found && grid_equal(grid, &self->plan.grid) && self->found[tile];
}

static struct error *flush_list(struct partial *self)
{
    bool flushed = fflush(self->out) == 0 && !ferror(self->out) && fdatasync(fileno(self->out)) == 0;
    return flushed ? NULL : error_from_errno("cannot write %s", self->list);
}

/* The list is written anew, without what a kill may have left at its end. */
struct error *partial_begin(struct partial *self, const struct partial_plan *plan, const char **image)
{
    const struct grid *grid = &plan->grid;
    if (!self->found || !grid_equal(grid, &self->plan.grid))
        output_remove_folder(self->folder);
    char *next = text_format("%s/next", self->folder);
    struct error *error = next ? file_make_parents(next) : error_no_memory();
    mkdir(*image = self->image, 0777);
    if (!error && !(self->out = fopen(next, "we")))
        error = error_from_errno("cannot create %s", next);
    if (!error) {
        fprintf(self->out, "clsched tiles 1\n%" PRIu64 " %d %d\n", self->identity, plan->is_costly,
                grid->rank);
        for (int axis = 0; axis < grid->rank; axis++)
            fprintf(self->out, "%zu %zu %zu %zu\n", grid->extent.shape[axis], grid->count[axis],
                    grid->step[axis], grid->lead[axis]);
        for (size_t tile = 0, count = grid_tiles(grid); tile < count; tile++)
            if (partial_has(self, grid, tile))
                self->has_tiles = fprintf(self->out, "%zu\n", tile);
        if (!(error = flush_list(self)) && rename(next, self->list) != 0)
            error = error_from_errno("cannot create %s", self->list);
    }
    if (!error)
        each_helper(self, remove_helpers_list);
    free(next);
    self->due = clock_now() + SAVE_SECONDS;
    return error;
}

struct error *partial_join(struct partial *self, const char **image)
{
    char tag[OUTPUT_TAG_SIZE];
    struct error *error = output_new_tag(tag);
    if (error)
        return error;
    free(self->list);
    if (!(self->list = text_format("%s/" HELPERS_LIST "%s", self->folder, tag)))
        return error_no_memory();
    *image = self->image;
    self->due = clock_now() + SAVE_SECONDS;
    return (self->out = fopen(self->list, "wxe")) ? NULL : error_from_errno("cannot create %s", self->list);
}

struct error *partial_save(struct partial *self)
{
    double start = clock_now();
    if (syncfs(fileno(self->out)) != 0)
        return error_from_errno("cannot write %s to the disk", self->image);
    VEC_EACH (tile, &self->unsaved)
        self->has_tiles = fprintf(self->out, "%zu\n", *tile);
    self->unsaved.count = 0;
    struct error *error = flush_list(self);
    self->due = clock_now() + MAX(SAVE_SECONDS, WORK_FOR_A_FLUSH * (clock_now() - start));
    return error;
}

struct error *partial_note(struct partial *self, size_t tile)
{
    if (!VEC_PUSH(&self->unsaved, tile))
        return error_no_memory();
    return clock_now() < self->due ? NULL : partial_save(self);
}

void partial_close(struct partial *self)
{
    if (!self)
        return;
    bool is_there = self->out && access(self->image, F_OK) == 0;
    if (is_there && self->unsaved.count)
        error_release(partial_save(self));
    if (self->out)
        fclose(self->out);
    if (self->out && !self->helps && !(is_there && (self->has_tiles || each_helper(self, NULL))))
        output_remove_folder(self->folder);
    free(self->unsaved.at);
    free(self->found);
    free(self->folder);
    free(self->image);
    free(self->list);
    free(self);
}

uint64_t partial_bytes(const char *path)
{
    char *folder = folder_for(path);
    uint64_t bytes = 0;
    if (folder)
        identity_with_tree(IDENTITY_START, folder, &bytes);
    free(folder);
    return bytes;
}

void partial_remove(const char *path)
{
    char *folder = folder_for(path);
    if (folder)
        output_remove_folder(folder);
    free(folder);
}
