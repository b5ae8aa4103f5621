/* Help texts, made from the comments in graph files and from the table of ops. */
#include "graph/graph.h"

#include "base/text.h"
#include "graph/recipes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_COLUMN = 30 };

char *capture(void (*print)(FILE *out, const void *subject), const void *subject)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    if (!out)
        return NULL;
    print(out, subject);
    return draft_end(&draft);
}

/* Pads a line that has `width` characters so far. */
static void move_to_help(FILE *out, int width)
{
    fprintf(out, "%*s", MAX(HELP_COLUMN - width, 2), "");
}

/* Prints the comment that starts at `hash`, if there is one, and ends the line. Returns the next line. */
static const char *print_comment(FILE *out, const char *hash)
{
    const char *text = hash + strspn(hash, "# \t");
    size_t length = strcspn(text, "\r\n");
    fprintf(out, "%.*s\n", (int)length, text);
    return text + length + strspn(text + length, "\r\n");
}

static int print_default(FILE *out, const struct node *fallback)
{
    if (fallback->is_null)
        return fprintf(out, " (required)");
    if (fallback->kind == NODE_TEXT)
        return fprintf(out, "%s%s", *fallback->text ? "=" : "", fallback->text);
    int width = fprintf(out, "=[");
    for (size_t i = 0; i < fallback->children.count; i++) {
        const char *text = fallback->children.at[i]->text;
        width += fprintf(out, "%s%s", i ? "," : "", text ? text : "");
    }
    return width + fprintf(out, "]");
}

static void print_graph_param(FILE *out, const struct source *source, const struct graph_param *param)
{
    const struct node *key = param->fallback->key;
    int width = fprintf(out, "  %s", param->name);
    width += print_default(out, param->fallback);
    const char *after =
        source_at(source, param->fallback->end.line == key->end.line ? param->fallback->end : key->end);
    after += strspn(after, ":, \t");
    if (*after == '#')
        move_to_help(out, width);
    print_comment(out, *after == '#' ? after : "");
}

static void print_graph(FILE *out, const void *subject)
{
    const clsched_graph *graph = subject;
    const char *text = clsched_graph_text(graph), *line = text;
    while (*line == '#')
        line = print_comment(out, line);
    fprintf(out, "%s%s\n", line == text ? "" : "\n",
            graph->params.count ? "Parameters:" : "This graph has no parameters.");
    for (size_t i = 0; i < graph->params.count; i++)
        print_graph_param(out, &graph->source, &graph->params.at[i]);
}

static void print_recipes(FILE *out, const void *subject)
{
    for (const char *const *name = subject; *name; name++) {
        move_to_help(out, fprintf(out, "  %s", *name));
        print_comment(out, recipe_text(*name));
    }
}

static void print_op_param(FILE *out, const struct param *param)
{
    int width = fprintf(out, "  %s", param->name);
    if (param->fallback)
        width += fprintf(out, ": %s", param->fallback);
    else if (param->required)
        width += fprintf(out, " (required)");
    move_to_help(out, width);
    fputs(param->help ? param->help : "", out);
    for (int i = 0; param->choices && param->choices[i]; i++)
        fprintf(out, "%s%s%s", i ? ", " : " (", param->choices[i], param->choices[i + 1] ? "" : ")");
    fputc('\n', out);
}

static void print_ops(FILE *out, const void *subject)
{
    for (const struct op *const *next = subject; *next; next++) {
        const struct op *op = *next;
        fprintf(out, "%s%s: %s\n", next == subject ? "" : "\n", op->name, op->help);
        if (op->most_inputs) {
            move_to_help(out, fprintf(out, "  in%s", op->least_inputs ? " (required)" : ""));
            if (op->least_inputs != op->most_inputs)
                fprintf(out, "%d to ", op->least_inputs);
            fprintf(out, "%d id%s\n", op->most_inputs, op->most_inputs == 1 ? "" : "s");
        }
        for (const struct param *param = op->params; param->name; param++)
            print_op_param(out, param);
    }
}

char *clsched_graph_help(const clsched_graph *graph)
{
    return graph ? capture(print_graph, graph) : NULL;
}

char *clsched_recipes_help(void)
{
    return capture(print_recipes, RECIPE_NAMES);
}

char *clsched_ops_help(void)
{
    return capture(print_ops, OPS);
}
