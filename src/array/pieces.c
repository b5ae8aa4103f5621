#include "array/pieces.h"

#include "array/crew.h"
#include "device/status.h"

#include <clsched/opencl.h>

enum { MOST_SOURCES = 27 }; /* a tile and all its neighbours */
enum { ARG_COPY, ARG_TO, ARG_FROM };

/* CUDA holds a pitch in 31 bits. */
static const size_t LONGEST_PITCH = INT32_MAX;

struct copy {
    struct layout layout;
    int count;
    struct region to, from[MOST_SOURCES];
};

static int copy_on_host(clsched_call *call, void *user)
{
    (void)user;
    const struct copy *copy = clsched_call_data(call, ARG_COPY);
    struct crew_source sources[MOST_SOURCES];
    for (int i = 0; i < copy->count; i++)
        sources[i] = (struct crew_source){copy->from[i], clsched_call_data(call, ARG_FROM + i)};
    return crew_copy(call, &copy->layout, &copy->to, clsched_call_data(call, ARG_TO), sources,
                     (size_t)copy->count);
}

/* A box of bytes in two buffers, from the innermost axis out. Axes that it spans in both are merged. */
struct box {
    int rank;
    size_t shape[MAX_RANK + 1], pitch[2][MAX_RANK + 1], offset[2];
};

static struct box box_of(const struct layout *layout, const struct region *const regions[2])
{
    struct region shared = region_shared(layout->rank, regions[0], regions[1]);
    size_t size = DTYPES[layout->dtype].size, stride[] = {size, size};
    struct box box = {1, {size}, {{1}, {1}}};
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        int last = box.rank - 1;
        bool merges = true;
        for (int i = 0; i < 2; i++) {
            merges &= box.shape[last] * box.pitch[i][last] == stride[i];
            box.pitch[i][box.rank] = stride[i];
            box.offset[i] += (shared.start[axis] - regions[i]->start[axis]) * stride[i];
            stride[i] *= regions[i]->shape[axis];
        }
        if (merges)
            box.shape[last] *= shared.shape[axis];
        else if (shared.shape[axis] > 1)
            box.shape[box.rank++] = shared.shape[axis];
    }
    return box;
}

/* Index 0 is the source. One command takes up to three axes. */
static struct error *enqueue_box(cl_command_queue queue, const cl_mem mems[2], struct box box)
{
    int outer = box.rank - 1;
    if (box.rank == 1)
        return CL_CALL(clEnqueueCopyBuffer, queue, mems[0], mems[1], box.offset[0], box.offset[1],
                       box.shape[0], 0, NULL, NULL);
    if (box.rank > 3 || MAX(box.pitch[0][1], box.pitch[1][1]) > LONGEST_PITCH) {
        struct error *error = NULL;
        for (box.rank--; box.shape[outer] > 0 && !error; box.shape[outer]--) {
            error = enqueue_box(queue, mems, box);
            for (int i = 0; i < 2; i++)
                box.offset[i] += box.pitch[i][outer];
        }
        return error;
    }
    size_t origins[2][3], rows[2], slices[2],
        shape[] = {box.shape[0], box.shape[1], outer > 1 ? box.shape[2] : 1};
    for (int i = 0; i < 2; i++) {
        rows[i] = box.pitch[i][1];
        slices[i] = outer > 1 ? box.pitch[i][2] : 0;
        origins[i][0] = box.offset[i] % rows[i];
        origins[i][1] = (slices[i] ? box.offset[i] % slices[i] : box.offset[i]) / rows[i];
        origins[i][2] = slices[i] ? box.offset[i] / slices[i] : 0;
    }
    return CL_CALL(clEnqueueCopyBufferRect, queue, mems[0], mems[1], origins[0], origins[1], shape, rows[0],
                   slices[0], rows[1], slices[1], 0, NULL, NULL);
}

static int copy_on_device(clsched_call *call, void *user)
{
    (void)user;
    const struct copy *copy = clsched_call_data(call, ARG_COPY);
    struct error *error = NULL;
    for (int i = 0; i < copy->count && !error; i++)
        error = enqueue_box(clsched_call_queue(call),
                            (cl_mem[]){clsched_call_mem(call, ARG_FROM + i), clsched_call_mem(call, ARG_TO)},
                            box_of(&copy->layout, (const struct region *[]){&copy->from[i], &copy->to}));
    return error_to_call(call, error);
}

static struct room with_buffer(struct room need, const clsched_buffer *buffer)
{
    size_t size = clsched_buffer_size(buffer);
    return (struct room){need.total + size, MAX(need.largest, size)};
}

/* Submits one task, for as many of the sources as go easily into it. */
static struct error *copy_some(struct work *work, const struct layout *layout, struct side side,
                               const struct piece *to, bool fresh, const struct piece *from, size_t *count)
{
    const struct room rooms[] = {work->budgets->host, work->budgets->device};
    struct room need = with_buffer(with_buffer((struct room){0}, to->buffer), from->buffer);
    if (!room_holds(rooms[side.on_device], need))
        side = (struct side){!side.on_device};
    struct copy copy = {*layout, 0, to->region};
    clsched_arg args[ARG_FROM + MOST_SOURCES] = {CLSCHED_STRUCT(copy),
                                                 fresh ? CLSCHED_OUT(to->buffer) : CLSCHED_INOUT(to->buffer)};
    do {
        copy.from[copy.count] = from[copy.count].region;
        args[ARG_FROM + copy.count] = CLSCHED_IN(from[copy.count].buffer);
    } while ((size_t)++copy.count < MIN(*count, MOST_SOURCES) &&
             (need = with_buffer(need, from[copy.count].buffer)).total <= rooms[side.on_device].total / 2);
    *count = (size_t)copy.count;
    return work_submit(work, CLSCHED_TASK(.host = side.on_device ? NULL : copy_on_host,
                                          .enqueue = side.on_device ? copy_on_device : NULL, .args = args,
                                          .arg_count = ARG_FROM + copy.count, .name = "copying tiles",
                                          .devices = side.on_device ? side.devices : NULL));
}

struct error *pieces_copy(struct work *work, const struct layout *layout, struct side side,
                          const struct piece *to, bool fresh, const struct piece *from, size_t count)
{
    struct error *error = NULL;
    for (size_t done = 0, some; done < count && !error; done += some) {
        some = count - done;
        error = copy_some(work, layout, side, to, fresh && !done, from + done, &some);
    }
    return error;
}

struct error *pieces_join(struct work *work, const struct layout *layout, struct side side, struct piece *to,
                          const struct piece *from, size_t count)
{
    if (count == 1 && region_equal(layout->rank, &to->region, &from->region)) {
        to->buffer = clsched_buffer_retain(from->buffer);
        return NULL;
    }
    struct error *error = work_buffer(work, region_bytes(layout, &to->region), &to->buffer);
    return error ? error : pieces_copy(work, layout, side, to, true, from, count);
}
