/* A row of the report: how busy something was over time, beside its memory. */
#ifndef RUN_REPORT_CHART_H
#define RUN_REPORT_CHART_H

#include <clsched/clsched.h>
#include <stdio.h>

struct chart {
    const clsched_timeline *timeline;
    const char *style;   /* a class of page.css */
    double seconds;      /* across the page, so that all rows have one scale */
    size_t budget, peak; /* a budget of 0 stands for a device that works in host memory */
};

void chart_print(FILE *out, const struct chart *chart);

#endif
