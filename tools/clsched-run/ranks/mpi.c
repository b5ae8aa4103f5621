/* Ranks over MPI. Its blocking calls spin, and would take a core from the work, so every wait here polls and
 * sleeps. A second thread answers for the graph on rank 0, and on the others asks now and then for nothing:
 * not every launcher ends a job that has lost a rank. */
#include "ranks.h"

#include "base/clock.h"
#include "base/util.h"

#include <limits.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TAG_QUESTION, TAG_PULSE, TAGS };

static const double PULSE_SECONDS = 1, SILENCE_SECONDS = 60, TIDY_STOP_SECONDS = 3;

static struct {
    clsched_share share;
    pthread_mutex_t lock; /* around each call of MPI */
    pthread_t thread;
    MPI_Comm host;
    clsched_graph *graph;
    pthread_mutex_t serving; /* while the graph is in use */
    atomic_bool ends;
} self = {.lock = PTHREAD_MUTEX_INITIALIZER, .serving = PTHREAD_MUTEX_INITIALIZER};

/* MPI's default handler ends the job on any error. */
#define CALL(call) (pthread_mutex_lock(&self.lock), (call), pthread_mutex_unlock(&self.lock))

/* Sleeps for a tenth of the wait so far, within bounds, and adds that. A suspended job adds nothing. */
static void nap(double *waited)
{
    double seconds = MIN(MAX(*waited / 10, 20e-6), 2e-3);
    clock_sleep(seconds);
    *waited += seconds;
}

static bool await_for(MPI_Request *request, double seconds)
{
    int done = 0;
    for (double waited = 0; CALL(MPI_Test(request, &done, MPI_STATUS_IGNORE)), !done && waited < seconds;)
        nap(&waited);
    return done;
}

static void await(MPI_Request *request)
{
    await_for(request, INT_MAX);
}

static _Noreturn void give_up(const char *why, int rank)
{
    fprintf(stderr, "rank %d %s; stopping. Give the same command with --resume to do the rest\n", rank, why);
    kill(getpid(), SIGTERM);
    for (double waited = 0; waited < TIDY_STOP_SECONDS;)
        nap(&waited);
    CALL(MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE));
    _exit(EXIT_FAILURE);
}

static void *allocate(size_t size)
{
    void *memory = calloc(MAX(size, 1), 1);
    if (!memory)
        give_up("is out of memory", self.share.index);
    return memory;
}

static void exchange(int tag, const void *request, size_t size, clsched_answer *answer)
{
    MPI_Request sent, received;
    if (size > INT_MAX)
        give_up("has over 2 GiB of rows for one item", self.share.index);
    CALL(MPI_Irecv(answer, sizeof *answer, MPI_BYTE, 0, tag, MPI_COMM_WORLD, &received));
    CALL(MPI_Isend(request, (int)size, MPI_BYTE, 0, tag, MPI_COMM_WORLD, &sent));
    if (!await_for(&received, SILENCE_SECONDS))
        give_up("has not answered for a minute", 0);
    await(&sent);
}

static bool ask(const void *request, size_t size, clsched_answer *answer, void *user)
{
    (void)user;
    exchange(TAG_QUESTION, request, size, answer);
    return true;
}

static void *pulse(void *unused)
{
    while (!self.ends) {
        exchange(TAG_PULSE, NULL, 0, &(clsched_answer){0});
        for (double waited = 0; waited < PULSE_SECONDS && !self.ends; waited += 0.01)
            clock_sleep(0.01);
    }
    return unused;
}

/* Rank 0's side of another rank, which has at most one question of each tag under way. */
struct line {
    double silence;
    clsched_answer answers[TAGS];
    MPI_Request sent[TAGS];
};

static void answer_one(struct line *line, const MPI_Status *status)
{
    int size, rank = status->MPI_SOURCE, tag = status->MPI_TAG;
    MPI_Request received;
    CALL(MPI_Get_count(status, MPI_BYTE, &size));
    void *request = allocate((size_t)size);
    CALL(MPI_Irecv(request, size, MPI_BYTE, rank, tag, MPI_COMM_WORLD, &received));
    if (!await_for(&received, SILENCE_SECONDS))
        give_up("has not been heard for a minute", rank);
    await(&line->sent[tag]);
    pthread_mutex_lock(&self.serving);
    if (tag == TAG_QUESTION)
        clsched_graph_answer(self.graph, request, (size_t)size, &line->answers[tag]);
    pthread_mutex_unlock(&self.serving);
    CALL(MPI_Isend(&line->answers[tag], sizeof(clsched_answer), MPI_BYTE, rank, tag, MPI_COMM_WORLD,
                   &line->sent[tag]));
    line->silence = 0;
    free(request);
}

static void *answer_all(void *unused)
{
    int count = self.share.count;
    struct line *lines = allocate((size_t)count * sizeof *lines);
    for (int i = 0; i < count * TAGS; i++)
        lines[i / TAGS].sent[i % TAGS] = MPI_REQUEST_NULL;
    for (double idle = 0, checked = clock_now(); !self.ends;) {
        int arrived = 0;
        MPI_Status status;
        /* A probe may only fetch the message that the next one finds. */
        for (int tries = 0; tries < 2 && !arrived; tries++)
            CALL(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status));
        if (arrived) {
            idle = 0;
            answer_one(&lines[status.MPI_SOURCE], &status);
        } else {
            nap(&idle);
        }
        if (clock_now() < checked + PULSE_SECONDS)
            continue;
        checked = clock_now();
        for (int rank = 1; rank < count; rank++)
            if ((lines[rank].silence += PULSE_SECONDS) > SILENCE_SECONDS)
                give_up("has not been heard for a minute", rank);
    }
    for (int i = 0; i < count * TAGS; i++)
        await(&lines[i / TAGS].sent[i % TAGS]);
    free(lines);
    return unused;
}

static void serve(clsched_graph *graph)
{
    pthread_mutex_lock(&self.serving);
    self.graph = graph;
    pthread_mutex_unlock(&self.serving);
}

static int most(int value)
{
    MPI_Request request;
    CALL(MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request));
    await(&request);
    return value;
}

static byte_list gather(const void *bytes, size_t size)
{
    size_t count = (size_t)self.share.count, all = 0;
    int own = (int)size, *sizes = allocate(2 * count * sizeof *sizes), *offsets = sizes + count;
    MPI_Request request;
    CALL(MPI_Igather(&own, 1, MPI_INT, sizes, 1, MPI_INT, 0, MPI_COMM_WORLD, &request));
    await(&request);
    for (size_t rank = 0; rank < count; rank++) {
        offsets[rank] = (int)all;
        all += (size_t)sizes[rank];
    }
    byte_list list = {allocate(all), all, all};
    CALL(MPI_Igatherv(bytes, own, MPI_BYTE, list.at, sizes, offsets, MPI_BYTE, 0, MPI_COMM_WORLD, &request));
    await(&request);
    free(sizes);
    return list;
}

static byte_list gather_on_host(const void *bytes, size_t size, clsched_share *place)
{
    MPI_Request request;
    CALL(MPI_Comm_rank(self.host, &place->index));
    CALL(MPI_Comm_size(self.host, &place->count));
    size_t all = size * (size_t)place->count;
    byte_list list = {allocate(all), all, all};
    CALL(MPI_Iallgather(bytes, (int)size, MPI_BYTE, list.at, (int)size, MPI_BYTE, self.host, &request));
    await(&request);
    return list;
}

static void stop_thread(void)
{
    self.ends = true;
    pthread_join(self.thread, NULL);
}

/* Rank 0 answers until no pulse can be on its way. */
static void end(void)
{
    if (self.share.index)
        stop_thread();
    most(0);
    if (!self.share.index)
        stop_thread();
    MPI_Comm_free(&self.host);
    MPI_Finalize();
}

struct error *ranks_join_by_mpi(struct ranks *ranks)
{
#ifdef OPEN_MPI
    /* It would abort, with advice to build it anew. */
    if (!getenv("PMIX_RANK") && !getenv("PMI_RANK"))
        return error_new(CLSCHED_INVALID,
                         "started as %d ranks that cannot find each other; use srun --mpi=pmix, or mpirun",
                         ranks->share.count);
#endif
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &self.share.index);
    MPI_Comm_size(MPI_COMM_WORLD, &self.share.count);
    if (level < MPI_THREAD_SERIALIZED || self.share.count != ranks->share.count) {
        MPI_Finalize();
        return level < MPI_THREAD_SERIALIZED
                   ? error_new(CLSCHED_INVALID, "this MPI library cannot be called from two threads in turn")
                   : error_new(CLSCHED_INVALID,
                               "started as %d ranks, but MPI joined only %d; use the mpirun of the MPI "
                               "that --version names, or srun --mpi=pmix",
                               ranks->share.count, self.share.count);
    }
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, self.share.index, MPI_INFO_NULL, &self.host);
    if (pthread_create(&self.thread, NULL, self.share.index ? pulse : answer_all, NULL) != 0)
        give_up("cannot start a thread", self.share.index);
    *ranks = (struct ranks){self.share, most, gather, gather_on_host, serve, ask, end};
    return NULL;
}

void ranks_print_mpi_version(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(version, &(int){0});
    printf("ranks: %.*s\n", (int)strcspn(version, ",\n"), version);
}
