/* Empty host tasks on oneTBB: a task group, and a flow graph, which is its way to state dependencies. Making
 * the graph is timed, as submission is for the others. */
#include "tally.h"

#include <deque>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>

namespace flow = tbb::flow;

static void independent(void *, long count)
{
    tbb::task_group group;
    for (long i = 0; i < count; i++)
        group.run([counter = tally_counter(i)] { tally_add(counter); });
    group.wait();
}

static void chained(void *, long count)
{
    flow::graph graph;
    std::deque<flow::continue_node<flow::continue_msg>> nodes;
    for (long i = 0; i < count; i++) {
        nodes.emplace_back(graph, [](const flow::continue_msg &) { tally_add_in_turn(); });
        if (i > 0)
            flow::make_edge(nodes[i - 1], nodes[i]);
    }
    nodes.front().try_put({});
    graph.wait_for_all();
}

int main(int argc, char **argv)
{
    tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                argument(argc, argv, 2, TALLY_USAGE));
    tally_time(argc, argv, independent, chained, nullptr);
    return 0;
}
