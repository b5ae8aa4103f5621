/* The report's pictures. They are made after the run, from the files, so that they cost it nothing. */
#ifndef RUN_REPORT_PICTURES_H
#define RUN_REPORT_PICTURES_H

#include <clsched/graph.h>
#include <stdio.h>

void pictures_print(FILE *out, clsched_graph *graph, clsched *s);

#endif
