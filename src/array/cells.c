#include "array/cells.h"

#include "array/identity.h"
#include "array/keep.h"
#include "array/pieces.h"
#include "base/cache.h"
#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Part of each cell's key, and of the name of their folder. */
enum { CELL_FORMAT = 1 };

static const size_t MOST_CELLS = (size_t)1 << 30;

/* One attempt at a cell. Threads that find a cell missing each submit one, so that none blocks another. The
 * first to be entered in the store counts, and the others do nothing. */
struct cell {
    atomic_int references;
    struct store *store; /* its task holds a reference to that */
    size_t index;
    clsched_buffer *buffer;
    clsched_future *future;
    bool is_decided; /* it has been entered, or has lost; guarded by the store's lock, as the next two are */
    bool has_won;
    struct link link;
};

struct store {
    atomic_int references;
    struct cells cells;
    struct grid grid;
    _Atomic uint64_t computed, loaded;

    pthread_mutex_t lock;
    struct cell **entered; /* for each cell, or NULL */
    struct list recent;    /* of those, the last to be read last */
    size_t count, most;
};

static void cell_release(struct cell *cell)
{
    if (!cell || atomic_fetch_sub(&cell->references, 1) > 1)
        return;
    clsched_buffer_release(cell->buffer);
    clsched_future_release(cell->future);
    free(cell);
}

static void store_release(void *state)
{
    struct store *store = state;
    if (atomic_fetch_sub(&store->references, 1) > 1)
        return;
    LIST_EACH (cell, &store->recent, struct cell, link)
        cell_release(cell);
    array_release(store->cells.of);
    free((char *)store->cells.folder);
    free(store->entered);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

/* With the lock. */
static void forget(struct store *store, struct cell *cell)
{
    store->entered[cell->index] = NULL;
    list_remove(&store->recent, &cell->link);
    store->count--;
    cell_release(cell);
}

/* With the lock: the cell that is entered, with a new reference, or NULL. One that has failed is tried anew.
 */
static struct cell *look_up(struct store *store, size_t index)
{
    struct cell *cell = store->entered[index];
    int status = cell ? clsched_future_poll(cell->future) : 0;
    if (status && status != CLSCHED_PENDING)
        forget(store, cell);
    if (!cell || (status && status != CLSCHED_PENDING))
        return NULL;
    list_remove(&store->recent, &cell->link);
    list_append(&store->recent, &cell->link);
    cell->references++;
    return cell;
}

/* For the submitter of a task and for the task, whichever comes first. Returns whether the attempt counts. */
static bool enter(struct cell *cell)
{
    struct store *store = cell->store;
    clsched_buffer_freeze(cell->buffer);
    pthread_mutex_lock(&store->lock);
    if (!cell->is_decided && (cell->has_won = !store->entered[cell->index])) {
        cell->references++;
        store->entered[cell->index] = cell;
        list_append(&store->recent, &cell->link);
        store->count++;
        LIST_EACH (old, &store->recent, struct cell, link) {
            if (store->count <= store->most || old == cell ||
                clsched_future_poll(old->future) == CLSCHED_PENDING)
                break;
            forget(store, old);
        }
    }
    cell->is_decided = true;
    bool has_won = cell->has_won;
    pthread_mutex_unlock(&store->lock);
    return has_won;
}

static int compute(const struct cells *cells, clsched_call *call, const struct region *region, void *data)
{
    if (!cells->of) {
        clsched_region cell = {0};
        memcpy(cell.start, region->start, sizeof cell.start);
        memcpy(cell.shape, region->shape, sizeof cell.shape);
        return cells->function(call, &cell, data, cells->user);
    }
    struct work work = {clsched_call_handle(call), budgets_of(clsched_call_handle(call))};
    struct error *error = array_read(&work, cells->of, region, data);
    error_keep_first(&error, work_wait(&work));
    work_free(&work);
    return error_to_call(call, error);
}

static int fill_cell(clsched_call *call, void *user)
{
    struct cell *cell = user;
    struct store *store = cell->store;
    const struct cells *cells = &store->cells;
    if (!enter(cell))
        return 0;
    struct region region = grid_tile(&store->grid, cell->index);
    void *data = clsched_call_data(call, 0);
    size_t size = clsched_call_size(call, 0);
    char key[64];
    snprintf(key, sizeof key, "cell %d %016" PRIx64 " %zu", CELL_FORMAT, cells->identity, cell->index);
    if (cells->folder && cache_read_in(cells->folder, key, data, size)) {
        store->loaded++;
        return 0;
    }
    int status = compute(cells, call, &region, data);
    store->computed += !status;
    if (!status && cells->folder)
        cache_put_in(cells->folder, key, data, size);
    return status;
}

static void task_ended(void *user)
{
    struct cell *cell = user;
    struct store *store = cell->store;
    cell_release(cell);
    store_release(store);
}

/* Its task is no one's to cancel, since others may wait for it too. */
static struct error *attempt(struct store *store, struct work *work, size_t index, struct cell **won)
{
    struct region region = grid_tile(&store->grid, index);
    struct cell *cell = malloc(sizeof *cell);
    if (!cell)
        return error_no_memory();
    *cell = (struct cell){1, store, index};
    struct error *error = work_buffer(work, region_bytes(&store->cells.layout, &region), &cell->buffer);
    if (!error) {
        cell->references++;
        store->references++;
        clsched_submit(work->s,
                       CLSCHED_TASK(.host = fill_cell, .user = cell, .release = task_ended, .name = "cell",
                                    .future = &cell->future, CLSCHED_ARGS(CLSCHED_OUT(cell->buffer))));
        error = cell->future ? NULL : error_no_memory();
    }
    if (!error && enter(cell))
        *won = cell;
    else
        cell_release(cell);
    return error;
}

static struct error *acquire(struct store *store, struct work *work, size_t index, struct cell **cell)
{
    struct error *error = NULL;
    while (!error && !*cell) {
        pthread_mutex_lock(&store->lock);
        *cell = look_up(store, index);
        pthread_mutex_unlock(&store->lock);
        error = *cell ? NULL : attempt(store, work, index, cell);
    }
    return error;
}

static struct error *cells_make(const struct array *array, struct work *work, const struct request *request,
                                clsched_buffer *const *inputs, clsched_buffer **result)
{
    (void)inputs;
    struct store *store = array->state;
    struct cover cover = grid_cover(&store->grid, &request->region);
    struct cell **cells = calloc(cover.count, sizeof(struct cell *));
    struct piece *pieces = calloc(cover.count, sizeof *pieces);
    struct error *error = cells && pieces ? NULL : error_no_memory();
    for (size_t n = 0; n < cover.count && !error; n++)
        error = acquire(store, work, grid_covering(&cover, n), &cells[n]);
    for (size_t n = 0; cells && n < cover.count && cells[n]; n++) {
        /* Inside a task, only a finished cell may be named, since a younger task may be computing it. */
        while (clsched_in_task(work->s) && clsched_future_wait_for(cells[n]->future, 1) == CLSCHED_PENDING) {
        }
        pieces[n] = (struct piece){grid_tile(&store->grid, cells[n]->index), cells[n]->buffer};
    }
    if (!error)
        error = pieces_copy(work, &array->layout, (struct side){false},
                            &(struct piece){request->region, *result}, true, pieces, cover.count);
    for (size_t n = 0; cells && n < cover.count; n++)
        cell_release(cells[n]);
    free(cells);
    free(pieces);
    return error;
}

static struct room cells_spare(const struct array *array, const struct request *request)
{
    (void)request;
    struct region cell = grid_tile(&((const struct store *)array->state)->grid, 0);
    size_t bytes = region_bytes(&array->layout, &cell);
    return (struct room){bytes, bytes};
}

static const struct method CELLS = {NULL, cells_spare, .make = cells_make, .free = store_release};

/* It does not depend on the budgets, so that any process finds the same cells. */
static size_t default_length(const struct layout *layout, int axis)
{
    static const size_t LENGTHS[][3] = {{(size_t)1 << 22}, {2048, 2048}, {256, 256, 128}};
    int spatial = 0, from_last = layout->rank - 1 - axis;
    for (int i = 0; i < layout->rank; i++)
        spatial += *layout->axes ? strchr("zyx", layout->axes[i]) != NULL : i < 3;
    return from_last < spatial ? LENGTHS[spatial - 1][from_last] : 1;
}

static struct error *open_folder(struct store *store, const char *parent)
{
    struct cells *cells = &store->cells;
    cells->identity = identity_with_layout(cells->identity, &cells->layout);
    for (int axis = 0; axis < cells->layout.rank; axis++)
        cells->identity = identity_with_number(cells->identity, store->grid.step[axis]);
    cells->folder = text_format("%s/cells-%d-%016" PRIx64 "/", parent, CELL_FORMAT, cells->identity);
    struct error *error = cells->folder ? file_make_parents(cells->folder) : error_no_memory();
    return error || access(cells->folder, X_OK) == 0
               ? error
               : error_from_errno("cannot use the folder %s", cells->folder);
}

static struct error *store_fill(struct store *store, const struct budgets *budgets, const char *folder)
{
    struct cells *cells = &store->cells;
    for (int axis = 0; axis < cells->layout.rank; axis++)
        cells->shape[axis] = cells->shape[axis] ? cells->shape[axis] : default_length(&cells->layout, axis);
    struct region whole = layout_whole(&cells->layout);
    store->grid = grid_of_steps(cells->layout.rank, &whole, cells->shape);
    if (grid_tiles(&store->grid) > MOST_CELLS)
        return error_new(CLSCHED_INVALID, "there would be more than %zu cells; make them larger", MOST_CELLS);
    struct region cell = grid_tile(&store->grid, 0);
    size_t bytes = region_bytes(&cells->layout, &cell);
    store->most = folder ? MAX(budgets->host.total / 2 / bytes, 1) : SIZE_MAX;
    struct error *error = budgets_check(budgets, false, (struct room){saturating_multiply(bytes, 2), bytes},
                                        "it needs a cell and a copy of it at once");
    if (!error && !(store->entered = calloc(grid_tiles(&store->grid), sizeof(struct cell *))))
        error = error_no_memory();
    return error || !folder ? error : open_folder(store, folder);
}

struct error *array_cells(struct work *work, const struct cells *cells, struct array **array)
{
    struct store *store = malloc(sizeof *store);
    if (!store)
        return error_no_memory();
    *store = (struct store){1, *cells, .lock = PTHREAD_MUTEX_INITIALIZER};
    store->cells.folder = NULL;
    if (array_retain(cells->of))
        array_freeze(cells->of);
    struct error *error = store_fill(store, work->budgets, cells->folder);
    if (error) {
        store_release(store);
        return error;
    }
    if (!(error = array_new_lazy(work, &cells->layout, &(struct lazy){&CELLS, store}, array)))
        memcpy((*array)->unit, store->grid.step, sizeof store->grid.step);
    return error;
}

clsched_cell_totals array_cell_totals(const struct array *array)
{
    const struct store *store = array->method == &CELLS ? array->state : NULL;
    return store ? (clsched_cell_totals){grid_tiles(&store->grid), store->computed, store->loaded}
                 : (clsched_cell_totals){0};
}

void array_freeze(struct array *array)
{
    if (array->frozen)
        return;
    for (size_t tile = 0, count = array->tiles ? grid_tiles(&array->grid) : 0; tile < count; tile++)
        clsched_buffer_freeze(array->tiles[tile]);
    for (int i = 0; i < array->input_count; i++)
        array_freeze(array->inputs[i]);
    array->frozen = true;
}
