/* Reads the `args` of a kernel or a function: a list such as [in: a, out: {like: a}, float: 0.5]. */
#ifndef GRAPH_ARGS_H
#define GRAPH_ARGS_H

#include "graph/values.h"
#include "ops/stage/args.h"

/* As value_read. The ids count as inputs in the order in which they appear. */
struct error *args_read(struct value *value, const struct node *list, struct expansion *expansion);

/* The id in entry i of a list that was read, or NULL if it names none. */
const struct node *args_id(const struct value *value, const struct node *list, int i);

#endif
