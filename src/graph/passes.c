#include "graph/passes.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

static struct error *add_input_paths(const struct task *task, const struct scope *scope, text_list *paths)
{
    struct error *error = NULL;
    for (int i = 0; !error && i < task->param_count; i++)
        if (task->op->params[i].type == PARAM_INPUT_PATH && task->arguments[i].node)
            error = expand(&(struct expansion){.scope = scope}, task->arguments[i].node, paths);
    return error;
}

static struct error *make_request(struct listing_request *request, const struct step *step,
                                  const struct scope *scope)
{
    const struct node *patterns = step->loop.patterns;
    request->stack = step->loop.stack;
    struct error *error = expand(&(struct expansion){.scope = scope}, patterns, &request->paths);
    if (!error)
        error = expand(&(struct expansion){.scope = scope, .as_glob = true}, patterns, &request->globs);
    for (const struct block *block = step->block; block; block = block->outer, scope = scope->outer)
        for (size_t i = 0; !error && i < block->count; i++)
            error = add_input_paths(&block->steps[i].task, scope, &request->excluded);
    return error;
}

/* NULL when there is no memory. */
static char *make_key(const struct listing_request *request, const struct step *step, size_t *size)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    if (!out)
        return NULL;
    fprintf(out, "%p", (const void *)step);
    for (size_t i = 0; i < request->paths.count; i++)
        fprintf(out, "%c+%s", '\0', request->paths.at[i]);
    for (size_t i = 0; i < request->excluded.count; i++)
        fprintf(out, "%c-%s", '\0', request->excluded.at[i]);
    char *key = draft_end(&draft);
    *size = draft.size;
    return key;
}

static struct error *list_once(struct passes *passes, const struct listing_request *request, const char *key,
                               size_t key_size, struct listings *listings, const struct reporter *reporter)
{
    struct listing *listing = table_get(&listings->by_request, key, key_size);
    struct error *error = NULL;
    if (!listing) {
        listing = calloc(1, sizeof *listing);
        if (!listing || !table_put(&listings->by_request, key, key_size, listing)) {
            free(listing);
            return error_no_memory();
        }
        error = listing_make(listing, request);
        if (listing->passed_over)
            report_note(reporter, "%s", listing->passed_over);
    }
    *passes = (struct passes){error ? 0 : listing->items.count, listing};
    return error;
}

struct error *passes_find(struct passes *passes, const struct step *loop, const struct scope *scope,
                          struct listings *listings, const struct reporter *reporter)
{
    *passes = (struct passes){.count = loop->loop.repeats};
    if (!loop->loop.patterns)
        return NULL;
    struct listing_request request = {0};
    struct error *error = make_request(&request, loop, scope);
    size_t key_size = 0;
    char *key = make_key(&request, loop, &key_size);
    if (!error)
        error = key ? list_once(passes, &request, key, key_size, listings, reporter) : error_no_memory();
    free(key);
    text_list_clear(&request.paths);
    text_list_clear(&request.globs);
    text_list_clear(&request.excluded);
    return error;
}

bool passes_are_alike(const struct passes *passes, const struct step *loop)
{
    const struct block *body = &loop->loop.body;
    return !passes->listing && !(body->paths_use_loops >> body->depth & 1);
}

struct scope passes_scope(const struct passes *passes, const struct scope *outer, uint64_t index)
{
    if (!passes->listing)
        return scope_of_step(outer, index);
    const struct item *item = &passes->listing->items.at[index];
    return scope_of_file(outer, item->path, item->name);
}

static void free_listing(void *listing)
{
    listing_free(listing);
    free(listing);
}

void listings_free(struct listings *listings)
{
    table_clear(&listings->by_request, free_listing);
}
