#include "harness.h"

#include <stdio.h>
#include <string.h>

char messages[64 * KIB];
int message_count;

static clsched_graph *last;

void record_message(const clsched_message *message, void *user)
{
    (void)user;
    size_t used = strlen(messages);
    snprintf(messages + used, sizeof messages - used, "%s%s%s\n%s%s", message->item ? message->item : "",
             message->item ? ": " : "", message->text, message->excerpt ? message->excerpt : "",
             message->excerpt ? "\n" : "");
    message_count++;
}

clsched_graph *load_file(const char *name, const clsched_graph_options *options)
{
    clsched_graph_options recording = options ? *options : (clsched_graph_options){0};
    if (!recording.message)
        recording.message = record_message;
    clsched_graph_free(last);
    messages[0] = '\0';
    message_count = 0;
    last = clsched_graph_load(name, &recording);
    ck_assert_ptr_nonnull(last);
    return last;
}

clsched_graph *load_text(const char *text, const clsched_graph_options *options)
{
    write_text("g.yaml", text);
    return load_file("g.yaml", options);
}
