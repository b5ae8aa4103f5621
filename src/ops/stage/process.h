/* Runs a program to its end, from a host task. */
#ifndef OPS_STAGE_PROCESS_H
#define OPS_STAGE_PROCESS_H

#include "base/error.h"

#include <sys/uio.h>

struct process_request {
    char *const *argv;     /* the first is looked for on $PATH unless it has a slash */
    struct iovec input[2]; /* its standard input, which it need not read */
    int output;            /* a regular file that takes its standard output */
    size_t output_limit;   /* bytes */
    double timeout;        /* seconds, or 0 for none */
    clsched_call *task;    /* the program is killed if this is cancelled */
};

/* Fails unless the program exits with 0, and then quotes the end of its standard error. Nothing is left of
 * its process group afterwards. */
struct error *process_run(const struct process_request *request);

#endif
