/* What every benchmark program shares: its arguments, its timing, and the lines that a script reads. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Prints the message, and ends the process with status 2. */
__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

/* Positive argument i, or else the usage line and the end of the process. */
long argument(int argc, char **argv, int i, const char *usage);

/* Zeroed memory, never NULL. */
__attribute__((returns_nonnull)) void *allocate(long count, unsigned long size);

/* One line of "NAME VALUE", for `measure` in common.sh. */
void report(const char *name, double value);
void report_text(const char *name, const char *text);

/* Does `count` units of work, and returns when all have ended. */
typedef void workload(void *state, long count);

/* Warms up on a tenth of the count, and returns the median time for one unit, in seconds. */
double seconds_each(workload *run, void *state, long count, int repeats);

enum { REPEATS = 3 };

/* Keeps the core busy until this time of clock_now. */
void spin_until(double deadline);

#ifdef __cplusplus
}
#endif
#endif
