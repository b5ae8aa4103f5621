/* Adjacent maps are one kernel, and give what they would one by one. */
#include "command.h"

#include "base/text.h"

#include <stdlib.h>

static const struct {
    const char *maps[3];
    int kernels;
} CHAINS[] = {
    {{"in: a, expr: sqrt(a) / 3", "in: [b, a], expr: b * b - a", "in: c, expr: c * 1.1 + 0.3"}, 1},
    {{"in: a, expr: a / 7", "in: a, expr: sin(a)", "in: [b, c], expr: b * c + b"}, 1},
    {{"in: a, expr: sqrt(a - 9) * 40.5, dtype: uint8, clip: true",
      "in: b, expr: b / 2 - 60, dtype: int16, clip: true", "in: c, expr: c / 3"},
     1},
    /* A float32 between two float64 stages, then one that ends them. */
    {{"in: w, expr: w / 3, dtype: float32", "in: [b, w], expr: b * 3 - w, dtype: float32",
      "in: c, expr: c / 3"},
     2},
    {{"in: a, expr: a / 3", "in: b, expr: b + 1", "in: [b, c], expr: b * c"}, 2},
};

/* With `apart`, a task between the maps keeps them from being adjacent. */
static int run_chain(const char *const maps[3], bool apart, const char *table)
{
    const char *between = apart ? "- {op: fill, shape: 1}\n" : "";
    char *tasks =
        text_format("- {id: a, op: kernel, source: k.cl, name: ramp, args: [out: {shape: [3, 37]}]}\n"
                    "- {id: w, op: fill, shape: [3, 37], dtype: int32, value: 16777217}\n"
                    "- {id: b, op: map, %s}\n%s- {id: c, op: map, %s}\n%s- {id: d, op: map, %s}\n"
                    "- {op: csv, in: d, path: %s}\n",
                    maps[0], between, maps[1], between, maps[2], table);
    write_graph(tasks);
    free(tasks);
    write_text("k.cl", "kernel void ramp(global float *a) { a[get_global_id(0)] = get_global_id(0); }");
    expect(0, "", "g.yaml", "--summary", "s.json");
    return device_tasks() - 1;
}

START_TEST(a_chain_gives_the_same_bits_in_fewer_kernels)
{
    ck_assert_int_eq(run_chain(CHAINS[_i].maps, true, "apart.csv"), 3);
    ck_assert_int_eq(run_chain(CHAINS[_i].maps, false, "fused.csv"), CHAINS[_i].kernels);
    assert_file("fused.csv", read_file("apart.csv", NULL));
}

START_TEST(a_value_that_does_not_fit_on_the_way_still_fails)
{
    write_graph("- {id: a, op: fill, shape: 4, value: 300}\n"
                "- {id: b, op: map, in: a, expr: a, dtype: uint8}\n- {op: map, in: b, expr: b * 0}\n");
    expect(1, "map 'b': the value at x=0 is NaN or does not fit uint8", "g.yaml");
}

START_TEST(a_long_chain_is_cut_into_several_kernels)
{
    char *tasks = text_format("- {id: m0, op: fill, shape: 1}\n");
    for (int i = 0; i <= 20; i++) {
        char *longer =
            i < 20 ? text_format("%s- {id: m%d, op: map, in: m%d, expr: m%d + 1}\n", tasks, i + 1, i, i)
                   : text_format("%s- {op: csv, in: m20, path: t.csv}\n", tasks);
        free(tasks);
        tasks = longer;
    }
    write_graph(tasks);
    free(tasks);
    expect(0, "", "g.yaml", "--summary", "s.json");
    ck_assert_int_eq(device_tasks(), 2);
    assert_file("t.csv", "item,m20_0\n,20\n");
}

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, a_chain_gives_the_same_bits_in_fewer_kernels, 0, COUNT_OF(CHAINS));
    tcase_add_test(tests, a_value_that_does_not_fit_on_the_way_still_fails);
    tcase_add_test(tests, a_long_chain_is_cut_into_several_kernels);
}
