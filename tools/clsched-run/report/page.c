/* --report: one page without scripts, which loads nothing. Its size does not grow with the number of tasks.
 */
#include "../devices.h"
#include "../document.h"
#include "../escape.h"
#include "chart.h"
#include "pictures.h"

#include "base/text.h"
#include "base/util.h"

#include <inttypes.h>

extern const char REPORT_STYLE[];

enum { MOST_CHARTED_RANKS = 32, MOST_STAGES = 24, MOST_FAILURES = 500, LONGEST_FAILURE = 2000 };

static void print_element(FILE *out, const char *start, const char *text, const char *end)
{
    fputs(start, out);
    print_for_html(out, text);
    fputs(end, out);
}

static void print_head(FILE *out, const struct outcome *outcome)
{
    const clsched_graph_totals *totals = &outcome->totals;
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
          "style-src 'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width\"><link rel=\"icon\" href=\"data:,\">\n",
          out);
    print_element(out, "<title>clsched: ", outcome->arguments->graph, "</title>\n");
    fprintf(out, "<style>\n%s</style></head><body>\n<h1>%" PRIu64 " of %" PRIu64 " item%s done in %s",
            REPORT_STYLE, totals->done, totals->items, totals->items == 1 ? "" : "s",
            duration_text(outcome->seconds).text);
    if (totals->resumed)
        fprintf(out, ", %" PRIu64 " done before", totals->resumed);
    if (totals->failed)
        fprintf(out, ", <span class=\"bad\">%" PRIu64 " failed</span>", totals->failed);
    fputs("</h1>\n<code>clsched-run", out);
    for (char **word = outcome->arguments->all + 1; *word; word++)
        print_element(out, " ", *word, "");
    print_element(out, "</code>\n<p id=\"bottleneck\">", outcome->accounts.bottleneck, "</p>\n");
}

static void print_rank_name(FILE *out, const struct accounts *accounts, size_t rank)
{
    if (accounts->ranks.count == 1)
        return;
    fprintf(out, "Rank %zu on ", rank);
    print_element(out, "", accounts->ranks.at[rank].host, ": ");
}

static void print_charts(FILE *out, const struct accounts *accounts, size_t rank, double seconds)
{
    const struct rank_account *own = &accounts->ranks.at[rank];
    VEC_EACH (device, &accounts->devices) {
        const clsched_device_stats *stats = &device->stats;
        if ((size_t)device->rank != rank || (stats->reserve && !stats->tasks))
            continue;
        fputs("<h3>", out);
        print_rank_name(out, accounts, rank);
        print_for_html(out, stats->info.name);
        fprintf(out, " <small>%s %d, %" PRIu64 " tasks", device_type(&stats->info), stats->info.index,
                stats->tasks);
        print_element(out, *stats->note ? "; " : "", stats->note, "</small></h3>\n");
        chart_print(out,
                    &(struct chart){&device->timeline, "device", seconds, stats->budget, stats->peak_bytes});
    }
    fputs("<h3>", out);
    print_rank_name(out, accounts, rank);
    fprintf(out, "%d worker%s <small>%" PRIu64 " tasks", own->stats.workers,
            own->stats.workers == 1 ? "" : "s", own->stats.host_tasks);
    if (own->stats.spilled_bytes)
        fprintf(out, "; %s spilled to disk", size_text(own->stats.spilled_bytes).text);
    if (accounts->ranks.count > 1)
        fprintf(out, "; %" PRIu64 " items", own->done);
    fputs("</small></h3>\n", out);
    chart_print(out, &(struct chart){&own->timeline, "worker", seconds, own->stats.host_budget,
                                     own->stats.host_peak_bytes});
}

static void print_timelines(FILE *out, const struct accounts *accounts)
{
    double seconds = 1e-3;
    VEC_EACH (rank, &accounts->ranks)
        seconds = MAX(seconds, rank->timeline.periods * rank->timeline.period_seconds);
    fputs("<section id=\"time\"><h2>Devices and workers over time</h2>\n", out);
    for (size_t rank = 0; rank < MIN(accounts->ranks.count, MOST_CHARTED_RANKS); rank++)
        print_charts(out, accounts, rank, seconds);
    if (accounts->ranks.count > MOST_CHARTED_RANKS)
        fprintf(out, "<p>--summary has the other %zu ranks.</p>\n",
                accounts->ranks.count - MOST_CHARTED_RANKS);
    fputs("</section>\n", out);
}

static void print_stage(FILE *out, const struct stage_account *stage, double all)
{
    double on_devices = 100 * stage->device_seconds / all, on_workers = 100 * stage->worker_seconds / all;
    print_element(out, "<tr><td>", stage->name, "</td>");
    fprintf(out, "<td class=\"number\">%s</td>",
            stage->device_seconds > 0 ? duration_text(stage->device_seconds).text : "");
    fprintf(out, "<td class=\"number\">%s</td>",
            stage->worker_seconds > 0 ? duration_text(stage->worker_seconds).text : "");
    fprintf(out,
            "<td class=\"number\">%.1f%%</td><td class=\"bar\"><span class=\"device\" "
            "style=\"width:%.2f%%\"></span>"
            "<span class=\"worker\" style=\"width:%.2f%%\"></span></td></tr>\n",
            on_devices + on_workers, on_devices, on_workers);
}

static void print_stages(FILE *out, const struct accounts *accounts)
{
    struct stage_account rest = {"all others"};
    double all = 1e-9;
    VEC_EACH (stage, &accounts->stages) {
        bool is_listed = stage < accounts->stages.at + MOST_STAGES;
        all += stage->device_seconds + stage->worker_seconds;
        rest.device_seconds += is_listed ? 0 : stage->device_seconds;
        rest.worker_seconds += is_listed ? 0 : stage->worker_seconds;
    }
    fputs("<section id=\"stages\"><h2>Each stage's share of the time</h2>\n<table><tr><th>Stage</th><th "
          "class=\"number\">On devices</th>"
          "<th class=\"number\">On workers</th><th class=\"number\">Share</th><th></th></tr>\n",
          out);
    for (size_t i = 0; i < MIN(accounts->stages.count, MOST_STAGES); i++)
        print_stage(out, &accounts->stages.at[i], all);
    if (accounts->stages.count > MOST_STAGES)
        print_stage(out, &rest, all);
    fputs("</table></section>\n", out);
}

static void print_failures(FILE *out, const failure_list *failures)
{
    if (!failures->count)
        return;
    fputs("<section id=\"failures\"><h2>Failed</h2>\n<table>\n", out);
    for (size_t i = 0; i < MIN(failures->count, MOST_FAILURES); i++) {
        char text[LONGEST_FAILURE];
        bool is_cut = snprintf(text, sizeof text, "%s",
                               failure_cause(failures->at[i].item, failures->at[i].text)) >= LONGEST_FAILURE;
        print_element(out, "<tr><td>", failures->at[i].item ? failures->at[i].item : "outside the loops",
                      "</td>");
        print_element(out, "<td>", text, is_cut ? "…</td></tr>\n" : "</td></tr>\n");
    }
    fputs("</table>\n", out);
    if (failures->count > MOST_FAILURES)
        fprintf(out, "<p>--summary lists the other %zu.</p>\n", failures->count - MOST_FAILURES);
    fputs("</section>\n", out);
}

bool report_print(FILE *out, const struct outcome *outcome)
{
    print_head(out, outcome);
    print_failures(out, outcome->failures);
    print_timelines(out, &outcome->accounts);
    print_stages(out, &outcome->accounts);
    pictures_print(out, outcome->graph, outcome->s);
    fprintf(out, "<p><small>clsched %s</small></p></body></html>\n", clsched_version());
    return true;
}
