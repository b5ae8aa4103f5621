#include "chart.h"

#include "base/text.h"
#include "base/util.h"

enum { WIDTH = 1000, HEIGHT = 100 };

/* `shares` are from 0 to 1. */
static void print_area(FILE *out, const struct chart *chart, const char *style, const char *label,
                       const double *shares)
{
    const clsched_timeline *timeline = chart->timeline;
    fprintf(
        out,
        "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"%s over time\">"
        "<path class=\"%s\" d=\"M0 %d",
        WIDTH, HEIGHT, label, style, HEIGHT);
    for (int i = 0; i < timeline->periods; i++)
        fprintf(out, "V%.1fH%.1f", HEIGHT * (1 - MIN(shares[i], 1)),
                WIDTH * (i + 1) * timeline->period_seconds / chart->seconds);
    fprintf(out, "V%dZ\"/></svg>\n<div class=\"axis\"><span>0</span><span>%s</span></div>", HEIGHT,
            duration_text(chart->seconds).text);
}

static void print_busy(FILE *out, const struct chart *chart)
{
    const clsched_timeline *timeline = chart->timeline;
    double seconds = 0;
    for (int i = 0; i < timeline->periods; i++)
        seconds += timeline->busy[i] * timeline->period_seconds;
    fprintf(out, "<figcaption>Busy, from 0 to 100%%: %.0f%% over the run</figcaption>",
            100 * seconds / chart->seconds);
    print_area(out, chart, chart->style, "busy", timeline->busy);
}

static void print_memory(FILE *out, const struct chart *chart)
{
    if (!chart->budget) {
        fputs("<figcaption>It works in the host's memory.</figcaption>", out);
        return;
    }
    double shares[CLSCHED_MOST_PERIODS];
    for (int i = 0; i < chart->timeline->periods; i++)
        shares[i] = (double)chart->timeline->bytes[i] / (double)chart->budget;
    fprintf(out, "<figcaption>Memory, from 0 to the budget of %s: at most %s</figcaption>",
            size_text(chart->budget).text, size_text(chart->peak).text);
    print_area(out, chart, "memory", "memory", shares);
}

void chart_print(FILE *out, const struct chart *chart)
{
    fputs("<div class=\"pair\"><figure>", out);
    print_busy(out, chart);
    fputs("</figure>\n<figure>", out);
    print_memory(out, chart);
    fputs("</figure></div>\n", out);
}
