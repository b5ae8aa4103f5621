/* For tools/bench/placement: 1,000 items on 8 simulated GPUs whose speeds differ up to 4 times, which the
 * plan is not told. Prints the worst share of the ideal throughput over several such machines. The argument
 * is the number of items in flight. */
#include "base/random.h"
#include "plan/workload.h"

#include <stdio.h>
#include <stdlib.h>

enum { GPUS = 8, MACHINES = 20 };

static void vary(struct machine *machine, struct item *item, int index)
{
    (void)index;
    item->compute.seconds *= 0.9 + 0.2 * random_unit(&machine->seed);
}

int main(int argc, char **argv)
{
    struct workload workload = {
        1000, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0, 256 * MIB, 0.05, 0.25, 0.1, vary};
    double worst = 1;
    for (uint64_t m = 0; m < MACHINES; m++) {
        struct machine machine = machine_with_gpus(GPUS, 16);
        machine.seed = m;
        double total_speed = 0, work = 0;
        for (int d = 0; d < GPUS; d++) {
            double fraction = d < 2 ? d : m % 2 ? random_unit(&machine.seed) : random_below(&machine.seed, 2);
            total_speed += machine.true_speeds[(d + m) % GPUS] = 0.25 + 0.75 * fraction;
        }
        machine_start(&machine);
        struct item *items = workload_run(&machine, &workload);
        for (int i = 0; i < workload.items; i++)
            work += items[i].compute.seconds;
        worst = MIN(worst, work / total_speed / machine.now);
        machine_stop(&machine);
        free(items);
    }
    printf("%.3f\n", worst);
    return 0;
}
