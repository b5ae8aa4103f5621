/* Jobs are made on one core and end on another, where malloc is at its slowest. So small ones are reused, and
 * the next is fetched into the submitter's cache while the submitter is elsewhere. */
#include "runtime/runtime.h"

#include <stdlib.h>

/* A small job has room for about three arguments. */
enum { SMALL_JOB = sizeof(struct job) + 640 };

struct job *job_allocate(clsched *s, size_t size, bool *is_small)
{
    *is_small = size <= SMALL_JOB;
    struct job *job = *is_small ? atomic_exchange(&s->next_job, NULL) : NULL;
    return job ? job : malloc(MAX(size, SMALL_JOB));
}

void job_recycle(clsched *s, struct job *job)
{
    if (!job->is_small || s->spare_count >= s->options.window) {
        free(job);
        return;
    }
    list_insert_after(&s->spare_jobs, NULL, &job->task.link);
    s->spare_count++;
}

void job_prepare_next(clsched *s)
{
    if (s->next_job || !s->spare_count)
        return;
    struct job *job = LIST_POP(&s->spare_jobs, struct job, task.link);
    s->spare_count--;
    prefetch(job, sizeof *job + sizeof(struct use) + sizeof(clsched_arg));
    atomic_store_explicit(&s->next_job, job, memory_order_release);
}

void jobs_free_spares(clsched *s)
{
    LIST_EACH (job, &s->spare_jobs, struct job, task.link)
        free(job);
    free(s->next_job);
}
