#include "arguments.h"

#include "base/suggest.h"
#include "base/text.h"
#include "base/util.h"
#include "escape.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_WORKERS = 1024, FIRST_CODE = 256 };

enum flag_type { FLAG_SWITCH, FLAG_TEXT, FLAG_WORKERS, FLAG_SIZE, FLAG_SHARE };

static const struct flag {
    const char *name, *value_name;
    enum flag_type type;
    size_t offset;
    const char *help;
} FLAGS[] = {
#define AT(field) offsetof(struct arguments, field)
    {"check", NULL, FLAG_SWITCH, AT(check), "check the graph, its items, outputs and kernels; run nothing"},
    {"dry-run", NULL, FLAG_SWITCH, AT(dry_run), "also open each header; show shapes, memory and disk space"},
    {"dot", NULL, FLAG_SWITCH, AT(dot), "print the graph for Graphviz"},
    {"show", NULL, FLAG_SWITCH, AT(show), "print the graph, to start your own from"},
    {"resume", NULL, FLAG_SWITCH, AT(resume), "skip what an earlier run has done, and do the rest"},
    {"overwrite", NULL, FLAG_SWITCH, AT(overwrite), "replace outputs that exist"},
    {"fail-fast", NULL, FLAG_SWITCH, AT(fail_fast), "stop at the first failed item"},
    {"shard", "I/N", FLAG_SHARE, AT(shard), "do share I, counted from 0, of N"},
    {"report", "FILE", FLAG_TEXT, AT(report), "write a page with charts, failures and pictures"},
    {"summary", "FILE", FLAG_TEXT, AT(summary), "write the totals as JSON"},
    {"trace", "FILE", FLAG_TEXT, AT(handle.trace), "write a timeline of the run, for Perfetto"},
    {"devices", "SEL", FLAG_TEXT, AT(handle.devices), "auto, gpu, cpu, all, or indices such as 0,2"},
    {"isolate", NULL, FLAG_SWITCH, AT(handle.isolate), "one OpenCL context for each device"},
    {"workers", "N", FLAG_WORKERS, AT(handle.workers), "host threads"},
    {"host-memory", "SIZE", FLAG_SIZE, AT(handle.host_memory), "the budget on the host, such as 512M or 8G"},
    {"device-memory", "SIZE", FLAG_SIZE, AT(handle.device_memory), "the budget on each device"},
    {"spill-dir", "DIR", FLAG_TEXT, AT(handle.spill_dir), "where data goes that exceeds the budgets"},
    {"list-devices", NULL, FLAG_SWITCH, AT(list_devices), "list the OpenCL devices"},
    {"list-ops", NULL, FLAG_SWITCH, AT(list_ops), "list the ops and their parameters"},
    {"help", NULL, FLAG_SWITCH, AT(help), "print this; after GRAPH, print its parameters"},
    {"version", NULL, FLAG_SWITCH, AT(version), "print the version"},
#undef AT
};

void arguments_print_options(void)
{
    for (const struct flag *flag = FLAGS; flag < FLAGS + COUNT_OF(FLAGS); flag++)
        printf("  --%s %-*s%s\n", flag->name, 25 - (int)strlen(flag->name),
               flag->value_name ? flag->value_name : "", flag->help);
}

/* The journal has which files --overwrite allowed to be replaced. */
void arguments_print_resume(FILE *out, const struct arguments *arguments)
{
    print_for_shell(out, arguments->all[0]);
    fputs(" --resume", out);
    for (char **word = arguments->all + 1; *word; word++) {
        if (strcmp(*word, "--resume") == 0 || strcmp(*word, "--overwrite") == 0)
            continue;
        fputc(' ', out);
        print_for_shell(out, *word);
    }
    fputc('\n', out);
}

static struct error *read_workers(const char *text, int *workers)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > MOST_WORKERS)
        return error_new(CLSCHED_INVALID, "'%s' is not a number from 1 to %d", text, MOST_WORKERS);
    *workers = (int)count;
    return NULL;
}

static struct error *read_budget(const char *text, size_t *bytes)
{
    struct error *error = size_parse(text, bytes);
    return error || *bytes ? error : error_new(CLSCHED_INVALID, "a budget must be more than 0");
}

static struct error *read_share(const char *text, clsched_share *share)
{
    enum { MOST_SHARDS = 1000000 };
    char *slash, *end = NULL;
    long index = strtol(text, &slash, 10), count = *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
    if (slash == text || count < 1 || count > MOST_SHARDS || *end || index < 0)
        return error_new(CLSCHED_INVALID, "'%s' is not I/N, such as 0/4, with N from 1 to %d", text,
                         MOST_SHARDS);
    if (index >= count)
        return error_new(CLSCHED_INVALID,
                         "shards are counted from 0, so those of %ld are 0 to %ld (in Slurm, --array=0-%ld)",
                         count, count - 1, count - 1);
    *share = (clsched_share){(int)index, (int)count};
    return NULL;
}

static struct error *take_flag(struct arguments *arguments, const struct flag *flag, const char *text)
{
    void *field = (char *)arguments + flag->offset;
    if (flag->type == FLAG_SWITCH) {
        *(bool *)field = true;
        return NULL;
    }
    if (!text || !*text || strncmp(text, "--", 2) == 0)
        return error_new(CLSCHED_INVALID, "--%s needs a value: --%s %s", flag->name, flag->name,
                         flag->value_name);
    if (flag->type == FLAG_TEXT) {
        *(const char **)field = text;
        return NULL;
    }
    return error_wrap(flag->type == FLAG_SIZE    ? read_budget(text, field)
                      : flag->type == FLAG_SHARE ? read_share(text, field)
                                                 : read_workers(text, field),
                      "--%s", flag->name);
}

static struct error *unknown_flag(const char *given)
{
    const char *names[COUNT_OF(FLAGS)];
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        names[i] = FLAGS[i].name;
    char word[64];
    const char *start = given + strspn(given, "-");
    snprintf(word, sizeof word, "%.*s", (int)strcspn(start, "="), start);
    const char *nearest = suggest(word, names, COUNT_OF(FLAGS));
    if (nearest)
        return error_new(CLSCHED_INVALID, "unknown option '%s'; did you mean '--%s'?", given, nearest);
    return error_new(CLSCHED_INVALID,
                     "unknown option '%s'; see --help. A graph's parameters are given as NAME=VALUE", given);
}

static struct error *take_code(struct arguments *arguments, int code, const char *given)
{
    if (code == 'h') {
        arguments->help = true;
        return NULL;
    }
    if (code >= FIRST_CODE)
        return take_flag(arguments, &FLAGS[code - FIRST_CODE], optarg);
    if (optopt < FIRST_CODE)
        return unknown_flag(optopt ? (char[]){'-', (char)optopt, '\0'} : given);
    const struct flag *flag = &FLAGS[optopt - FIRST_CODE];
    return flag->value_name ? take_flag(arguments, flag, NULL)
                            : error_new(CLSCHED_INVALID, "--%s takes no value", flag->name);
}

struct error *arguments_parse(struct arguments *arguments, int argc, char **argv)
{
    *arguments = (struct arguments){argv};
    struct option options[COUNT_OF(FLAGS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        options[i] = (struct option){FLAGS[i].name, FLAGS[i].value_name ? required_argument : no_argument,
                                     NULL, FIRST_CODE + (int)i};
    opterr = 0;
    for (int code; (code = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        struct error *error = take_code(arguments, code, argv[optind - 1]);
        if (error)
            return error;
    }
    arguments->handle.profile = arguments->summary || arguments->report;
    if (optind < argc && strchr(argv[optind], '=') && access(argv[optind], F_OK) != 0)
        return error_new(CLSCHED_INVALID,
                         "name a graph file or a recipe before '%s'; --help lists the recipes", argv[optind]);
    if (optind < argc)
        arguments->graph = argv[optind++];
    arguments->settings = argv + optind;
    arguments->setting_count = argc - optind;
    for (; optind < argc; optind++)
        if (!strchr(argv[optind], '='))
            return error_new(CLSCHED_INVALID,
                             "expected NAME=VALUE, not '%s'; put quotes around a glob or a value with spaces",
                             argv[optind]);
    return NULL;
}

bool arguments_ask_for_a_run(const struct arguments *arguments)
{
    return !(arguments->check || arguments->dry_run || arguments->dot || arguments->show ||
             arguments->list_devices || arguments->list_ops || arguments->help || arguments->version);
}

/* Not every shell expands ~ after an equals sign, and none does inside quotes. */
static struct error *set_one(clsched_graph *graph, const char *name, const char *value)
{
    const char *home = getenv("HOME");
    bool at_home = home && value[0] == '~' && (value[1] == '/' || !value[1]);
    char *text = text_format("%s%s", at_home ? home : "", value + at_home);
    if (!text)
        return error_no_memory();
    clsched_graph_set(graph, name, text);
    free(text);
    return NULL;
}

/* A value in square brackets is a list, unless a file has that name. */
static struct error *set_value(clsched_graph *graph, const char *name, char *value)
{
    size_t length = strlen(value);
    if (value[0] != '[' || strchr(value, ']') != value + length - 1 || access(value, F_OK) == 0)
        return set_one(graph, name, value);
    value[length - 1] = '\0';
    struct error *error = NULL;
    for (char *rest = value + 1; rest && !error;) {
        char *element = strsep(&rest, ",");
        error = set_one(graph, name, element + strspn(element, " "));
    }
    return error;
}

/* It replaces an earlier one of its kind without being asked, but a slip must not cost an image or a table.
 */
static struct error *reserve(const struct arguments *arguments, clsched_graph *graph, const char *path)
{
    if (!path || clsched_graph_reserve(graph, path))
        return NULL;
    const char *extension = strrchr(path, '.');
    struct stat status;
    bool may_matter = !arguments->overwrite && lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                      !(extension && (strcmp(extension, ".json") == 0 || strcmp(extension, ".html") == 0));
    FILE *in = may_matter ? fopen(path, "re") : NULL;
    int first = in ? getc(in) : EOF;
    if (in)
        fclose(in);
    /* The check comes first, so that nobody is told to use --overwrite on an input. */
    return first == EOF || first == '{' || first == '<' || clsched_graph_check(graph)
               ? NULL
               : error_new(
                     CLSCHED_INVALID,
                     "%s exists, and is no summary, trace or report; choose another name, or use --overwrite",
                     path);
}

struct error *arguments_apply(const struct arguments *arguments, clsched_graph *graph)
{
    struct error *error = NULL;
    for (int i = 0; !error && i < arguments->setting_count; i++) {
        char *name = strdup(arguments->settings[i]), *value = name;
        strsep(&value, "=");
        error = value ? set_value(graph, name, value) : error_no_memory();
        free(name);
    }
    const char *documents[] = {arguments->summary, arguments->report, arguments->handle.trace};
    for (size_t i = 0; i < COUNT_OF(documents) && !error; i++)
        error = reserve(arguments, graph, documents[i]);
    return error;
}
