#include "signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

/* The handler may run on any thread. */
static atomic_int caught;
static atomic_bool deferring;

static void handle(int number)
{
    if (!deferring || atomic_exchange(&caught, number))
        _exit(128 + number);
}

void signals_install(void)
{
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void signals_defer(void)
{
    deferring = true;
    /* A closed log or a limit on file size becomes a failed write, and not the end of the run. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int signals_caught(void)
{
    return caught;
}
