/* Prints a line for each case, size and way: its fields are described in tools/bench/everything. */
#include "everything.h"

#include "array/identity.h"
#include "base/clock.h"
#include "base/file.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In elements. */
static const double SMALL = 3e4, LARGE = 4e7, LARGE_BESIDE_GPU = 1.2e8, LARGE_ON_GPU = 4e8;

/* Each side takes its best of several runs, fewer if they are long. */
static const double ENOUGH_SECONDS = 0.5;
enum { LEAST_RUNS = 2, MOST_RUNS = 20, MOST_PROCESSES = 3 };

struct trial {
    const struct bench_case *of;
    const struct limits *limits;
    struct inputs inputs;
    clsched_setting settings[COUNT_OF(((struct bench_case *)0)->settings) + 1];
    char shape[64];
    const char *path; /* that it reads or writes, or NULL */
    size_t result_bytes;
    double mean; /* of the result, or NaN */
};

static void fill_settings(struct trial *self)
{
    const size_t *shape = self->inputs.layout.shape;
    snprintf(self->shape, sizeof self->shape, "%zu,%zu,%zu", shape[0], shape[1], shape[2]);
    for (size_t i = 0; i < COUNT_OF(self->of->settings); i++) {
        self->settings[i] = self->of->settings[i];
        if (self->settings[i].name && strcmp(self->settings[i].text, "SHAPE") == 0)
            self->settings[i].text = self->shape;
    }
    self->path =
        self->settings->name && strcmp(self->settings->name, "path") == 0 ? self->settings->text : NULL;
}

static bool is_sink(const struct trial *self)
{
    return (self->path && self->of->kind != READS) || strcmp(self->of->name, "info") == 0;
}

static clsched_array *call_once(struct trial *self)
{
    const struct inputs *inputs = &self->inputs;
    clsched_array *result =
        self->of->call
            ? self->of->call(inputs)
            : clsched_op(inputs->s,
                         CLSCHED_OP(self->of->op, {self->of->has_no_input ? NULL : inputs->a, inputs->b},
                                    self->settings));
    if (result)
        clsched_array_keep(result);
    if (clsched_ops_wait(inputs->s))
        die("%s: %s", self->of->name, clsched_error(inputs->s));
    return result;
}

/* A collective starts each time from an array that only the host has. */
static void reset(struct trial *self)
{
    if (self->path && is_sink(self))
        run_timed("rm -rf out.* .clsched");
    if (self->of->kind != COLLECTS)
        return;
    clsched_array_release(self->inputs.a);
    self->inputs.a = clsched_array_new(self->inputs.s, &self->inputs.layout, self->inputs.values);
    ours_wait(self->inputs.s);
}

static double time_in_c(struct trial *self)
{
    double least = INFINITY, spent = 0;
    for (int run = 0; run <= LEAST_RUNS || (run <= MOST_RUNS && spent < ENOUGH_SECONDS); run++) {
        reset(self);
        double start = clock_now();
        clsched_array *result = call_once(self);
        double seconds = clock_now() - start;
        clsched_statistics levels = {.mean = NAN};
        if (run == 0 && result)
            clsched_measure(result, &levels);
        self->mean = run ? self->mean : levels.mean;
        self->result_bytes = bytes_of(result);
        clsched_array_release(result);
        least = MIN(least, seconds);
        spent += run ? seconds : 0;
    }
    return least;
}

/* The inputs come from their files, and a result goes into `stats`. */
static void write_graph(const struct trial *self)
{
    FILE *out = fopen("graph.yaml", "w");
    if (!out)
        die("cannot write graph.yaml");
    const struct bench_case *of = self->of;
    fputs("clsched: 1\ntasks:\n", out);
    fputs(of->has_no_input ? "" : "- {id: a, op: read, path: a.npy}\n", out);
    fputs(of->second ? "- {id: b, op: read, path: b.npy}\n" : "", out);
    fprintf(out, "- op: %s\n%s", of->op, is_sink(self) ? "" : "  id: result\n");
    bool has_args = false;
    for (const clsched_setting *setting = self->settings; setting->name; setting++) {
        has_args |= strcmp(setting->name, "args") == 0;
        fprintf(out, strcmp(setting->name, "argv") == 0 ? "  %s: [%s]\n" : "  %s: %s\n", setting->name,
                setting->text);
    }
    fputs(has_args || of->has_no_input ? "" : of->second ? "  in: [a, b]\n" : "  in: a\n", out);
    fputs(is_sink(self) ? ""
                        : "- {id: levels, op: stats, in: result}\n- {op: csv, in: levels, path: out.csv}\n",
          out);
    fclose(out);
}

static double time_as_graph(const struct trial *self)
{
    write_graph(self);
    double least = INFINITY, spent = 0;
    for (int run = 0; run < LEAST_RUNS || (run < MOST_PROCESSES && spent < ENOUGH_SECONDS); run++) {
        run_timed("rm -rf out.* .clsched");
        double seconds = run_timed("clsched-run graph.yaml >log.txt 2>&1 || { cat log.txt >&2; false; }");
        least = MIN(least, seconds);
        spent += seconds;
    }
    return least;
}

static double codec_seconds(const struct trial *self)
{
    char *text = NULL;
    size_t size;
    run_timed("bench-codec %s %s %d >codec.txt", self->of->codec, self->path, self->limits->cores);
    if (file_load("codec.txt", KIB, &text, &size))
        die("cannot read codec.txt");
    const char *word = self->of->kind == WRITES ? "write " : "read ";
    double seconds = strtod(strstr(text, word) + strlen(word), NULL);
    free(text);
    return seconds;
}

static struct demand demand_in_c(const struct trial *self)
{
    const struct bench_case *of = self->of;
    double in = of->has_no_input ? 0 : (double)self->inputs.bytes;
    double moved = in + (double)self->result_bytes + of->traffic * (double)self->inputs.count;
    uint64_t stored = 0;
    if (self->path)
        identity_with_tree(IDENTITY_START, self->path, &stored);
    struct demand demand = {.codec_seconds = of->codec ? codec_seconds(self) : 0};
    demand.device = of->kind == ON_DEVICE ? moved : 0;
    demand.memory = of->kind == ON_HOST ? moved : 0;
    demand.pipe = of->kind == PIPES ? in : 0;
    demand.read = of->kind == READS ? (double)stored : 0;
    if (self->path && of->kind == WRITES)
        *(strstr(self->path, ".zarr") ? &demand.write_files : &demand.write) = (double)stored;
    /* The second device is always a CPU. */
    if (of->kind == COLLECTS) {
        demand.bus = in * (self->limits->gpu ? MIN(of->traffic, 1) : of->traffic);
        demand.memory = self->limits->gpu ? 2 * in * (of->traffic - 1) : 0;
    }
    return demand;
}

static struct demand demand_as_graph(const struct trial *self, struct demand demand)
{
    double in = self->of->has_no_input ? 0 : (double)self->inputs.bytes;
    demand.read += in;
    demand.bus = self->limits->gpu && self->of->kind == ON_DEVICE ? in : 0;
    *(self->of->kind == ON_DEVICE ? &demand.device : &demand.memory) += (double)self->result_bytes;
    return demand;
}

static void print_row(const struct trial *self, const char *size, const char *way, double seconds,
                      struct limit limit, double peer)
{
    printf("%s\t%s\t%s\t%s\t%g\t%g\t%s\t%g\n", self->of->name, size, way, self->inputs.text, seconds,
           limit.seconds, limit.name, peer);
    fflush(stdout);
}

/* A file that the peer cannot write here is written by us, if we can. */
static bool make_file(const struct trial *self)
{
    if (peer_make(self->path))
        return true;
    if (!strstr(self->path, ".tif") && !strstr(self->path, ".zarr"))
        return false;
    clsched_write(
        self->inputs.a, self->path,
        CLSCHED_SET({"compression", self->of->codec ? self->of->codec : "none"}, {"overwrite", "true"}));
    ours_wait(self->inputs.s);
    return true;
}

static void compare(struct trial *self, const char *size)
{
    const struct bench_case *of = self->of;
    double in_c = time_in_c(self);
    struct demand demand = demand_in_c(self);
    double as_graph = of->op ? time_as_graph(self) : NAN;
    struct peer_times peer = peer_time(of->name, self->path, of->codec);
    if (fabs(peer.mean - self->mean) > 1e-3 * fabs(peer.mean))
        die("%s on %s: the mean is %g, but the peer's %g", of->name, self->inputs.text, self->mean,
            peer.mean);
    print_row(self, size, "C", in_c, limit_of(self->limits, &demand, false), peer.resident);
    demand = demand_as_graph(self, demand);
    if (of->op)
        print_row(self, size, "graph", as_graph, limit_of(self->limits, &demand, true), peer.process);
}

static void try_case(const struct bench_case *of, const struct limits *limits, uint64_t seed, bool is_large)
{
    clsched *s = of->kind == COLLECTS ? clsched_open(CLSCHED_OPTIONS(.devices = "0,1", .isolate = true))
                                      : ours_open(0);
    double large = !limits->gpu ? LARGE : of->kind == ON_DEVICE ? LARGE_ON_GPU : LARGE_BESIDE_GPU;
    large *= of->size ? of->size : 1;
    seed = identity_with_number(identity_with_text(seed, of->name), is_large);
    struct trial self = {of, limits,
                         inputs_draw(s, seed, is_large ? large : SMALL, of->second, of->only_float32)};
    fill_settings(&self);
    if (of->kind != READS || make_file(&self))
        compare(&self, is_large ? "large" : "small");
    else if (is_large)
        fprintf(stderr, "%s is left out: nothing here can write such a file\n", of->name);
    run_timed("rm -rf out.* .clsched %s", self.path ? self.path : "");
    inputs_free(&self.inputs);
    clsched_close(s);
}

int main(int argc, char **argv)
{
    const char *usage = "SEED PATTERN SIZES PEER";
    uint64_t seed = (uint64_t)argument(argc, argv, 1, usage);
    if (argc != 5)
        die("usage: bench-everything %s", usage);
    struct limits limits = limits_measure();
    printf("limits, in GB/s: copy %.0f, memory %.1f, bus %.1f, reading %.1f, writing %.1f (many files %.1f), "
           "pipe %.1f; launch %.0f us; start-up %.0f ms\n",
           limits.device / 1e9, limits.memory / 1e9, limits.bus / 1e9, limits.read / 1e9, limits.write / 1e9,
           limits.write_files / 1e9, limits.pipe / 1e9, 1e6 * limits.launch, 1e3 * limits.start_up);
    cases_write_code();
    peer_start(argv[4]);
    for (const struct bench_case *const *list =
             (const struct bench_case *const[]){OP_CASES, CALL_CASES, NULL};
         *list; list++) {
        for (const struct bench_case *of = *list; of->name; of++) {
            if (fnmatch(argv[2], of->name, FNM_EXTMATCH) != 0 ||
                (of->kind == COLLECTS && clsched_list_devices(NULL, 0) < 2))
                continue;
            if (strstr(argv[3], "small"))
                try_case(of, &limits, seed, false);
            if (strstr(argv[3], "large") && of->size >= 0)
                try_case(of, &limits, seed, true);
        }
    }
    return 0;
}
