/* Gives texts the type of the parameter that takes them. */
#ifndef GRAPH_VALUES_H
#define GRAPH_VALUES_H

#include "graph/expand.h"
#include "ops/op.h"

/* Expands `node`, which is NULL if the parameter was left out, and converts it. The caller frees the value
 * with value_clear, also after an error. */
struct error *value_read(struct value *value, const struct param *param, const struct node *node,
                         struct expansion *expansion);

void value_clear(struct value *value);

static inline bool param_is_path(const struct param *param)
{
    return param->type == PARAM_INPUT_PATH || param->type == PARAM_OUTPUT_PATH ||
           param->type == PARAM_CODE_PATH;
}

#endif
