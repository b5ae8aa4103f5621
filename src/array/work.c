#include "array/work.h"

#include <clsched/opencl.h>
#include <stdlib.h>
#include <string.h>

/* Enough for the scheduler to look ahead, and few enough to leave room in its window. */
enum { MOST_UNFINISHED = 384, RESUME_AFTER = 32 };

struct client *client_retain(struct client *client)
{
    if (client && client->free)
        client->references++;
    return client;
}

void client_release(struct client *client)
{
    if (client && client->free && client->references-- == 1)
        client->free(client);
}

struct error *work_buffer(struct work *work, size_t bytes, clsched_buffer **buffer)
{
    *buffer = clsched_buffer_new(work->s, bytes, NULL);
    return *buffer ? NULL : error_no_memory();
}

static void enter_in_account(struct account *account, const clsched_task *task)
{
    size_t bytes = 0;
    for (const clsched_arg *arg = task->args; arg < task->args + task->arg_count; arg++)
        bytes = saturating_add(bytes, arg->kind <= CLSCHED_ARG_INOUT     ? clsched_buffer_size(arg->as.buffer)
                                      : arg->kind == CLSCHED_ARG_SCRATCH ? arg->size
                                      : arg->kind == CLSCHED_ARG_RESOURCE ? arg->as.resource->bytes
                                                                          : 0);
    size_t *most = task->host ? &account->host : &account->device;
    *most = MAX(*most, bytes);
}

static struct error *submit(struct work *work, const clsched_task *task, bool trusted)
{
    if (work->client && work->client->account)
        enter_in_account(work->client->account, task);
    /* Room comes first: a task whose future was lost could outlive its client. */
    if (work->dry || !VEC_RESERVE(&work->tasks, 1)) {
        if (task->release)
            task->release(task->user);
        return work->dry ? NULL : error_no_memory();
    }
    clsched_future *future = NULL;
    clsched_task watched = *task;
    watched.future = &future;
    watched.trusted = trusted;
    int status = clsched_submit(work->s, &watched);
    if (!future)
        return error_new(status, "%s", clsched_error(work->s));
    /* A refused task ends only after those that it follows, and until then its future has no message. */
    work->tasks.at[work->tasks.count++] = (struct watch){future, client_retain(work->client)};
    work->submitted++;
    return NULL;
}

struct error *work_submit(struct work *work, const clsched_task *task)
{
    return submit(work, task, true);
}

struct error *work_submit_untrusted(struct work *work, const clsched_task *task)
{
    return submit(work, task, false);
}

static void note_failure(struct work *work, struct client *client, struct error *error)
{
    if (client)
        client->failed = true;
    if (!work->failure)
        work->culprit = client;
    error_keep_first(&work->failure, error);
}

struct error *work_fail(struct work *work, struct error *error)
{
    if (!error)
        return NULL;
    note_failure(work, work->client, error);
    return error_retain(work->failure);
}

clsched_future *work_poll(struct work *work)
{
    for (; work->ended < work->tasks.count; work->ended++) {
        struct watch *task = &work->tasks.at[work->ended];
        int status = clsched_future_poll(task->future);
        if (status == CLSCHED_PENDING)
            break;
        if (status)
            note_failure(work, task->client, error_new(status, "%s", clsched_future_error(task->future)));
        clsched_future_release(task->future);
        client_release(task->client);
    }
    size_t left = work->tasks.count - work->ended;
    if (work->ended > left) {
        memmove(work->tasks.at, work->tasks.at + work->ended, left * sizeof *work->tasks.at);
        work->tasks.count = left;
        work->ended = 0;
    }
    return left ? work->tasks.at[work->ended].future : NULL;
}

double work_progress(const struct work *work)
{
    size_t done = work->submitted - (work->tasks.count - work->ended);
    return work->share * (double)done / (double)MAX(work->submitted, 1);
}

static size_t unfinished(const struct work *work)
{
    return work->tasks.count - work->ended;
}

/* Waiting for a later task than the first wakes this thread less often. */
static void wait_a_while(struct work *work, size_t later_by)
{
    clsched_future *later = work->tasks.at[work->ended + later_by].future;
    bool has_ended = clsched_future_poll(later) != CLSCHED_PENDING;
    clsched_future_wait_for(has_ended ? work->tasks.at[work->ended].future : later, TICK_SECONDS);
    work_poll(work);
    if (work->tick)
        work->tick(work->user);
}

void work_pace(struct work *work)
{
    while (!work->cancelled && unfinished(work) > MOST_UNFINISHED)
        wait_a_while(work, RESUME_AFTER);
}

void work_wait_for_first(struct work *work, size_t count)
{
    while (!work->cancelled && work->submitted - unfinished(work) < count)
        wait_a_while(work, count - 1 - (work->submitted - unfinished(work)));
}

struct error *work_wait(struct work *work)
{
    for (clsched_future *first; (first = work_poll(work));)
        clsched_future_wait(first);
    return error_retain(work->failure);
}

void work_cancel(struct work *work)
{
    work->cancelled = true;
    for (size_t i = work->ended; i < work->tasks.count; i++)
        clsched_future_cancel(work->tasks.at[i].future);
}

bool work_hand_over(struct work *from, struct work *to)
{
    if (!VEC_RESERVE(&to->tasks, from->tasks.count - from->ended))
        return false;
    while (from->ended < from->tasks.count)
        to->tasks.at[to->tasks.count++] = from->tasks.at[from->ended++];
    return true;
}

void work_free(struct work *work)
{
    free(work->tasks.at);
    error_release(work->failure);
}
