/* Under mpirun: what it costs rank 0 to hand out an item. The other ranks do nothing but report one item,
 * with a row, and draw the next. The argument is a graph with one long loop. */
#include "graph/team/desk.h"
#include "../../clsched-run/ranks/ranks.h"
#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double SECONDS = 3;

static int draw_for_a_while(const struct ranks *ranks)
{
    static const char ROW[128];
    struct note draw = {NOTE_DRAW, ranks->share.index, .flag = true, .number = 1};
    struct answer answer = {0};
    byte_list request = {0};
    int items = 0;
    for (double end = clock_now() + SECONDS; clock_now() < end; items += (int)answer.number) {
        request.count = 0;
        if (answer.number)
            notes_append(
                &request,
                (struct note){NOTE_ENDED, draw.rank, .turn = {0, *answer.indexes}, .size = sizeof ROW}, ROW);
        notes_append(&request, draw, NULL);
        clsched_answer carried;
        ranks->ask(request.at, request.count, &carried, NULL);
        memcpy(&answer, &carried, sizeof answer);
    }
    free(request.at);
    return items;
}

int main(int argc, char **argv)
{
    struct ranks ranks;
    if (argc != 2 || ranks_start(&ranks) || ranks.share.count < 2)
        return 2;
    bool leads = !ranks.share.index;
    clsched *s = leads ? clsched_open(NULL) : NULL;
    clsched_graph *graph =
        leads ? clsched_graph_load(argv[1], CLSCHED_GRAPH_OPTIONS(.rank = ranks.share)) : NULL;
    int status = leads ? clsched_graph_prepare(graph, s) : 0;
    ranks.serve(graph);
    ranks.most(0);
    clock_t start = clock();
    int own = leads ? 0 : draw_for_a_while(&ranks), items = 0;
    byte_list all = ranks.gather(&own, sizeof own);
    for (size_t i = 0; i < all.count / sizeof own; i++)
        items += ((int *)(void *)all.at)[i];
    if (leads)
        printf("rate %g\ncpu %g\n", items / SECONDS, (double)(clock() - start) / CLOCKS_PER_SEC / items);
    free(all.at);
    ranks.serve(NULL);
    ranks.end();
    clsched_graph_free(graph);
    clsched_close(s);
    return status != 0;
}
