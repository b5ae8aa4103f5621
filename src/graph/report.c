#include "graph/report.h"

#include <stdlib.h>

enum { MOST_REFUSALS = 25 };

static void send(const struct reporter *reporter, clsched_message message)
{
    if (reporter->options->message)
        reporter->options->message(&message, reporter->options->user);
}

void report_note(const struct reporter *reporter, const char *text)
{
    send(reporter, (clsched_message){CLSCHED_MESSAGE_NOTE, .text = text});
}

bool report_is_full(const struct reporter *reporter)
{
    return reporter->refusals >= MOST_REFUSALS;
}

static void refuse(struct reporter *reporter, struct error *error, const char *excerpt)
{
    if (!report_is_full(reporter))
        send(reporter,
             (clsched_message){CLSCHED_MESSAGE_REFUSAL, .text = error->message, .excerpt = excerpt});
    if (++reporter->refusals == MOST_REFUSALS)
        report_note(reporter, "too many errors; the rest are not shown");
    error_keep_first(&reporter->first, error);
}

void report_refusal(struct reporter *reporter, struct error *error)
{
    if (error)
        refuse(reporter, error, NULL);
}

void report_at(struct reporter *reporter, struct position position, struct error *error)
{
    error = error_wrap(error, "%s:%zu:%zu", reporter->source->name, position.line + 1, position.column + 1);
    if (!error)
        return;
    char *excerpt = source_excerpt(reporter->source, position);
    refuse(reporter, error, excerpt);
    free(excerpt);
}

void report_failure(struct reporter *reporter, const char *item, struct error *error)
{
    if (!error)
        return;
    send(reporter, (clsched_message){CLSCHED_MESSAGE_FAILURE, .item = item, .text = error->message});
    error_keep_first(&reporter->first, item ? error_wrap(error, "%s", item) : error);
}
