/* The quality of the plan's decisions, on the virtual clock. */
#include "plan/workload.h"
#include "support/support.h"

#include <stdlib.h>

static const struct workload FOLDER = {
    .items = 200, .bytes = 256 * MIB, .read = 0.05, .compute = 0.2, .write = 0.1};

struct outcome {
    double seconds;
    int on_device[MAX_DEVICES];
    struct space_totals host, disk, device;
};

static struct outcome run(struct machine machine, const struct workload *workload)
{
    machine_start(&machine);
    struct item *items = workload_run(&machine, workload);
    struct outcome outcome = {machine.now, .host = plan_totals(machine.plan, SPACE_HOST),
                              .disk = plan_totals(machine.plan, SPACE_DISK),
                              .device = plan_totals(machine.plan, SPACE_DEVICE)};
    for (int i = 0; i < workload->items; i++)
        outcome.on_device[items[i].compute.device]++;
    machine_stop(&machine);
    free(items);
    return outcome;
}

START_TEST(reading_ahead_keeps_the_device_busy_in_a_few_items_of_memory)
{
    struct outcome outcome = run(machine_with_gpus(1, 16), &FOLDER);
    ck_assert_double_lt(outcome.seconds, 1.01 * 200 * 0.2);
    ck_assert_uint_le(outcome.host.peak, 10 * FOLDER.bytes);
    ck_assert_uint_le(outcome.device.peak, 8 * FOLDER.bytes);
}

START_TEST(slow_reads_spread_over_the_workers)
{
    struct workload workload = FOLDER;
    workload.read = 2;
    ck_assert_double_lt(run(machine_with_gpus(1, 16), &workload).seconds, 1.3 * 200 * 0.2);
}

static void write_in_lane(struct machine *machine, struct item *item, int index)
{
    static struct lane lane;
    (void)machine, (void)index;
    item->write.task.lane = &lane;
    item->write.seconds = 1;
}

START_TEST(results_do_not_pile_up_before_a_slow_consumer)
{
    struct workload workload = FOLDER;
    workload.adjust = write_in_lane;
    struct outcome outcome = run(machine_with_gpus(1, 4), &workload);
    ck_assert_double_lt(outcome.seconds, 1.01 * 200);
    ck_assert_uint_le(outcome.host.peak + outcome.device.peak, 20 * FOLDER.bytes);
}

START_TEST(reading_ahead_never_causes_a_spill)
{
    struct machine machine = machine_with_gpus(1, 4);
    machine.config.host_budget = (size_t)(2 + _i / 2) * FOLDER.bytes;
    machine.config.devices[0].budget = 2 * FOLDER.bytes;
    machine.config.devices[0].in_host = _i % 2;
    ck_assert_uint_eq(run(machine, &FOLDER).disk.received, 0);
}

START_TEST(a_slow_device_does_not_make_the_run_slower)
{
    static const double SPEEDS[] = {0.5, 0.1, 0.03, 0.01, 0.001};
    struct machine machine = machine_with_gpus(2, 16);
    machine.config.devices[1].in_host = true;
    machine.config.devices[1].speed = SPEEDS[_i];
    ck_assert_double_le(run(machine, &FOLDER).seconds,
                        1.005 * run(machine_with_gpus(1, 16), &FOLDER).seconds);
}

START_TEST(work_does_not_sit_behind_a_device_that_turns_out_slow)
{
    struct machine machine = machine_with_gpus(2, 16);
    machine.true_speeds[1] = 0.02;
    ck_assert_double_le(run(machine, &FOLDER).seconds, 1.01 * 200 * 0.2);
}

static void with_outliers(struct machine *machine, struct item *item, int index)
{
    (void)machine;
    if (index >= 20 && index < 23) {
        item->compute.task.devices = 2;
        item->compute.seconds *= 10;
    }
}

START_TEST(a_device_is_used_again_after_a_run_of_slow_timings)
{
    struct workload workload = FOLDER;
    workload.items = 1000;
    workload.ahead = 12;
    workload.adjust = with_outliers;
    ck_assert_int_gt(run(machine_with_gpus(2, 16), &workload).on_device[1], 300);
}

START_TEST(eviction_takes_the_copy_whose_next_use_is_furthest)
{
    enum { BUFFERS = 9, ROUNDS = 20 };
    static struct sim_task tasks[BUFFERS * ROUNDS];
    struct machine machine = machine_with_gpus(1, 1);
    machine.config.devices[0].budget = (BUFFERS - 1) * MIB;
    machine_start(&machine);
    struct buffer *buffers[BUFFERS];
    for (int i = 0; i < BUFFERS * ROUNDS; i++) {
        if (i < BUFFERS)
            buffers[i] = plan_buffer_new(MIB, NULL);
        tasks[i] = (struct sim_task){.task.runner = RUN_ON_DEVICE, .seconds = 1e-2};
        sim_use(&tasks[i], USE_INOUT, buffers[i % BUFFERS], MIB);
        machine_submit(&machine, &tasks[i], NULL);
    }
    machine_run(&machine, 0);
    /* Evicting the least recently used would fetch every buffer in every round. */
    ck_assert_uint_le(plan_totals(machine.plan, SPACE_DEVICE).received, 2 * ROUNDS * MIB);
    for (int i = 0; i < BUFFERS; i++)
        plan_buffer_release(machine.plan, buffers[i]);
    machine_stop(&machine);
}

START_TEST(a_simulation_keeps_stepping_while_workers_analyse)
{
    enum { STEPS = 200 };
    static struct sim_task tasks[STEPS][2];
    size_t size = _i ? 4 * MIB : 4 * KIB;
    struct machine machine = machine_with_gpus(1, 4);
    machine_start(&machine);
    struct buffer *field = plan_buffer_new(size, NULL);
    for (int i = 0; i < STEPS; i++) {
        tasks[i][0] = (struct sim_task){.task.runner = RUN_ON_DEVICE, .seconds = 5e-3};
        tasks[i][1] = (struct sim_task){.seconds = 20e-3};
        sim_use(&tasks[i][0], USE_INOUT, field, size);
        sim_use(&tasks[i][1], USE_IN, field, size);
        machine_submit(&machine, &tasks[i][0], NULL);
        machine_submit(&machine, &tasks[i][1], NULL);
    }
    machine_run(&machine, 0);
    ck_assert_double_lt(machine.now, 1.1 * STEPS * 5e-3);
    ck_assert_uint_le(plan_totals(machine.plan, SPACE_HOST).peak, 8 * size);
    plan_buffer_release(machine.plan, field);
    machine_stop(&machine);
}

void test_suite(TCase *tests)
{
    tcase_add_test(tests, reading_ahead_keeps_the_device_busy_in_a_few_items_of_memory);
    tcase_add_loop_test(tests, a_simulation_keeps_stepping_while_workers_analyse, 0, 2);
    tcase_add_test(tests, slow_reads_spread_over_the_workers);
    tcase_add_test(tests, results_do_not_pile_up_before_a_slow_consumer);
    tcase_add_loop_test(tests, reading_ahead_never_causes_a_spill, 0, 8);
    tcase_add_loop_test(tests, a_slow_device_does_not_make_the_run_slower, 0, 5);
    tcase_add_test(tests, work_does_not_sit_behind_a_device_that_turns_out_slow);
    tcase_add_test(tests, a_device_is_used_again_after_a_run_of_slow_timings);
    tcase_add_test(tests, eviction_takes_the_copy_whose_next_use_is_furthest);
}
