#include "ops/slices.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

struct slice {
    long long start, stop;
    bool single;
};

struct slices {
    struct slice at[MAX_RANK];
    int count;
    int ellipsis; /* how many slices come before the "...", or -1 */
};

static bool skip(const char **text, const char *mark)
{
    *text += strspn(*text, " ");
    bool found = strncmp(*text, mark, strlen(mark)) == 0;
    *text += found ? strlen(mark) : 0;
    return found;
}

static bool parse_bound(const char **text, long long *bound)
{
    char *end;
    long long value = strtoll(*text, &end, 10);
    if (end == *text)
        return false;
    *text = end;
    *bound = value;
    return true;
}

static bool parse_slice(const char **text, struct slice *slice)
{
    *slice = (struct slice){.stop = INT64_MAX};
    bool has_start = parse_bound(text, &slice->start);
    slice->single = !skip(text, ":");
    if (!slice->single)
        parse_bound(text, &slice->stop);
    return has_start || !slice->single;
}

static struct error *parse(const char *text, struct slices *slices)
{
    *slices = (struct slices){.ellipsis = -1};
    const char *next = text;
    bool bracketed = skip(&next, "["), valid = true;
    do {
        if (slices->ellipsis < 0 && skip(&next, "..."))
            slices->ellipsis = slices->count;
        else
            valid = slices->count < MAX_RANK && parse_slice(&next, &slices->at[slices->count++]);
    } while (valid && skip(&next, ","));
    valid = valid && skip(&next, bracketed ? "]" : "");
    if (valid && !next[strspn(next, " ")])
        return NULL;
    return error_new(CLSCHED_INVALID, "'%s' is not a region such as 0:16,100:200,:%s", text,
                     valid && *next == ':' ? "; steps are not supported" : "");
}

struct error *slices_check(const char *text)
{
    struct slices slices;
    return parse(text, &slices);
}

/* Returns false if nothing is selected. */
static bool resolve(struct slice slice, long long length, size_t *start, size_t *count)
{
    long long first = slice.start < 0 ? slice.start + length : slice.start;
    long long stop = slice.stop < 0 ? slice.stop + length : slice.stop;
    if (first >= length || (slice.single && first < 0))
        return false;
    first = MAX(first, 0);
    stop = slice.single ? first + 1 : MIN(stop, length);
    if (stop <= first)
        return false;
    *start = (size_t)first;
    *count = (size_t)(stop - first);
    return true;
}

struct error *slices_apply(const char *text, const struct layout *layout, struct region *region,
                           unsigned *dropped)
{
    struct slices slices;
    struct error *error = parse(text, &slices);
    if (error)
        return error;
    struct layout visible = layout_without(layout, *dropped);
    int axes[MAX_RANK] = {0}, rank = 0;
    for (int axis = 0; axis < layout->rank; axis++)
        if (!(*dropped >> axis & 1))
            axes[rank++] = axis;
    if (slices.count > rank)
        return error_new(CLSCHED_FAILED, "the region '%s' has %d axes, but the image is %s", text,
                         slices.count, layout_text(&visible).text);
    for (int i = 0; i < slices.count; i++) {
        int axis = axes[slices.ellipsis >= 0 && i >= slices.ellipsis ? i + rank - slices.count : i];
        if (!resolve(slices.at[i], (long long)layout->shape[axis], &region->start[axis],
                     &region->shape[axis]))
            return error_new(CLSCHED_FAILED, "the region '%s' holds nothing of the image, which is %s", text,
                             layout_text(&visible).text);
        if (slices.at[i].single)
            *dropped |= 1U << axis;
    }
    return NULL;
}
