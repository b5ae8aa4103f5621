#include "runtime/timeline.h"

#include "base/util.h"

#include <stdlib.h>

enum { PERIODS = CLSCHED_MOST_PERIODS };

static const double FIRST_PERIOD_SECONDS = 1e-4;

struct row {
    double busy[PERIODS]; /* seconds */
    size_t bytes[PERIODS];
    size_t level; /* of the bytes, since period `last` */
    int last;
};

struct timeline {
    double origin, period;
    int row_count;
    struct row rows[];
};

struct timeline *timeline_new(int rows, double now)
{
    struct timeline *self = calloc(1, sizeof *self + (size_t)rows * sizeof *self->rows);
    if (self)
        *self = (struct timeline){now, FIRST_PERIOD_SECONDS, rows};
    return self;
}

static void merge_neighbours(struct row *row)
{
    for (size_t i = 0; i < PERIODS; i++) {
        bool is_filled = 2 * i < PERIODS;
        row->busy[i] = is_filled ? row->busy[2 * i] + row->busy[2 * i + 1] : 0;
        row->bytes[i] = is_filled ? MAX(row->bytes[2 * i], row->bytes[2 * i + 1]) : 0;
    }
    row->last /= 2;
}

static int period_at(struct timeline *self, double time)
{
    while ((time - self->origin) / self->period >= PERIODS) {
        self->period *= 2;
        for (int row = 0; row < self->row_count; row++)
            merge_neighbours(&self->rows[row]);
    }
    return (int)(MAX(time - self->origin, 0) / self->period);
}

void timeline_add_busy(struct timeline *self, int row, double start, double end)
{
    if (!self)
        return;
    int last = period_at(self, end);
    for (int i = period_at(self, MIN(start, end)); i <= last; i++) {
        double from = self->origin + i * self->period;
        self->rows[row].busy[i] += MAX(MIN(end, from + self->period) - MAX(start, from), 0);
    }
}

void timeline_set_bytes(struct timeline *self, int row, double now, size_t bytes)
{
    int period = period_at(self, now);
    struct row *own = &self->rows[row];
    while (own->last < period)
        own->bytes[++own->last] = own->level;
    own->level = bytes;
    own->bytes[period] = MAX(own->bytes[period], bytes);
}

void timeline_read(struct timeline *self, int row, int threads, double now, clsched_timeline *into)
{
    const struct row *own = &self->rows[row];
    timeline_set_bytes(self, row, now, own->level);
    into->periods = own->last + 1;
    into->period_seconds = self->period;
    for (int i = 0; i < into->periods; i++) {
        into->busy[i] = MIN(own->busy[i] / (self->period * threads), 1);
        into->bytes[i] = own->bytes[i];
    }
}
