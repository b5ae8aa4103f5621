/* Empty host tasks on StarPU. A variable that each task updates makes the chain. */
#include "starpu_peer.h"
#include "tally.h"

static void alone(void *buffers[], void *counter)
{
    (void)buffers;
    tally_add(counter);
}

static void in_turn(void *buffers[], void *user)
{
    (void)buffers, (void)user;
    tally_add_in_turn();
}

static void independent(void *state, long count)
{
    (void)state;
    static struct starpu_codelet codelet = {.cpu_funcs = {alone}};
    for (long i = 0; i < count; i++)
        peer_submit(&codelet, NULL, tally_counter(i));
    starpu_task_wait_for_all();
}

static void chained(void *state, long count)
{
    (void)state;
    static struct starpu_codelet codelet = {.cpu_funcs = {in_turn}, .nbuffers = 1, .modes = {STARPU_RW}};
    int value = 0;
    starpu_data_handle_t link;
    starpu_variable_data_register(&link, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
    for (long i = 0; i < count; i++)
        peer_submit(&codelet, link, NULL);
    starpu_task_wait_for_all();
    starpu_data_unregister(link);
}

int main(int argc, char **argv)
{
    peer_start(0);
    tally_time(argc, argv, independent, chained, NULL);
    starpu_shutdown();
    return 0;
}
