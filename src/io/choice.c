#include "io/choice.h"

#include "base/text.h"
#include "base/util.h"
#include "io/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 20 };

struct error *choices_add(struct choices *choices, const char *name, const char *remark)
{
    struct choice choice = {strdup(name), strdup(remark)};
    if (choice.name && choice.remark && VEC_PUSH(&choices->all, choice))
        return NULL;
    free(choice.name);
    free(choice.remark);
    return error_no_memory();
}

struct error *choices_add_numbered(struct choices *choices, const char *remark)
{
    char name[24];
    snprintf(name, sizeof name, "%zu", choices->all.count);
    return choices_add(choices, name, remark);
}

static char *list_choices(const struct choices *choices)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    if (!out)
        return NULL;
    for (size_t i = 0; i < MIN(choices->all.count, MOST_LISTED); i++) {
        const struct choice *choice = &choices->all.at[i];
        fprintf(out, *choice->remark ? "%s%.200s (%.80s)" : "%s%.200s", i ? ", " : "", choice->name,
                choice->remark);
    }
    if (choices->all.count > MOST_LISTED)
        fputs(", ...", out);
    return draft_end(&draft);
}

struct error *choices_pick(const struct choices *choices, const char *wanted, const struct choice **choice)
{
    *choice = NULL;
    size_t count = choices->all.count;
    if (count == 0)
        return FAILED("holds no image");
    VEC_EACH (each, &choices->all) {
        if (wanted ? strcmp(each->name, wanted) == 0 : count == 1) {
            *choice = each;
            return NULL;
        }
    }
    char *list = list_choices(choices);
    if (!list)
        return error_no_memory();
    struct error *error = wanted ? FAILED("has no image '%s'; `dataset` can be: %s", wanted, list)
                                 : FAILED("holds %zu images; choose one with `dataset`: %s", count, list);
    free(list);
    return error;
}

void choices_free(struct choices *choices)
{
    VEC_EACH (choice, &choices->all) {
        free(choice->name);
        free(choice->remark);
    }
    free(choices->all.at);
}

struct error *arrays_add(struct arrays *arrays, const char *name, int rank, const size_t *shape)
{
    char remark[80] = "";
    int real = 0;
    for (int axis = 0; axis < rank; axis++) {
        size_t used = strlen(remark);
        snprintf(remark + used, sizeof remark - used, "%s%zu", axis ? "x" : "", shape[axis]);
        real += shape[axis] > 1;
    }
    return choices_add(real > 1 ? &arrays->images : &arrays->others, name, remark);
}

struct error *arrays_pick(const struct arrays *arrays, const char *wanted, const char **name)
{
    const struct choices *choices = arrays->images.all.count ? &arrays->images : &arrays->others;
    wanted = wanted ? wanted + strspn(wanted, "/") : NULL;
    VEC_EACH (other, &arrays->others.all)
        if (wanted && strcmp(other->name, wanted) == 0)
            choices = &arrays->others;
    const struct choice *choice;
    struct error *error = choices_pick(choices, wanted, &choice);
    *name = choice ? choice->name : NULL;
    return error;
}

void arrays_free(struct arrays *arrays)
{
    choices_free(&arrays->images);
    choices_free(&arrays->others);
}
