#include "invocation.h"

#include <stdlib.h>
#include <string.h>

int invocation_refuse(struct invocation *self, struct error *error)
{
    int status = error ? EXIT_NOTHING_RAN : EXIT_DONE;
    display_error(&self->display, error);
    return status;
}

/* An error that rank 0 has too, or that a rank before it has, is not repeated. */
static void tell_errors(struct invocation *self)
{
    size_t size = sizeof self->display.first_error;
    byte_list all = self->ranks.gather(self->display.first_error, size);
    for (size_t at = size; at < all.count; at += size) {
        bool is_new = all.at[at];
        for (size_t before = 0; before < at && is_new; before += size)
            is_new = strcmp(all.at + before, all.at + at) != 0;
        if (is_new)
            display_error(&self->display, error_new(CLSCHED_FAILED, "rank %zu: %s", at / size, all.at + at));
    }
    free(all.at);
}

/* A rank that goes on gives -1. */
static int meet(struct invocation *self, int status)
{
    status = self->ranks.most(status);
    self->has_parted = status >= 0;
    if (self->has_parted)
        tell_errors(self);
    return status;
}

int invocation_go_on(struct invocation *self)
{
    int status = meet(self, -1);
    return status < 0 ? 0 : status ? status : EXIT_NOTHING_RAN;
}

int invocation_part(struct invocation *self, int status)
{
    return self->has_parted ? status : meet(self, status);
}
