#include "array/crew.h"

#include "base/util.h"

#include <stdatomic.h>

struct member {
    const struct crew_work *work;
    clsched_call *task;
    atomic_size_t *next; /* the first part that nobody has taken */
    size_t index;
    size_t part; /* the last that it took */
    struct error *error;
    clsched_future *future;
};

/* Returns 0 whatever happens: the task whose work it is reports the error. */
static int do_parts(clsched_call *own, void *user)
{
    (void)own;
    struct member *self = user;
    const struct crew_work *work = self->work;
    while (!self->error && (self->part = atomic_fetch_add(self->next, 1)) < work->parts)
        self->error = clsched_call_cancelled(self->task)
                          ? error_new(CLSCHED_CANCELLED, "cancelled")
                          : work->function(work->user, self->part, self->index);
    if (self->error)
        atomic_store(self->next, work->parts);
    return 0;
}

struct error *crew_run(clsched_call *task, const struct crew_work *work)
{
    clsched *s = clsched_call_handle(task);
    size_t count = work->members ? work->members : MIN(work->parts, CREW_MOST);
    if (!work->members && count > 1) {
        size_t workers = (size_t)clsched_get_stats(s).workers;
        count = MIN(count, workers);
    }
    atomic_size_t next = 0;
    struct member members[CREW_MOST] = {{work, task, &next}}, *first = members;
    for (size_t i = 1; i < count; i++) {
        members[i] = (struct member){work, task, &next, i};
        /* One that cannot be submitted leaves its parts to the others. */
        clsched_submit(s, CLSCHED_TASK(.host = do_parts, .user = &members[i], .name = work->name,
                                       .future = &members[i].future));
    }
    do_parts(task, members);
    for (struct member *other = members + 1; other < members + count; other++) {
        if (other->future)
            clsched_future_wait(other->future);
        clsched_future_release(other->future);
        if (other->error && (!first->error || other->part < first->part))
            first = other;
    }
    struct error *error = error_retain(first->error);
    for (size_t i = 0; i < count; i++)
        error_release(members[i].error);
    return error;
}

size_t crew_parts(size_t bytes)
{
    return bytes <= 64 * MIB ? 1 : MIN(bytes / (8 * MIB), CREW_MOST);
}

struct copy {
    const struct layout *layout;
    const struct region *region;
    void *to;
    const struct crew_source *sources;
    size_t count, parts;
};

static struct error *copy_part(void *user, size_t part, size_t member)
{
    (void)member;
    const struct copy *self = user;
    for (const struct crew_source *from = self->sources; from < self->sources + self->count; from++)
        region_copy_part(self->layout, self->region, self->to, &from->region, from->data, part, self->parts);
    return NULL;
}

int crew_copy(clsched_call *task, const struct layout *layout, const struct region *region, void *to,
              const struct crew_source *sources, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        struct region shared = region_shared(layout->rank, region, &sources[i].region);
        bytes += region_bytes(layout, &shared);
    }
    struct copy copy = {layout, region, to, sources, count, crew_parts(bytes)};
    return error_to_call(task,
                         crew_run(task, &(struct crew_work){"copying tiles", copy_part, &copy, copy.parts}));
}
