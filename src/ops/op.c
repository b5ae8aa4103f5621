#include "ops/op.h"

struct error *op_submit(struct op_call *call, const clsched_task *task)
{
    /* Room comes first: a task whose future was lost could outlive the pass that it points to. */
    if (!VEC_RESERVE(&call->futures, 1)) {
        if (task->release)
            task->release(task->user);
        return error_no_memory();
    }
    clsched_future *future = NULL;
    clsched_task watched = *task;
    watched.future = &future;
    int status = clsched_submit(call->run->s, &watched);
    if (!future)
        return error_new(status, "%s", clsched_error(call->run->s));
    /* A refused task ends only after those that it follows, and until then its future has no message. */
    call->futures.at[call->futures.count++] = future;
    return NULL;
}

struct error *op_lane(struct op_run *run, const void *key, clsched_lane **lane)
{
    *lane = table_get(&run->lanes, &key, sizeof key);
    if (*lane)
        return NULL;
    *lane = clsched_lane_new(run->s);
    return *lane && table_put(&run->lanes, &key, sizeof key, *lane) ? NULL : error_no_memory();
}

struct error *op_whole(const struct array *array, clsched_buffer **buffer)
{
    if (array->tile_count != 1)
        return error_new(CLSCHED_INVALID, "the %s array must be one tile", layout_text(&array->layout).text);
    *buffer = array->tiles[0];
    return NULL;
}
