#include "ops/op.h"

#include <string.h>

const struct op *const OPS[] = {NULL};

const struct op *op_find(const char *name)
{
    for (const struct op *const *op = OPS; *op; op++)
        if (strcmp((*op)->name, name) == 0)
            return *op;
    return NULL;
}
