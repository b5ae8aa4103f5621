/* Regions in NumPy's notation: "0:16, 100:200, :", "-1", "..., 8:". Steps are not supported. */
#ifndef OPS_SLICES_H
#define OPS_SLICES_H

#include "array/layout.h"
#include "base/error.h"

/* Checks only the notation. */
struct error *slices_check(const char *text);

/* Narrows `region`, which starts as the whole array, on the axes whose bits are not set in `*dropped`. Sets
 * the bit of each axis that is given a single index. As in NumPy, a slice may reach past an end. */
struct error *slices_apply(const char *text, const struct layout *layout, struct region *region,
                           unsigned *dropped);

#endif
