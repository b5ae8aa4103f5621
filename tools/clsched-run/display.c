#include "display.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/util.h"
#include "devices.h"
#include "escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, PLAIN_LINE_SECONDS = 10 };

/* mpirun gives its ranks a pipe, and passes on at once what comes through it. */
static bool launcher_has_terminal(void)
{
    char *link = text_format("/proc/%d/fd/%d", (int)getppid(), STDERR_FILENO), target[16] = "";
    bool has = link && readlink(link, target, sizeof target - 1) > 0 &&
               strncmp(target, "/dev/pts/", strlen("/dev/pts/")) == 0;
    free(link);
    return has;
}

void display_init(struct display *display, double start, clsched_share rank)
{
    struct stat status;
    bool is_piped = fstat(STDERR_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
    bool terminal = isatty(STDERR_FILENO) || (rank.count > 1 && is_piped && launcher_has_terminal());
    const char *kind = getenv("TERM");
    *display = (struct display){.terminal = terminal && !(kind && strcmp(kind, "dumb") == 0),
                                .is_silent = rank.index > 0,
                                .start = start};
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
}

void display_free(struct display *display)
{
    VEC_EACH (failure, &display->failures) {
        free(failure->item);
        free(failure->text);
    }
    free(display->failures.at);
}

static void clear_bar(struct display *display)
{
    if (display->bar_shown)
        fputs("\r\033[K", stderr);
    display->bar_shown = false;
}

static void print_line(const char *item, const char *text, bool keep_newlines)
{
    if (item) {
        print_escaped(stderr, item, false);
        fputs(": ", stderr);
    }
    print_escaped(stderr, failure_cause(item, text), keep_newlines);
    fputc('\n', stderr);
}

/* A build log or a program's errors follow a colon and a line break. Other breaks are those of a name. */
static bool has_own_lines(const struct failure *failure)
{
    const char *end = strchr(failure->text, '\n');
    return end && end > failure->text && end[-1] == ':' && !(failure->item && strchr(failure->item, '\n'));
}

static void print_failure(const struct failure *failure, bool whole)
{
    bool keep_newlines = has_own_lines(failure);
    char *end = whole || !keep_newlines ? NULL : strchr(failure->text, '\n');
    if (end)
        *end = '\0';
    print_line(failure->item, failure->text, keep_newlines);
    if (end)
        *end = '\n';
}

static void display_failure(struct display *display, const clsched_message *message)
{
    /* A kernel that does not compile fails every item, and one copy of its log is enough. */
    size_t count = display->failures.count;
    bool repeated = count && strcmp(display->failures.at[count - 1].text, message->text) == 0;
    struct failure failure = {message->item ? strdup(message->item) : NULL, strdup(message->text)};
    if (failure.text && VEC_PUSH(&display->failures, failure)) {
        print_failure(&failure, !repeated);
        return;
    }
    print_line(message->item, message->text, false);
    free(failure.item);
    free(failure.text);
}

static void note_error(struct display *display, const char *text)
{
    if (!*display->first_error)
        snprintf(display->first_error, sizeof display->first_error, "%s", text);
}

void display_message(struct display *display, const clsched_message *message)
{
    if (message->kind == CLSCHED_MESSAGE_REFUSAL || message->kind == CLSCHED_MESSAGE_FAILURE)
        note_error(display, message->text);
    if (display->is_silent)
        return;
    if (message->kind == CLSCHED_MESSAGE_PLAN || message->kind == CLSCHED_MESSAGE_RESULT) {
        clear_bar(display);
        print_escaped(stdout, message->text, false);
        putchar('\n');
        return;
    }
    clear_bar(display);
    /* A dry run's lines come first, where both streams go to one place. */
    fflush(stdout);
    if (message->kind == CLSCHED_MESSAGE_FAILURE)
        display_failure(display, message);
    else
        print_line(NULL, message->text, false);
    if (message->excerpt)
        print_line(NULL, message->excerpt, true);
    if (message->log)
        print_line(NULL, message->log, true);
}

void display_error(struct display *display, struct error *error)
{
    if (!error)
        return;
    clear_bar(display);
    note_error(display, error->message);
    if (!display->is_silent)
        print_line(NULL, error->message, false);
    error_release(error);
}

/* Of the items that are this run's to do. */
static double share_done(const clsched_graph_totals *totals)
{
    double ended = (double)(totals->done + totals->failed) + totals->partial;
    return MIN(ended / (double)MAX(totals->items - totals->resumed, 1), 1);
}

static void print_progress(FILE *out, const clsched_graph_totals *totals, double elapsed)
{
    uint64_t ended = totals->done + totals->failed;
    double share = share_done(totals), rate = (double)ended / elapsed;
    fprintf(out, "%" PRIu64 "/%" PRIu64, ended, totals->items - totals->resumed);
    if (totals->failed)
        fprintf(out, ", %" PRIu64 " failed", totals->failed);
    if (!ended)
        fprintf(out, ", %s so far", duration_text(elapsed).text);
    else if (rate >= 1)
        fprintf(out, ", %.1f items/s", rate);
    else
        fprintf(out, ", %s each", duration_text(1 / rate).text);
    if (share > 0)
        fprintf(out, ", %s left", duration_text(elapsed * (1 - share) / share).text);
}

static void draw_bar(struct display *display, const clsched_graph_totals *totals, double elapsed)
{
    char line[200] = "";
    FILE *out = fmemopen(line, sizeof line - 1, "w");
    if (!out)
        return;
    uint64_t filled = (uint64_t)(share_done(totals) * BAR_WIDTH);
    fputc('[', out);
    for (uint64_t i = 0; i < BAR_WIDTH; i++)
        fputc(i < filled ? '#' : '.', out);
    fputs("] ", out);
    print_progress(out, totals, elapsed);
    fclose(out);

    /* A line that wrapped could not be drawn over. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : (int)sizeof line, line);
    fflush(stderr);
    display->bar_shown = true;
}

void display_progress(struct display *display, const clsched_graph_totals *totals)
{
    double now = clock_now();
    if (display->is_silent)
        return;
    if (display->run_start == 0)
        display->run_start = display->last_line = now;
    double elapsed = now - display->run_start;
    if (display->terminal) {
        draw_bar(display, totals, elapsed);
    } else if (now - display->last_line >= MAX((double)PLAIN_LINE_SECONDS, elapsed / 20)) {
        /* Lines thin out as the run goes on, so that a night's log stays short. */
        display->last_line = now;
        print_progress(stderr, totals, elapsed);
        fputc('\n', stderr);
    }
}

void display_outcome(struct display *display, const struct outcome *outcome, bool can_resume)
{
    const clsched_graph_totals *totals = &outcome->totals;
    clear_bar(display);
    if (totals->failed && totals->items > 1) {
        fputs("Failed:\n", stderr);
        VEC_EACH (failure, &display->failures)
            if (failure->item) {
                fputs("  ", stderr);
                print_failure(failure, false);
            }
    }
    if (can_resume) {
        fputs("To do the rest: ", stderr);
        arguments_print_resume(stderr, outcome->arguments);
    }
    /* Advice on speed would only hide why nothing was done. */
    if (totals->done && *outcome->accounts.bottleneck)
        print_line(NULL, outcome->accounts.bottleneck, false);
    fprintf(stderr, "%" PRIu64 " item%s done", totals->done, totals->done == 1 ? "" : "s");
    if (totals->failed)
        fprintf(stderr, ", %" PRIu64 " failed", totals->failed);
    if (totals->resumed)
        fprintf(stderr, ", %" PRIu64 " done before", totals->resumed);
    if (totals->skipped > totals->resumed)
        fprintf(stderr, ", %" PRIu64 " skipped", totals->skipped - totals->resumed);
    fprintf(stderr, " in %s on ", duration_text(outcome->seconds).text);
    devices_print_used(stderr, &outcome->accounts);
    fputc('\n', stderr);
}
