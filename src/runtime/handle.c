/* Opening and closing a handle. */
#include "base/clock.h"
#include "base/host.h"
#include "runtime/dispatcher.h"
#include "runtime/kernel.h"
#include "runtime/route.h"
#include "runtime/staging.h"
#include "runtime/storage.h"

#include <stdlib.h>
#include <strings.h>

enum { DEFAULT_WINDOW = 1024, MOST_WORKERS = 4096 };

/* The rest is for the driver, other programs, and the display. */
static const double DEVICE_SHARE = 0.85;

const char *clsched_version(void)
{
    return CLSCHED_VERSION;
}

int clsched_list_devices(clsched_device_info *devices, int capacity)
{
    struct device_facts found[MOST_DEVICES];
    int count = devices_discover(found);
    for (int i = 0; i < count && i < capacity; i++)
        devices[i] = found[i].info;
    return count;
}

static struct error *complete_options(clsched_options *options, bool adopts)
{
    const char *workers = getenv("CLSCHED_WORKERS");
    if (!options->workers && workers && *workers) {
        char *end;
        long count = strtol(workers, &end, 10);
        if (*end || count < 0 || count > MOST_WORKERS)
            return error_new(CLSCHED_INVALID, "CLSCHED_WORKERS must be a number from 0 to %d", MOST_WORKERS);
        options->workers = (int)count;
    }
    if (options->workers < 0 || options->workers > MOST_WORKERS || options->window < 0)
        return error_new(CLSCHED_INVALID, "workers must be from 0 to %d, and window not negative",
                         MOST_WORKERS);
    clsched_share share = options->device_share;
    if (share.index < 0 || share.count < 0 || share.index >= MAX(share.count, 1))
        return error_new(CLSCHED_INVALID, "there is no device share %d of %d", share.index, share.count);
    if (!options->workers)
        options->workers = MAX(host_cores(), 2);
    if (!options->window)
        options->window = DEFAULT_WINDOW;
    if (!options->host_memory)
        options->host_memory = host_default_budget();
    if (!options->trace)
        options->trace = secure_getenv("CLSCHED_TRACE");
    if (options->trace && !*options->trace)
        options->trace = NULL;
    options->profile |= options->trace != NULL;
    options->isolate &= !adopts;
    if (!options->devices || !*options->devices)
        options->devices = adopts ? "all" : getenv("CLSCHED_DEVICES");
    if (!options->devices || !*options->devices)
        options->devices = "auto";
    return NULL;
}

/* Gives how many shares have each of the handle's devices. */
static struct error *choose_devices(clsched *s, int sharers[MOST_DEVICES])
{
    uint64_t chosen = 0;
    int count = devices_discover(s->facts);
    if (s->adopted && !(count = devices_keep_context(s->facts, count, s->adopted)))
        return error_new(CLSCHED_NO_DEVICE,
                         "the context has no device that clsched can use, such as a whole one");
    struct error *error = devices_select(s->options.devices, s->facts, count, &chosen);
    if (!error)
        devices_divide(s->facts, count, s->options.device_share, &chosen, sharers);
    for (int i = 0; i < count && !error; i++) {
        if (chosen >> i & 1) {
            sharers[s->device_count] = sharers[i];
            s->facts[s->device_count++] = s->facts[i];
        }
    }
    if (!error && !(s->contexts = calloc((size_t)count, sizeof *s->contexts)))
        error = error_no_memory();
    return error;
}

static int join_context(clsched *s, int device)
{
    int c = s->options.isolate ? s->context_count : 0;
    while (c < s->context_count && s->contexts[c].devices[0]->facts->platform != s->facts[device].platform)
        c++;
    if (c == s->context_count)
        context_init(&s->contexts[s->context_count++], s->adopted, s->options.profile);
    context_add(&s->contexts[c], &s->devices[device], &s->facts[device]);
    return c;
}

/* Devices whose memory is really the host's share a quarter of it, beside the half that the host budget has.
 */
static size_t device_budget(const clsched *s, const struct device_facts *device, size_t sharers)
{
    if (s->options.device_memory)
        return divide_up(MIN(s->options.device_memory, device->info.memory), sharers);
    size_t budget = (size_t)(DEVICE_SHARE * (double)device->info.memory) / sharers, unified = 0;
    for (int d = 0; d < s->device_count; d++)
        unified += s->facts[d].unified * (size_t)MAX(s->options.device_share.count, 1);
    size_t share = device->unified ? host_memory() / 4 / MAX(unified, 1) : SIZE_MAX;
    return MIN(budget, share);
}

static void configure(clsched *s, const int *sharers)
{
    const clsched_options *options = &s->options;
    s->config = (struct plan_config){.workers = options->workers,
                                     .device_count = s->device_count,
                                     .host_budget = options->host_memory,
                                     .park = storage_park,
                                     .executor = s};
    double fastest = 0;
    for (int d = 0; d < s->device_count; d++)
        fastest = MAX(fastest, s->facts[d].speed);
    for (int d = 0; d < s->device_count; d++) {
        const struct device_facts *device = &s->facts[d];
        bool in_host = device->in_place && !options->isolate && !options->device_memory && !s->adopted;
        s->config.devices[d] = (struct plan_device){
            .context = join_context(s, d),
            .in_host = in_host,
            .reserve = !device->info.gpu && s->facts[0].info.gpu && strcasecmp(options->devices, "auto") == 0,
            .budget = in_host ? 0 : device_budget(s, device, (size_t)MAX(sharers[d], 1)),
            .largest = device->largest,
            .speed = device->speed / fastest,
            .index = device->info.index,
            .name = device->info.name};
    }
}

static struct error *start(clsched *s)
{
    int sharers[MOST_DEVICES] = {0};
    struct error *error = complete_options(&s->options, s->adopted);
    if (!error)
        error = choose_devices(s, sharers);
    if (!error && s->options.trace)
        error = trace_open(s->options.trace, &s->trace);
    if (!error && s->options.profile && !(s->timeline = timeline_new(1 + s->device_count, clock_now())))
        error = error_no_memory();
    if (error)
        return error;
    configure(s, sharers);
    if ((error = storage_start(s)) || (error = staging_start(s)) || (error = routes_start(s)))
        return error;
    if (!(s->plan = plan_new(&s->config, &s->output)))
        return error_no_memory();
    runtime_lock(s);
    error = pool_start(&s->workers, s, "clsched-worker", s->options.workers, host_task_run);
    if (!error)
        error = pool_start(&s->helpers, s, "clsched-helper", 4 + 3 * s->device_count, helper_run);
    if (!error)
        error = pool_start(&s->releasers, s, "clsched-release", s->options.workers, release_run);
    if (!error)
        error = dispatchers_start(s);
    runtime_unlock(s);
    return error;
}

clsched *clsched_open_in(cl_context context, const clsched_options *options)
{
    clsched *s = calloc(1, sizeof *s);
    if (!s)
        return NULL;
    pthread_mutex_init(&s->lock, NULL);
    pthread_mutex_init(&s->attaching, NULL);
    if (options)
        s->options = *options;
    s->adopted = context;
    s->broken = start(s);
    s->options.devices = s->options.spill_dir = s->options.trace = NULL; /* the caller's strings */
    return s;
}

clsched *clsched_open(const clsched_options *options)
{
    return clsched_open_in(NULL, options);
}

/* An eviction can outlast the task that it was for. */
static bool is_quiet(const clsched *s, const struct waiter *waiter)
{
    (void)waiter;
    return plan_is_quiet(s->plan);
}

void clsched_close(clsched *s)
{
    if (!s)
        return;
    clsched_wait(s);
    if (call_now(s))
        return;
    attachments_free(s);
    runtime_lock(s);
    while (s->plan && !runtime_wait(s, &(struct waiter){is_quiet}, 1e-3)) {
    }
    dispatchers_stop(s);
    pool_stop(&s->workers);
    pool_stop(&s->helpers);
    pool_stop(&s->releasers);
    runtime_unlock(s);
    LIST_EACH (future, &s->futures, clsched_future, link)
        future_free(future);
    LIST_EACH (buffer, &s->buffers, clsched_buffer, link)
        buffer_free(buffer);
    LIST_EACH (lane, &s->lanes, clsched_lane, link)
        free(lane);
    if (s->plan)
        plan_free(s->plan);
    routes_stop(s);
    staging_stop(s);
    storage_stop(s);
    table_clear(&s->kernels, kernel_free);
    for (int c = 0; c < s->context_count; c++)
        context_destroy(&s->contexts[c]);
    jobs_free_spares(s);
    trace_free(s->trace);
    free(s->timeline);
    usage_destroy(&s->usage);
    error_release(s->failure);
    error_release(s->reported);
    error_release(s->broken);
    pthread_mutex_destroy(&s->lock);
    free(s->shown.at);
    free(s->dispatchers);
    free(s->contexts);
    free(s);
}
