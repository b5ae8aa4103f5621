#include "graph/report.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REFUSALS = 25 };

static void send_with_status(const struct reporter *reporter, clsched_message message, int status)
{
    if (reporter->forward)
        reporter->forward(&message, status, reporter->forward_user);
    else if (reporter->options->message)
        reporter->options->message(&message, reporter->options->user);
}

static void send(const struct reporter *reporter, clsched_message message)
{
    send_with_status(reporter, message, 0);
}

void report_forwarded(struct reporter *reporter, clsched_message message, int status)
{
    send(&(struct reporter){reporter->options}, message);
    if (status && !reporter->first)
        reporter->first = error_new(status, "%s%s%s", message.item ? message.item : "",
                                    message.item ? ": " : "", message.text);
}

void report_note(const struct reporter *reporter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *note = error_from_list(0, format, arguments);
    va_end(arguments);
    if (note != error_no_memory())
        send(reporter, (clsched_message){CLSCHED_MESSAGE_NOTE, .text = note->message});
    error_release(note);
}

bool report_is_full(const struct reporter *reporter)
{
    return reporter->refusals >= MOST_REFUSALS;
}

void report_plan(const struct reporter *reporter, const char *text)
{
    send(reporter, (clsched_message){CLSCHED_MESSAGE_PLAN, .text = text});
}

void report_result(const char *text, void *reporter)
{
    send(reporter, (clsched_message){CLSCHED_MESSAGE_RESULT, .text = text});
}

static void refuse(struct reporter *reporter, struct error *error, const char *excerpt, bool has_log)
{
    const char *log = has_log ? strchr(error->message, '\n') : NULL;
    char *line = log ? strndup(error->message, (size_t)(log - error->message)) : NULL;
    if (!report_is_full(reporter))
        send(reporter, (clsched_message){CLSCHED_MESSAGE_REFUSAL, .text = line ? line : error->message,
                                         .excerpt = excerpt, .log = line ? log + 1 : NULL});
    free(line);
    if (++reporter->refusals == MOST_REFUSALS)
        report_note(reporter, "too many errors; the rest are not shown");
    error_keep_first(&reporter->first, error);
}

void report_refusal(struct reporter *reporter, struct error *error)
{
    if (error)
        refuse(reporter, error, NULL, false);
}

static void refuse_at(struct reporter *reporter, struct position position, struct error *error, bool has_log)
{
    error = error_wrap(error, "%s:%zu:%zu", reporter->source->name, position.line + 1, position.column + 1);
    if (!error)
        return;
    char *excerpt = source_excerpt(reporter->source, position);
    refuse(reporter, error, excerpt, has_log);
    free(excerpt);
}

void report_at(struct reporter *reporter, struct position position, struct error *error)
{
    refuse_at(reporter, position, error, false);
}

void report_with_log(struct reporter *reporter, struct position position, struct error *error)
{
    refuse_at(reporter, position, error, true);
}

void report_failure(struct reporter *reporter, const char *item, struct error *error)
{
    if (!error)
        return;
    send_with_status(reporter,
                     (clsched_message){CLSCHED_MESSAGE_FAILURE, .item = item, .text = error->message},
                     error->status);
    error_keep_first(&reporter->first, item ? error_wrap(error, "%s", item) : error);
}
