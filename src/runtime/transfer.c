#include "runtime/transfer.h"

#include "base/file.h"

#include <string.h>

static struct error *on_disk(const clsched *s, struct error *error)
{
    return error_wrap(error, "the spill file in %s", s->storage->spill.folder);
}

static struct error *read_part(clsched *s, const struct memory *from, size_t offset, void *to, size_t size)
{
    if (from->extent.size)
        return on_disk(s, file_read_at(s->storage->spill.fd, to, size, from->extent.offset + offset));
    return CL_CALL(clEnqueueReadBuffer, s->devices[from->device].queues[SIDE_QUEUE], from->mems[from->device],
                   CL_TRUE, offset, size, to, 0, NULL, NULL);
}

/* A blocking write may return as soon as the source can be reused, before other queues would see the data. */
static struct error *write_part(clsched *s, const void *from, const struct memory *to, size_t offset,
                                size_t size)
{
    if (to->extent.size)
        return on_disk(s, file_write_at(s->storage->spill.fd, from, size, to->extent.offset + offset));
    cl_command_queue queue = s->devices[to->device].queues[SIDE_QUEUE];
    struct error *error = CL_CALL(clEnqueueWriteBuffer, queue, to->mems[to->device], CL_TRUE, offset, size,
                                  from, 0, NULL, NULL);
    return error ? error : queue_await(queue);
}

static struct error *through_staging(clsched *s, const struct memory *from, const struct memory *to,
                                     size_t size)
{
    struct storage *storage = s->storage;
    pthread_mutex_lock(&storage->staging_lock);
    struct error *error = storage_allocate(s, &storage->staging);
    if (!error)
        storage_pin(s, &storage->staging, from->extent.size ? to->device : from->device, true);
    for (size_t offset = 0; offset < size && !error; offset += storage->staging_size) {
        void *staging = ((struct memory *)storage->staging.memory)->host;
        size_t part = MIN(size - offset, storage->staging_size);
        error = read_part(s, from, offset, staging, part);
        if (!error)
            error = write_part(s, staging, to, offset, part);
    }
    pthread_mutex_unlock(&storage->staging_lock);
    return error;
}

struct error *transfer(clsched *s, const struct memory *from, const struct memory *to, size_t size)
{
    if (!size)
        return NULL;
    if (!from)
        memset(to->host, 0, size);
    else if (from->host && to->host)
        memmove(to->host, from->host, size);
    else if (to->host)
        return read_part(s, from, 0, to->host, size);
    else if (from->host)
        return write_part(s, from->host, to, 0, size);
    else
        return through_staging(s, from, to, size);
    return NULL;
}
