/* Selectors and work-group sizes, on made-up devices. */
#include "base/random.h"
#include "base/util.h"
#include "device/group.h"
#include "support/support.h"

static const struct device_facts MACHINE[] = {{.info = {0, .gpu = true}, .widest = {1024, 1024, 64}},
                                              {.info = {1, .gpu = true, .fp64 = true}},
                                              {.info = {2, .fp64 = true}},
                                              {.info = {3}}};

START_TEST(selectors_pick_what_they_say)
{
    static const struct {
        const char *selector;
        uint64_t devices;
    } CASES[] = {{"auto", 7}, {"GPU", 3}, {"cpu", 12}, {"all", 15}, {"fp64", 6}, {"0,2", 5}, {" 3 , 1", 10}};
    uint64_t chosen;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_ok(devices_select(CASES[i].selector, MACHINE, 4, &chosen));
        ck_assert_uint_eq(chosen, CASES[i].devices);
    }
    assert_fails(devices_select("0,", MACHINE, 4, &chosen), "not a device selector");
    assert_fails(devices_select("4", MACHINE, 4, &chosen), "device 4 is not available");
    assert_fails(devices_select("gpu", MACHINE + 2, 2, &chosen), "no gpu device");
    assert_fails(devices_select("auto", MACHINE, 0, &chosen), "pocl-opencl-icd");
}

START_TEST(a_chosen_group_divides_the_range_and_fits_the_device)
{
    uint64_t seed = 1;
    struct group_choice choice = {.most = 640};
    ck_assert_uint_eq(group_choose(&choice, MACHINE, NULL, (size_t[]){1000000, 0, 0})[0], 160);
    ck_assert_uint_eq(group_choose(&choice, MACHINE, NULL, (size_t[]){601, 0, 0})[0], 601);
    ck_assert_ptr_null(group_choose(&choice, MACHINE, NULL, (size_t[]){1000003, 0, 0}));
    for (int i = 0; i < 2000; i++) {
        size_t global[3] = {0}, items = 1;
        for (int axis = random_below(&seed, 3); axis >= 0; axis--)
            global[axis] = 1 + (size_t)random_below(&seed, random_below(&seed, 2) ? 4 : 700);
        const size_t *local = group_choose(&choice, MACHINE, NULL, global);
        for (int axis = 0; local && axis < 3; items *= local[axis++])
            ck_assert(MAX(global[axis], 1) % local[axis] == 0 && local[axis] <= MACHINE->widest[axis]);
        ck_assert_uint_le(items, choice.most);
    }
}

START_TEST(a_cpu_goes_along_the_rows_of_a_grid)
{
    const struct device_facts cpu = {.widest = {4096, 4096, 4096}};
    struct group_choice choice = {.most = 4096};
    ck_assert_mem_eq(group_choose(&choice, &cpu, NULL, (size_t[]){1185, 666, 20}), ((size_t[]){1185, 1, 1}),
                     sizeof choice.local);
    ck_assert_uint_eq(group_choose(&choice, &cpu, NULL, (size_t[]){10000, 7, 0})[0], 2500);
    ck_assert_ptr_null(group_choose(&choice, &cpu, NULL, (size_t[]){3, 10000, 0}));
    ck_assert_ptr_null(group_choose(&choice, &cpu, NULL, (size_t[]){64, 64, 0}));
    ck_assert_ptr_null(group_choose(&choice, &cpu, NULL, (size_t[]){1000000, 0, 0}));
}

START_TEST(shares_divide_the_gpus_and_all_keep_the_cpu)
{
    static const struct {
        uint64_t chosen;
        clsched_share share;
        uint64_t kept;
        int sharers; /* of the first that is kept */
    } CASES[] = {{7, {0, 0}, 7, 1}, {7, {0, 2}, 5, 1}, {7, {1, 2}, 6, 1}, {7, {2, 3}, 5, 2},
                 {7, {1, 3}, 6, 1}, {6, {3, 4}, 6, 4}, {12, {1, 2}, 8, 1}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        uint64_t chosen = CASES[i].chosen;
        int sharers[MOST_DEVICES];
        devices_divide(MACHINE, 4, CASES[i].share, &chosen, sharers);
        ck_assert_uint_eq(chosen, CASES[i].kept);
        ck_assert_int_eq(sharers[__builtin_ctzll(chosen)], CASES[i].sharers);
    }
}

void test_suite(TCase *tests)
{
    tcase_add_test(tests, a_cpu_goes_along_the_rows_of_a_grid);
    tcase_add_test(tests, shares_divide_the_gpus_and_all_keep_the_cpu);
    tcase_add_test(tests, selectors_pick_what_they_say);
    tcase_add_test(tests, a_chosen_group_divides_the_range_and_fits_the_device);
}
