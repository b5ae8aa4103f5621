/* The fused engine's choices: a grid, which is the same for all devices, and then a design for each. */
#include "ops/fft/design.h"

#include "base/util.h"
#include "ops/fft/butterflies.h"

#include <math.h>
#include <stdlib.h>

/* A line of the longest length just fits in the 48 KiB that NVIDIA gives a work-group. */
enum { LONGEST = 5120, MOST_TAPS = 512, LANES = 8, WARP = 32, BANKS = 16, SECTOR = 4, MOST_HELD = 16 };

/* Instructions for each point of a transform, or infinity for a length with a large prime factor. */
static double arithmetic(size_t length)
{
    static const size_t PRIMES[] = {2, 3, 5, 7, 11, 13, 17};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(PRIMES); i++)
        for (; length % PRIMES[i] == 0; length /= PRIMES[i])
            sum += i ? (double)PRIMES[i] + 2 : 3;
    return length == 1 ? sum : INFINITY;
}

static double slowness(size_t length)
{
    return 1 + 0.004 * arithmetic(length);
}

double fused_slowness(const struct fft_grid *grid)
{
    return (slowness(grid->n[1]) + slowness(grid->n[2] / 2)) / 2;
}

/* 0 if there is none. */
static size_t quickest_length(size_t least, size_t unit, size_t most)
{
    size_t best = 0;
    double least_cost = INFINITY;
    for (size_t length = round_up(least, unit); length <= most && (double)length < least_cost;
         length += unit) {
        if ((double)length * slowness(length) < least_cost) {
            least_cost = (double)length * slowness(length);
            best = length;
        }
    }
    return best;
}

bool fused_choose_grid(const size_t least[3], const size_t psf[3], struct fft_grid *grid)
{
    bool planar = psf[0] == 1;
    *grid = (struct fft_grid){{planar ? least[0] : quickest_length(least[0], 1, LONGEST),
                               quickest_length(least[1], FUSED_ROWS, LONGEST),
                               2 * quickest_length(divide_up(least[2], 2), LANES, LONGEST)}};
    /* A GPU launches no more than 65,535 work-groups on its second axis. */
    return grid->n[0] && grid->n[0] <= UINT16_MAX && grid->n[1] && grid->n[2] && psf[planar] <= MOST_TAPS;
}

size_t fused_plane_bytes(const struct fft_grid *grid)
{
    return grid->n[1] * grid->n[2] * sizeof(float);
}

/* What one axis asks of its design. */
struct wishes {
    size_t length, taps;
    int widest;
    int spacing; /* a power of two that should divide the product of the first two radices */
};

/* The outer stages move the data, so they should be alike, and large enough to keep many loads under way. */
static double split_cost(const struct axis_design *axis, const struct wishes *wishes, int radix)
{
    int outer = MAX(axis->first, axis->last), spacing = axis->first * axis->middle;
    int excess = MAX(MAX(outer, axis->middle) - radix, 0);
    double cost = abs(axis->first - axis->last) + 8 * excess;
    if (axis->middle > 1)
        cost += 20 + abs(outer - radix / 2) + axis->middle;
    /* A filter holds two butterflies of its last stage, and the pass along x two of its first. */
    cost += 0.3 * (wishes->taps ? axis->last : axis->first);
    for (int lacking = wishes->spacing; spacing % lacking; lacking /= 2)
        cost += lacking > 2 ? 0.2 : 5;
    return cost;
}

static struct axis_design split(const struct wishes *wishes, int radix)
{
    struct axis_design best = {0};
    int length = (int)wishes->length;
    for (int first = 1; first <= LARGEST_RADIX; first++) {
        for (int last = 1; length % first == 0 && last <= LARGEST_RADIX; last++) {
            struct axis_design axis = {first, length / first / last, last};
            if (length / first % last == 0 && axis.middle <= LARGEST_RADIX &&
                (!best.first || split_cost(&axis, wishes, radix) < split_cost(&best, wishes, radix)))
                best = axis;
        }
    }
    return best;
}

/* The line is on the stack, in at most 1 MiB. */
struct axis_design lanes_design(size_t points)
{
    enum { MOST = 16384 };
    size_t length = isfinite(arithmetic(points)) ? points : quickest_length(2 * points - 1, LANES, MOST);
    if (!length || length > MOST)
        return (struct axis_design){0};
    struct axis_design axis = split(&(struct wishes){length, .spacing = 1}, 16);
    axis.width = axis.pitch = axis.threads = 1;
    return axis;
}

/* Whole warps, which are all busy in both outer stages. */
static int threads_for(const struct axis_design *axis, size_t most)
{
    size_t butterflies = axis_length(axis) * (size_t)axis->width / (size_t)MAX(axis->first, axis->last);
    size_t threads = round_up(divide_up(butterflies, divide_up(butterflies, most)), WARP);
    return (int)MIN(threads, most);
}

static bool design_axis(const struct wishes *wishes, const struct fused_limits *limits,
                        struct axis_design *axis)
{
    *axis = split(wishes, limits->radix);
    for (axis->width = wishes->widest; axis->width; axis->width /= 2) {
        axis->pitch = axis->width;
        axis->threads = threads_for(axis, limits->threads);
        if (limits->threads == 1)
            return true;
        size_t width = (size_t)axis->width, room = limits->local_bytes / sizeof(cl_float2) / width;
        size_t gaps = wishes->length / (size_t)axis->last;
        axis->gap = axis->width < BANKS && axis->last % 2 == 0 && wishes->length + gaps <= room;
        size_t slots = wishes->length + (axis->gap ? gaps : 0);
        size_t held = divide_up(wishes->taps * width, (size_t)axis->threads);
        axis->held_taps = slots + wishes->taps <= room && held <= MOST_HELD ? (int)held : 0;
        if (slots <= room)
            return true;
    }
    return false;
}

/* Its lines are `across` rows of `columns`, and its pitch an odd number of those. */
static bool design_across(const struct wishes *wishes, const struct fused_limits *limits, int across,
                          int columns, struct axis_design *axis)
{
    *axis = split(wishes, limits->radix);
    axis->across = across;
    axis->width = across * columns;
    axis->pitch = (across | 1) * columns;
    axis->threads = threads_for(axis, limits->threads);
    axis->gap = axis->width < BANKS && axis->last % 2 == 0;
    size_t slots = wishes->length + wishes->length / (size_t)axis->last * (size_t)axis->gap + wishes->taps;
    return across <= limits->radix && slots * (size_t)axis->pitch * sizeof(cl_float2) <= limits->local_bytes;
}

/* With no passes along y. Fewer columns than fill a sector of the cache would cost more than this saves. */
static bool design_small(const struct fused_request *request, const struct fused_limits *limits,
                         struct fused_design *design)
{
    const size_t *n = request->grid.n;
    if (filter_axis(request) || n[0] * fused_plane_bytes(&request->grid) > limits->small_bytes)
        return false;
    struct axis_design z, x;
    if (!design_across(&(struct wishes){n[0], request->psf[0], .spacing = 1}, limits, FUSED_ROWS, SECTOR,
                       &z) ||
        !design_across(&(struct wishes){n[2] / 2, .spacing = 1}, limits, (int)n[1] / FUSED_ROWS, 1, &x))
        return false;
    *design = (struct fused_design){*request, 1, SECTOR, {z, {0}, x}};
    return true;
}

bool fused_design(const struct fused_request *request, const struct fused_limits *limits,
                  struct fused_design *design)
{
    if (design_small(request, limits, design))
        return true;
    const size_t *n = request->grid.n, *psf = request->psf;
    bool lone = limits->threads == 1, planar = filter_axis(request);
    *design = (struct fused_design){*request, .lanes = lone ? LANES : 1};
    struct axis_design *z = design->axes, *y = z + 1, *x = z + 2;
    struct wishes of_y = {n[1], planar ? psf[1] : 0, lone ? 1 : LANES, 1};
    if (!design_axis(&of_y, limits, y) ||
        !design_axis(&(struct wishes){n[2] / 2, 0, lone ? 1 : FUSED_ROWS, y->width}, limits, x))
        return false;
    while (x->first * x->middle % of_y.widest)
        of_y.widest /= 2;
    design_axis(&of_y, limits, y);
    design->columns = y->width * design->lanes;
    return planar || design_axis(&(struct wishes){n[0], psf[0], lone ? 4 : WARP, 1}, limits, z);
}
