#include "device/group.h"

#include "base/util.h"

#include <string.h>

/* AMD's groups stop at 256, and a GPU runs work-items in bundles of 32 or 64. */
enum { USUAL_GROUP = 256, BUNDLE = 32 };

/* The divisor of `length` up to `most` that leaves the fewest lanes idle, and of those the largest. */
static size_t best_divisor(size_t length, size_t most, size_t others)
{
    size_t best = 1;
    for (size_t size = 2; size <= MIN(length, most); size++)
        if (length % size == 0 &&
            size * round_up(best * others, BUNDLE) >= best * round_up(size * others, BUNDLE))
            best = size;
    return best;
}

/* A range that fits one group gets just one, as drivers do. */
static void choose_for_gpu(struct group_choice *choice, const struct device_facts *device)
{
    size_t all = 1, items = 1;
    for (int axis = 0; axis < 3; axis++)
        all = saturating_multiply(all, MAX(choice->global[axis], 1));
    size_t most = all <= choice->most ? all : MIN(choice->most, USUAL_GROUP);
    for (int axis = 0; axis < 3; axis++) {
        size_t length = MAX(choice->global[axis], 1), room = MIN(most / items, device->widest[axis]);
        choice->local[axis] = length <= room ? length : best_divisor(length, room, items);
        items *= choice->local[axis];
    }
    if (items < all && items < 2 * BUNDLE)
        choice->local[0] = 0;
}

/* Left to itself, PoCL may take a column of a grid as a group, and so go through memory against the grain. */
static void choose_for_cpu(struct group_choice *choice, const struct device_facts *device)
{
    size_t width = choice->global[0], run = MIN(MIN(choice->most, device->widest[0]), width);
    size_t rows = saturating_multiply(MAX(choice->global[1], 1), MAX(choice->global[2], 1));
    while (run > 1 && width % run)
        run--;
    bool helps = rows > 1 && run >= BUNDLE && saturating_multiply(rows, width) > choice->most;
    choice->local[0] = helps ? run : 0;
    choice->local[1] = choice->local[2] = 1;
}

const size_t *group_choose(struct group_choice *choice, const struct device_facts *device, cl_kernel kernel,
                           const size_t global[3])
{
    if (!choice->most) {
        choice->most = 1;
        clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof choice->most,
                                 &choice->most, NULL);
        clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                 sizeof choice->required, choice->required, NULL);
    }
    if (choice->required[0])
        return choice->required;
    if (memcmp(choice->global, global, sizeof choice->global) != 0) {
        memcpy(choice->global, global, sizeof choice->global);
        (device->info.gpu ? choose_for_gpu : choose_for_cpu)(choice, device);
    }
    return choice->local[0] ? choice->local : NULL;
}
