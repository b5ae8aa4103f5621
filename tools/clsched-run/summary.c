/* --summary: the totals of a run, as JSON. */
#include "devices.h"
#include "document.h"
#include "escape.h"

#include <jansson.h>
#include <stdlib.h>

/* JSON is UTF-8, and a file name need not be. */
static json_t *text_json(const char *text)
{
    json_t *json = text ? json_string(text) : json_null();
    char *plain = json ? NULL : escaped(text, true);
    json = plain ? json_string(plain) : json;
    free(plain);
    return json;
}

static json_t *host_json(const clsched_stats *stats)
{
    return json_pack("{si sI sI sI sI}", "workers", stats->workers, "tasks", (json_int_t)stats->host_tasks,
                     "budget_bytes", (json_int_t)stats->host_budget, "peak_bytes",
                     (json_int_t)stats->host_peak_bytes, "spilled_bytes", (json_int_t)stats->spilled_bytes);
}

static json_t *devices_json(const struct accounts *accounts)
{
    json_t *list = json_array();
    VEC_EACH (account, &accounts->devices) {
        const clsched_device_stats *device = &account->stats;
        json_array_append_new(
            list,
            json_pack("{si so ss so sI sf sf sI sI sI sI si}", "index", device->info.index, "name",
                      text_json(device->info.name), "type", device_type(&device->info), "platform",
                      text_json(device->info.platform), "tasks", (json_int_t)device->tasks, "busy_seconds",
                      device->busy_seconds, "span_seconds", device->span_seconds, "budget_bytes",
                      (json_int_t)device->budget, "peak_bytes", (json_int_t)device->peak_bytes,
                      "uploaded_bytes", (json_int_t)device->uploaded_bytes, "downloaded_bytes",
                      (json_int_t)device->downloaded_bytes, "rank", account->rank));
    }
    return list;
}

static json_t *ranks_json(const struct accounts *accounts)
{
    json_t *list = json_array();
    VEC_EACH (rank, &accounts->ranks)
        json_array_append_new(list, json_pack("{so sI so}", "hostname", text_json(rank->host), "done",
                                              (json_int_t)rank->done, "host", host_json(&rank->stats)));
    return list;
}

static json_t *failures_json(const failure_list *failures)
{
    json_t *list = json_array();
    VEC_EACH (failure, failures)
        json_array_append_new(list, json_pack("{so so}", "item", text_json(failure->item), "message",
                                              text_json(failure->text)));
    return list;
}

bool summary_print(FILE *out, const struct outcome *outcome)
{
    const clsched_graph_totals *totals = &outcome->totals;
    const struct accounts *accounts = &outcome->accounts;
    json_t *items =
        json_pack("{sI sI sI sI}", "done", (json_int_t)totals->done, "failed", (json_int_t)totals->failed,
                  "skipped", (json_int_t)totals->skipped, "resumed", (json_int_t)totals->resumed);
    json_t *summary =
        json_pack("{ss sf so so so so so so so}", "version", clsched_version(), "seconds", outcome->seconds,
                  "items", items, "host", host_json(&accounts->host), "devices", devices_json(accounts),
                  "ranks", ranks_json(accounts), "fft", text_json(accounts->fft), "bottleneck",
                  text_json(accounts->bottleneck), "failures", failures_json(outcome->failures));
    bool printed = json_dumpf(summary, out, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) == 0;
    fputc('\n', out);
    json_decref(summary);
    return printed;
}
