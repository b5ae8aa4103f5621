/* SIGINT, SIGTERM and SIGHUP. Each ends the program with 128 + its number: at once, or after a tidy stop. */
#ifndef RUN_SIGNALS_H
#define RUN_SIGNALS_H

/* From now on a signal exits at once. */
void signals_install(void);

/* From now on the first signal is only noted, for signals_caught. A second exits within half a second. */
void signals_defer(void);

/* The number of the first signal, or 0. */
int signals_caught(void);

#endif
