#include "graph/graph.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

static const double POLL_SECONDS = 0.001;

/* A rank that cannot tell what it has done must not go on. */
static void lack_memory(clsched_graph *graph)
{
    error_keep_first(&graph->reporter.first, error_no_memory());
    graph->team.stops = true;
}

void team_post(clsched_graph *graph, struct note note, const void *bytes)
{
    byte_list *outbox = &graph->team.outbox;
    note.rank = graph->options.rank.index;
    if (!VEC_RESERVE(outbox, 2 * sizeof note + note.size) || !notes_append(outbox, note, bytes))
        lack_memory(graph);
}

struct answer team_ask(clsched_graph *graph, struct note note)
{
    struct team *team = &graph->team;
    const clsched_graph_options *options = &graph->options;
    struct answer answer = {.stops = true};
    clsched_answer carried;
    note.rank = options->rank.index;
    notes_append(&team->outbox, note, NULL);
    if (team->desk)
        answer = desk_answer(team->desk, team->outbox.at, team->outbox.count);
    else if (options->ask(team->outbox.at, team->outbox.count, &carried, options->user))
        memcpy(&answer, &carried, sizeof answer);
    team->outbox.count = 0;
    team->stops |= answer.stops;
    return answer;
}

void clsched_graph_answer(clsched_graph *graph, const void *request, size_t size, clsched_answer *answer)
{
    struct answer own = graph && graph->team.desk ? desk_answer(graph->team.desk, request, size)
                                                  : (struct answer){.stops = true};
    *answer = (clsched_answer){0};
    memcpy(answer, &own, sizeof own);
}

static void forward(const clsched_message *message, int status, void *graph)
{
    const char *item = message->item ? message->item : "";
    byte_list bytes = {0};
    if (bytes_append(&bytes, item, strlen(item) + 1) &&
        bytes_append(&bytes, message->text, strlen(message->text) + 1))
        team_post(graph,
                  (struct note){NOTE_MESSAGE, .status = status, .number = message->kind, .size = bytes.count},
                  bytes.at);
    else
        lack_memory(graph);
    free(bytes.at);
}

static void report_messages(clsched_graph *graph, const byte_list *messages)
{
    struct note note;
    const char *item;
    for (size_t at = 0; notes_next(messages->at, messages->count, &at, &note, &item);)
        report_forwarded(&graph->reporter,
                         (clsched_message){(clsched_message_kind)note.number, *item ? item : NULL,
                                           item + strlen(item) + 1},
                         note.status);
}

static bool take_news(clsched_graph *graph)
{
    struct team *team = &graph->team;
    struct news news = desk_news(team->desk);
    team->dealt.done = news.done;
    team->dealt.failed = news.failed;
    team->dealt.partial = news.partial;
    report_messages(graph, &news.messages);
    free(news.messages.at);
    if (news.lacks_memory)
        lack_memory(graph);
    return news.all_left;
}

bool team_sync(clsched_graph *graph)
{
    struct team *team = &graph->team;
    team_ask(graph, team->stops
                        ? (struct note){NOTE_STOP}
                        : (struct note){NOTE_PROGRESS, .number = (uint64_t)(1e6 * graph->totals.partial)});
    return team->desk && take_news(graph);
}

void team_stop(clsched_graph *graph)
{
    graph->team.stops = true;
    team_sync(graph);
}

static struct error *open_desk(clsched_graph *graph)
{
    struct desk *desk = graph->team.desk = malloc(sizeof *desk);
    struct error *error = desk ? desk_init(desk, graph) : error_no_memory();
    for (size_t i = 0; !error && i < desk->deal_count; i++)
        graph->team.dealt.resumed += desk->deals[i].resumed.count;
    return error || graph->options.shard.count <= 1 || !graph->journal.is_open ? error : shards_begin(graph);
}

static struct error *join(clsched_graph *graph)
{
    struct answer answer = team_ask(graph, (struct note){NOTE_JOIN, .number = duties_job(graph)});
    if (answer.flag)
        return NULL;
    return answer.stops
               ? INVALID("rank 0 is not ready to deal items")
               : INVALID("this rank has another graph, or other parameters or items, than rank 0; ranks "
                         "need the same command and a file system that they share");
}

struct error *team_begin(clsched_graph *graph)
{
    struct team *team = &graph->team;
    if (!duties_are_divided(graph))
        return NULL;
    struct error *error = !VEC_RESERVE(&team->outbox, sizeof(struct note)) ? error_no_memory()
                          : graph->options.rank.index                      ? join(graph)
                                                                           : open_desk(graph);
    team->is_on = !error;
    if (team->is_on && graph->options.rank.count > 1) {
        graph->reporter.forward = forward;
        graph->reporter.forward_user = graph;
    }
    return error;
}

static void leave(clsched_graph *graph)
{
    if (graph->team.has_left)
        return;
    team_sync(graph);
    team_ask(graph, (struct note){NOTE_LEAVE});
    graph->team.has_left = true;
}

void team_conclude(clsched_graph *graph)
{
    graph->team.is_concluded = true;
    graph->totals.partial = 0;
    if (!graph->team.desk)
        return;
    report_failure(&graph->reporter, NULL, journal_save(&graph->journal));
    leave(graph);
    for (double due = 0; !team_sync(graph); clock_sleep(POLL_SECONDS)) {
        if (clock_now() >= due) {
            due = clock_now() + TICK_SECONDS;
            graph->team.stops |= graph_tell_progress(graph);
        }
    }
}

void team_end(clsched_graph *graph)
{
    struct team *team = &graph->team;
    if (!team->is_on)
        return;
    if (team->shards.rival)
        report_failure(
            &graph->reporter, NULL,
            error_new(CLSCHED_FAILED,
                      "the list of items has changed since shard %d began, so some may belong to no "
                      "shard; run the earlier shards again with --resume",
                      team->shards.rival - 1));
    team->stops |= !team->is_concluded;
    leave(graph);
    if (team->desk)
        team_sync(graph);
    if (team->stops)
        error_keep_first(&graph->reporter.first, error_new(CLSCHED_CANCELLED, "the run was stopped"));
    graph->reporter.forward = NULL;
    team->is_on = false;
}

void team_free(struct team *team)
{
    if (team->desk)
        desk_free(team->desk);
    free(team->desk);
    free(team->outbox.at);
}
