/* The halo around the arrays of a stencil kernel. The kernel works on copies that include it. */
#ifndef OPS_STAGE_HALO_H
#define OPS_STAGE_HALO_H

#include "ops/stage/args.h"

/* What lies beyond an array's edge. Ends with NULL. */
extern const char *const HALO_EDGES[];

/* A zeroed one surrounds nothing. Axes are x, y, z. */
struct halo {
    size_t interior[3], width[3];
    int edge; /* an index into HALO_EDGES */
    const char *devices;
};

/* `widths` are z, y, x, or y, x, or one for all. An axis that `layout` lacks gets none. */
void halo_set_widths(struct halo *halo, const struct layout *layout, const struct value *widths);

/* An array of another size, such as a table of weights, is passed as it is. */
bool halo_surrounds(const struct halo *halo, const struct layout *layout);

/* For a layout that it surrounds. */
struct layout halo_widened(const struct halo *halo, const struct layout *layout);

/* Makes `wide` the arguments of `plain` with their halos. Call stage_unbind on it even if this fails. */
struct error *halo_add(struct op_call *call, const struct halo *halo, const struct value *args,
                       const struct binding *plain, struct binding *wide);

/* Copies the interior of what the kernel wrote back to `plain`. */
struct error *halo_remove(struct op_call *call, const struct halo *halo, const struct value *args,
                          const struct binding *plain, const struct binding *wide);

#endif
