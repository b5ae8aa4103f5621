#include "everything.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static FILE *to_peer, *from_peer;

double run_timed(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *line = error_from_list(0, format, arguments);
    va_end(arguments);
    double start = clock_now();
    /* NOLINTNEXTLINE(cert-env33-c): the lines are this program's own */
    if (system(line->message) != 0)
        die("failed: %s", line->message);
    error_release(line);
    return clock_now() - start;
}

/* It reads a question from each line, and answers through the named pipe. */
void peer_start(const char *command)
{
    /* NOLINTNEXTLINE(cert-env33-c) */
    if (mkfifo("answers", 0600) != 0 || !(to_peer = popen(command, "we")) ||
        !(from_peer = fopen("answers", "re")))
        die("cannot start %s", command);
}

static struct peer_times ask(const char *name, const char *path, const char *codec)
{
    char line[256], *next = line;
    fprintf(to_peer, "%s,%s,%s\n", name, path ? path : "", codec ? codec : "");
    if (fflush(to_peer) != 0 || !fgets(line, sizeof line, from_peer))
        die("the peer failed at %s", name);
    double resident = strtod(next, &next), process = strtod(next, &next);
    return (struct peer_times){resident, process, strtod(next, NULL)};
}

bool peer_make(const char *path)
{
    return !isnan(ask("make", path, NULL).resident);
}

struct peer_times peer_time(const char *name, const char *path, const char *codec)
{
    return ask(name, path, codec);
}
