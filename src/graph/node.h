/* YAML or JSON as a tree of untyped text, with positions. */
#ifndef GRAPH_NODE_H
#define GRAPH_NODE_H

#include "base/vec.h"
#include "graph/report.h"

enum { NODE_DEPTH_LIMIT = 64 };

enum node_kind { NODE_TEXT, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    struct position start, end;
    char *text;       /* NODE_TEXT only */
    bool is_null;     /* nothing, or an unquoted ~ or null; `text` is then "" */
    bool is_flow;     /* a list or map in [] or {} */
    struct node *key; /* a NODE_TEXT, for a child of a map */
    VEC(struct node *) children;
};

/* Reports every duplicate key. Reports any other error and returns NULL. */
struct node *node_parse(const struct source *source, struct reporter *reporter);
void node_free(struct node *node);

/* The value under a key, or NULL. */
const struct node *node_get(const struct node *map, const char *key);

#endif
