#include "ops/stage/process.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_END, WRITE_END };
enum { TAIL_BYTES = 2000, PIPE_BYTES = 1 << 20 };

/* Seconds between looks at the child. An exit closes its standard error, and the pauses then start short. */
static const double SHORTEST_PAUSE = 1e-4, LONGEST_PAUSE = 0.05;

struct process {
    const struct process_request *request;
    pid_t id;

    /* Both ends of `input` stay open here, so that writing to a child that has gone raises no SIGPIPE. */
    int input[2], errors[2];
    struct iovec unsent[2];

    char tail[2 * TAIL_BYTES]; /* of its standard error */
    size_t tail_size;
};

static void close_end(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static struct error *open_pipes(struct process *process)
{
    if (pipe2(process->input, O_CLOEXEC) != 0 || pipe2(process->errors, O_CLOEXEC) != 0 ||
        fcntl(process->input[WRITE_END], F_SETFL, O_NONBLOCK) != 0 ||
        fcntl(process->errors[READ_END], F_SETFL, O_NONBLOCK) != 0)
        return error_from_errno("cannot make a pipe");
    /* A refusal only costs speed. */
    fcntl(process->input[WRITE_END], F_SETPIPE_SZ, PIPE_BYTES);
    return NULL;
}

static struct error *spawn(struct process *process)
{
    char *const *argv = process->request->argv;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    /* Workers block every signal, and the application may ignore some. A child would inherit both. */
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&files);
    const int streams[] = {process->input[READ_END], process->request->output, process->errors[WRITE_END]};
    int status = 0;
    for (int fd = 0; fd < (int)COUNT_OF(streams) && !status; fd++)
        status = posix_spawn_file_actions_adddup2(&files, streams[fd], fd);
    if (!status)
        status = posix_spawn_file_actions_addclosefrom_np(&files, COUNT_OF(streams));
    if (!status)
        status = posix_spawnp(&process->id, argv[0], &files, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    close_end(&process->errors[WRITE_END]);
    errno = status;
    return status ? error_from_errno("cannot start %s", argv[0]) : NULL;
}

static void feed(struct process *process)
{
    struct iovec *part = &process->unsent[process->unsent[0].iov_len == 0];
    ssize_t count = part->iov_len ? write(process->input[WRITE_END], part->iov_base, part->iov_len) : 0;
    if (count > 0)
        *part = (struct iovec){(char *)part->iov_base + count, part->iov_len - (size_t)count};
    if (!process->unsent[0].iov_len && !process->unsent[1].iov_len)
        close_end(&process->input[WRITE_END]);
}

/* False if there was nothing to read. */
static bool listen_to(struct process *process)
{
    ssize_t count = read(process->errors[READ_END], process->tail + process->tail_size, TAIL_BYTES);
    if (count == 0)
        close_end(&process->errors[READ_END]);
    if (count <= 0)
        return false;
    size_t size = process->tail_size + (size_t)count;
    process->tail_size = MIN(size, TAIL_BYTES);
    memmove(process->tail, process->tail + size - process->tail_size, process->tail_size);
    return true;
}

/* The child is left a zombie, which keeps the number of its group from being used again. */
static bool has_exited(const struct process *process)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)process->id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static struct error *check_output(const struct process_request *request)
{
    struct stat status;
    if (fstat(request->output, &status) != 0 || (size_t)status.st_size <= request->output_limit)
        return NULL;
    return error_new(CLSCHED_NO_MEMORY, "%s wrote more than the host's budget of %s", request->argv[0],
                     size_text(request->output_limit).text);
}

/* Returns when the child has exited, or else says why it must be killed. */
static struct error *attend(struct process *process)
{
    const struct process_request *request = process->request;
    double start = clock_now(), pause = SHORTEST_PAUSE;
    while (!has_exited(process)) {
        if (clsched_call_cancelled(request->task))
            return error_new(CLSCHED_CANCELLED, "%s was cancelled", request->argv[0]);
        if (request->timeout > 0 && clock_now() - start >= request->timeout)
            return error_new(CLSCHED_FAILED, "%s timed out after %g s, and was killed", request->argv[0],
                             request->timeout);
        struct error *error = check_output(request);
        if (error)
            return error;
        struct pollfd ends[] = {{process->input[WRITE_END], POLLOUT}, {process->errors[READ_END], POLLIN}};
        struct timespec wait = clock_timespec(ends[1].fd < 0 ? pause : LONGEST_PAUSE);
        if (ppoll(ends, COUNT_OF(ends), &wait, NULL) == 0 && ends[1].fd < 0)
            pause = MIN(2 * pause, LONGEST_PAUSE);
        if (ends[0].revents)
            feed(process);
        if (ends[1].revents)
            listen_to(process);
    }
    return check_output(request);
}

static struct error *reap(const struct process *process)
{
    const char *name = process->request->argv[0];
    int status = 0;
    if (!has_exited(process))
        kill(process->id, SIGKILL); /* it may have left its group */
    kill(-process->id, SIGKILL);
    if (TEMP_FAILURE_RETRY(waitpid(process->id, &status, 0)) < 0)
        return error_from_errno("cannot learn how %s ended", name);
    if (WIFSIGNALED(status))
        return error_new(CLSCHED_FAILED, "%s was killed by signal %d (%s)", name, WTERMSIG(status),
                         strsignal(WTERMSIG(status)));
    return status ? error_new(CLSCHED_FAILED, "%s exited with status %d", name, WEXITSTATUS(status)) : NULL;
}

/* Consumes the error. */
static struct error *quote_tail(struct process *process, struct error *error)
{
    /* Bounded, since a process that escaped the group may write for ever. */
    for (int i = 0; i < PIPE_BYTES / TAIL_BYTES && listen_to(process); i++)
        continue;
    size_t size = process->tail_size;
    for (char *zero; (zero = memchr(process->tail, '\0', size));)
        *zero = ' ';
    while (size && strchr(" \r\n", process->tail[size - 1]))
        size--;
    if (!size)
        return error;
    struct error *longer =
        error_new(error->status, "%s:%c%.*s", error->message, memchr(process->tail, '\n', size) ? '\n' : ' ',
                  (int)size, process->tail);
    error_release(error);
    return longer;
}

struct error *process_run(const struct process_request *request)
{
    struct process process = {request, .input = {-1, -1}, .errors = {-1, -1},
                              .unsent = {request->input[0], request->input[1]}};
    struct error *error = open_pipes(&process);
    if (!error)
        error = spawn(&process);
    if (!error) {
        error = attend(&process);
        error_keep_first(&error, reap(&process));
        if (error)
            error = quote_tail(&process, error);
    }
    for (int end = READ_END; end <= WRITE_END; end++) {
        close_end(&process.input[end]);
        close_end(&process.errors[end]);
    }
    return error;
}
