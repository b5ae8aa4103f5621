/* Empty host tasks on clsched. A buffer that each task updates makes the chain. */
#include "ours.h"
#include "tally.h"

static int alone(clsched_call *call, void *counter)
{
    (void)call;
    tally_add(counter);
    return 0;
}

static int in_turn(clsched_call *call, void *user)
{
    (void)call, (void)user;
    tally_add_in_turn();
    return 0;
}

static void independent(void *s, long count)
{
    for (long i = 0; i < count; i++)
        clsched_submit(s, CLSCHED_TASK(.host = alone, .user = tally_counter(i)));
    ours_wait(s);
}

static void chained(void *s, long count)
{
    clsched_buffer *link = clsched_buffer_new(s, sizeof(int), NULL);
    for (long i = 0; i < count; i++)
        clsched_submit(s, CLSCHED_TASK(.host = in_turn, CLSCHED_ARGS(CLSCHED_INOUT(link))));
    clsched_buffer_release(link);
    ours_wait(s);
}

int main(int argc, char **argv)
{
    clsched *s = ours_open((int)argument(argc, argv, 2, TALLY_USAGE));
    tally_time(argc, argv, independent, chained, s);
    clsched_close(s);
    return 0;
}
