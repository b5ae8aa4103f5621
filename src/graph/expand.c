#include "graph/expand.h"

#include "base/text.h"
#include "graph/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* About what a text in a list takes besides its bytes. */
enum { TEXT_OVERHEAD = 32 };

struct variable {
    const char *const *texts;
    size_t count;
    const char *only; /* what `texts` points to for a loop's variable */
};

struct scope scope_of_file(const struct scope *outer, const char *path, const char *name)
{
    return (struct scope){outer, outer->params, outer->folder, outer->depth + 1, path, name};
}

struct scope scope_of_step(const struct scope *outer, uint64_t step)
{
    struct scope scope = scope_of_file(outer, NULL, NULL);
    snprintf(scope.step, sizeof scope.step, "%" PRIu64, step);
    return scope;
}

char *scope_label(const struct scope *scope)
{
    if (!scope->outer)
        return NULL;
    char *outer = scope_label(scope->outer);
    char *label = text_format("%s%s%s%s", outer ? outer : "", outer ? ", " : "",
                              scope->path ? scope->path : "step ", scope->step);
    free(outer);
    return label;
}

static const char *loop_variable(const struct scope *scope, const char *name)
{
    if (scope->path)
        return strcmp(name, "path") == 0 ? scope->path : strcmp(name, "name") == 0 ? scope->name : NULL;
    return *scope->step && strcmp(name, "step") == 0 ? scope->step : NULL;
}

static struct error *unknown_variable(const struct scope *scope, const char *name)
{
    static const char *const OF_LOOPS[] = {"path", "name", "step", NULL};
    if (params_find(scope->params, name))
        return INVALID("a default can use only the parameters above it, and not ${%s}", name);
    if (words_find(OF_LOOPS, name) >= 0)
        return INVALID("${%s} has a value only inside a '%s'", name, *name == 's' ? "repeat" : "foreach");
    const char *known[PARAM_LIMIT + COUNT_OF(OF_LOOPS)] = {0};
    size_t count = 0;
    for (; count < scope->params->count; count++)
        known[count] = scope->params->at[count].name;
    for (const char *const *word = OF_LOOPS; *word; word++) {
        const struct scope *loop = scope;
        while (loop && !loop_variable(loop, *word))
            loop = loop->outer;
        if (loop)
            known[count++] = *word;
    }
    return words_advise(INVALID("${%s} is not declared under 'params'", name), name, known, "here there are");
}

static struct error *look_up(struct expansion *expansion, const char *name, struct variable *variable)
{
    for (const struct scope *scope = expansion->scope; scope->outer; scope = scope->outer) {
        variable->only = loop_variable(scope, name);
        if (variable->only) {
            variable->texts = &variable->only;
            variable->count = 1;
            expansion->uses_loops |= (uint64_t)1 << scope->depth;
            expansion->uses_file_name |= scope->path != NULL;
            return NULL;
        }
    }
    const struct graph_param *param = params_find(expansion->scope->params, name);
    if (!param && expansion->scope->folder && strcmp(name, "here") == 0) {
        *variable = (struct variable){&variable->only, 1, expansion->scope->folder};
        return NULL;
    }
    if (!param || !param->resolved)
        return unknown_variable(expansion->scope, name);
    expansion->uses_missing |= param->missing;
    variable->texts = (const char *const *)param->texts.at;
    variable->count = param->texts.count;
    return NULL;
}

/* Each value is within its own limit, but a graph may have thousands. */
static struct error *add_to_total(const struct scope *scope, size_t bytes)
{
    const size_t most = 64 * MIB;
    while (scope->outer)
        scope = scope->outer;
    if (scope->expanded && (*scope->expanded += bytes) > most)
        return INVALID("together, the graph's values expand past the limit of %s", size_text(most).text);
    return NULL;
}

static struct error *append(struct expansion *expansion, byte_list *bytes, const char *text, size_t length,
                            bool escape)
{
    expansion->bytes += length;
    if (expansion->bytes > SOURCE_LIMIT)
        return INVALID("this value expands past the limit of %s", size_text(SOURCE_LIMIT).text);
    struct error *error = add_to_total(expansion->scope, length + (bytes->count ? 0 : TEXT_OVERHEAD));
    if (error || !VEC_RESERVE(bytes, 2 * length + 1))
        return error ? error : error_no_memory();
    for (size_t i = 0; i < length; i++) {
        if (escape && strchr("*?[\\", text[i]))
            bytes->at[bytes->count++] = '\\';
        bytes->at[bytes->count++] = text[i];
    }
    bytes->at[bytes->count] = '\0';
    return NULL;
}

/* Moves the bytes to the list, if there are any. */
static struct error *flush(byte_list *bytes, text_list *texts)
{
    if (!bytes->count)
        return NULL;
    char *text = bytes->at;
    *bytes = (byte_list){0};
    return text_list_push(texts, text);
}

/* `alone` says that the reference is the whole value. */
static struct error *substitute(struct expansion *expansion, const char *name, bool alone, byte_list *bytes,
                                text_list *texts)
{
    struct variable variable = {0};
    struct error *error = look_up(expansion, name, &variable);
    if (!error && variable.count > 1 && !alone)
        return INVALID("${%s} is a list of %zu values, so it cannot be part of a text", name, variable.count);
    for (size_t i = 0; !error && i < variable.count; i++) {
        const char *text = variable.texts[i];
        bool escape = expansion->as_glob && (variable.only || access(text, F_OK) == 0);
        error = append(expansion, bytes, text, strlen(text), escape);
        if (!error && alone)
            error = flush(bytes, texts);
    }
    return error;
}

static struct error *expand_text(struct expansion *expansion, const char *text, text_list *texts)
{
    byte_list bytes = {0};
    struct error *error = NULL;
    for (const char *next = text; *next && !error;) {
        if (next[0] != '$' || next[1] != '{') {
            error = append(expansion, &bytes, next, 1, false);
            next += next[0] == '$' && next[1] == '$' ? 2 : 1;
            continue;
        }
        const char *close = strchr(next, '}');
        if (!close) {
            error = INVALID("'${' has no closing '}'; write $$ for a dollar sign");
            break;
        }
        char *name = strndup(next + 2, (size_t)(close - next - 2));
        error =
            name ? substitute(expansion, name, next == text && !close[1], &bytes, texts) : error_no_memory();
        free(name);
        next = close + 1;
    }
    if (!error)
        error = flush(&bytes, texts);
    free(bytes.at);
    return error;
}

struct error *expand(struct expansion *expansion, const struct node *node, text_list *texts)
{
    if (node->kind == NODE_TEXT)
        return expand_text(expansion, node->text, texts);
    struct error *error = node->kind == NODE_MAP ? INVALID("expected a value or a list, not a map") : NULL;
    for (size_t i = 0; !error && i < node->children.count; i++) {
        const struct node *child = node->children.at[i];
        error = child->kind == NODE_TEXT ? expand_text(expansion, child->text, texts)
                                         : INVALID("expected a list of plain values");
    }
    return error;
}
