/* Runs the built clsched-run. */
#ifndef TESTS_CLSCHED_RUN_COMMAND_H
#define TESTS_CLSCHED_RUN_COMMAND_H

#include "base/util.h"
#include "support/support.h"

#include <sys/types.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What the last command printed. */
extern const char *standard_output, *standard_error;

/* Standard error goes to `error_fd`, or is captured if that is -1. */
pid_t command_start(const char *const *arguments, int error_fd);

/* The exit status. The test fails if the command was killed. */
int command_wait(pid_t child);

/* Runs the command, and checks its exit status and that standard error has `part`. */
void command_expect(int status, const char *part, const char *const *arguments);
#define expect(status, part, ...) command_expect(status, part, WORDS(__VA_ARGS__))

/* Writes a 4x6x8 uint16 .npy file with one value everywhere. */
void write_stack(const char *path, int value);

/* Everything in the folder, hidden files too, sorted and each followed by a space. */
const char *folder_contents(const char *folder);

int occurrences(const char *text, const char *part);

#endif
