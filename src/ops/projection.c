#include "ops/projection.h"

#include "array/crew.h"
#include "base/util.h"

#include <math.h>
#include <pthread.h>

enum { BLOCK = 1024, PART_ELEMENTS = 1 << 18 };

size_t projection_start(const struct projection *projection, int view)
{
    size_t start = 0;
    while (view-- > 0)
        start += projection->bins[VIEW_AXES[view].down] * projection->bins[VIEW_AXES[view].across];
    return start;
}

static size_t bin_of(const struct projection *projection, int axis, size_t at)
{
    return at * projection->bins[axis] / projection->length[axis];
}

static inline double larger(double value, double most)
{
    return MAX(value < INFINITY ? value : -INFINITY, most);
}

/* Puts the maxima of their bins in place of the voxels of a row from `x` on, and returns how many those are.
 */
static size_t fold_into_bins(const struct projection *projection, size_t x, double *values, size_t count)
{
    size_t length = projection->length[X], bins = projection->bins[X], rest = x * bins % length, folded = 0;
    for (size_t i = 0; i < count; rest -= length) {
        double most = -INFINITY;
        for (; rest < length && i < count; rest += bins)
            most = larger(values[i++], most);
        values[folded++] = most;
    }
    return folded;
}

static VECTORISED void raise_maxima(const double *values, size_t count, double *top, double *front,
                                    double *side)
{
    double most = *side;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++) {
        double value = larger(values[i], -INFINITY);
        top[i] = MAX(value, top[i]);
        front[i] = MAX(value, front[i]);
        most = MAX(value, most);
    }
    *side = most;
}

/* A tile, in parts that have different bins of y. So they share only the front view, which the lock guards.
 */
struct bands {
    const struct projection *projection;
    const struct tile *tile;
    double *maxima;
    size_t left, width, top, height, count;
    pthread_mutex_t lock;
};

static size_t first_row(const struct bands *self, size_t band)
{
    const struct projection *projection = self->projection;
    size_t bin = bin_of(projection, Y, self->top + band * self->height / self->count);
    size_t y = divide_up(bin * projection->length[Y], projection->bins[Y]);
    return band == self->count ? self->height : MAX(y, self->top) - self->top;
}

static void add_rows(struct bands *self, size_t plane, size_t first, size_t end)
{
    const struct projection *projection = self->projection;
    const struct tile *tile = self->tile;
    const size_t *length = projection->length, *bins = projection->bins;
    size_t start = plane * self->height * self->width,
           index = region_index(&tile->layout, &tile->region, start);
    size_t z = bin_of(projection, Z, index / length[X] / length[Y] % length[Z]);
    size_t left = bin_of(projection, X, self->left),
           right = bin_of(projection, X, self->left + self->width - 1);
    double values[BLOCK], front[PROJECTION_MOST_BINS],
        *side = self->maxima + projection_start(projection, SIDE) + z;
    for (size_t bin = left; bin <= right; bin++)
        front[bin] = -INFINITY;
    for (size_t row = first; row < end; row++) {
        size_t y = bin_of(projection, Y, self->top + row);
        for (size_t done = 0; done < self->width; done += BLOCK) {
            size_t count = MIN(self->width - done, BLOCK), x = bin_of(projection, X, self->left + done);
            dtype_to_doubles(tile->layout.dtype, tile->data, start + row * self->width + done, count, values);
            if (bins[X] < length[X])
                count = fold_into_bins(projection, self->left + done, values, count);
            raise_maxima(values, count, self->maxima + y * bins[X] + x, front + x, side + y * bins[Z]);
        }
    }
    double *shared = self->maxima + projection_start(projection, FRONT) + z * bins[X];
    pthread_mutex_lock(&self->lock);
    for (size_t bin = left; bin <= right; bin++)
        shared[bin] = MAX(front[bin], shared[bin]);
    pthread_mutex_unlock(&self->lock);
}

static struct error *add_band(void *user, size_t band, size_t member)
{
    (void)member;
    struct bands *self = user;
    size_t first = first_row(self, band), end = first_row(self, band + 1);
    for (size_t plane = 0; plane < self->tile->count / self->height / self->width && first < end; plane++)
        add_rows(self, plane, first, end);
    return NULL;
}

struct error *projection_add(const struct projection *projection, const struct tile *tile, double *maxima)
{
    for (size_t i = 0, count = tile->first ? projection_start(projection, VIEWS) : 0; i < count; i++)
        maxima[i] = -INFINITY;
    struct bands bands = {projection, tile,        maxima,
                          .width = 1, .height = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    int x = tile->layout.rank - 1, y = *tile->layout.axes ? layout_axis(&tile->layout, 'y') : x - 1;
    if (projection->length[X] > 1) {
        bands.left = tile->region.start[x];
        bands.width = tile->region.shape[x];
    }
    if (projection->length[Y] > 1) {
        bands.top = tile->region.start[y];
        bands.height = tile->region.shape[y];
    }
    /* A band's rows of the top view stay in the cache while it goes through the planes. */
    bands.count = MIN(divide_up(tile->count, PART_ELEMENTS), divide_up(bands.height, 16));
    return crew_run(tile->task, &(struct crew_work){"preview", add_band, &bands, bands.count});
}
