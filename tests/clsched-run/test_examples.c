/* The example graphs that have users' code in them, or a queue. */
#include "command.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

START_TEST(the_simulation_follows_its_closed_form)
{
    char *library = text_format("library=%s", build_path("lib/energy.so"));
    expect(0, "300 items done", source_path("examples/simulation.yaml"), library, "size=10000", "steps=300",
           "--workers", "4", _i ? "--isolate" : NULL);
    free(library);
    char *next = strchr(read_file("energy.csv", NULL), '\n');
    for (int step = 0; step < 300; step++) {
        double expected = 0;
        for (int level = 0; level < 100; level++)
            expected += pow(level + (1 - level) * pow(0.99, step + 1), 2) / 100;
        long item = strtol(next, &next, 10);
        double actual = strtod(next + 1, &next);
        ck_assert_int_eq(item, step);
        ck_assert_double_eq_tol(actual, expected, 1e-4 * expected);
    }
}

/* Sets one element of a stack from write_stack. */
static void set_element(const char *path, size_t index, unsigned char value)
{
    size_t size;
    char *bytes = read_file(path, &size);
    bytes[size - 2 * (4 * 6 * 8 - index)] = (char)value;
    write_file(path, bytes, size);
}

START_TEST(the_batches_pass_through_a_kernel_and_python)
{
    /* A corner counts four times in its own mean. */
    write_stack("in/a.npy", 9);
    set_element("in/a.npy", 2 * 48 + 47, 90);
    write_stack("in/b.npy", 0);
    set_element("in/b.npy", 48 + 3 * 8 + 4, 18);
    /* The system's Python is the one that sees the distribution's NumPy. */
    expect(0, "2 items done", source_path("examples/batches.yaml"), "input=in", "python=/usr/bin/python3");
    assert_file("brightest.csv", "item,peak_0,peak_1,peak_2,peak_3\na,2,5,7,45\nb,1,2,3,2\n");
}

START_TEST(the_queue_leaves_each_flat_plane_as_it_is)
{
    write_stack("a.npy", 100);
    setenv("POCL_DEVICES", "pthread pthread", 1);
    expect(0, "4 items done", source_path("examples/queue.yaml"), "input=a.npy", "planes=4", "iterations=2",
           "sigma=0.5,0.5", "--devices", "all");
    ck_assert_str_eq(folder_contents("planes"), "z0.tif z1.tif z2.tif z3.tif ");
    expect(0, "", source_path("examples/measure.yaml"), "input=planes/z3.tif", "offset=0");
    char *next = strstr(read_file("levels.csv", NULL), "z3,") + 2;
    double least = strtod(next + 1, &next), most = strtod(next + 1, NULL);
    ck_assert(least > 99.9 && most < 100.1);
}

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, the_simulation_follows_its_closed_form, 0, 2);
    tcase_add_test(tests, the_batches_pass_through_a_kernel_and_python);
    tcase_add_test(tests, the_queue_leaves_each_flat_plane_as_it_is);
}
