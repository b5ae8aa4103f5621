/* Against NumPy and tifffile, through reference.py. Skipped where they are absent. */
#include "base/text.h"
#include "base/util.h"
#include "io/fixtures.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77 };

/* The system's Python, which is the one that sees the distribution's packages. */
static bool run_python(const char *first, const char *second, const char *output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    char *arguments[] = {"/usr/bin/python3", (char *)first, (char *)second, NULL};
    pid_t child;
    int status = -1;
    if (posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

/* Returns what it printed. */
static char *reference(const char *command)
{
    ck_assert(run_python(source_path("tests/io/reference.py"), command, "listing"));
    return read_file("listing", NULL);
}

/* Each line is a path, a dtype and a shape. Returns how many there were. */
static int assert_files_hold(char *listing)
{
    uint64_t seed = 1;
    int count = 0;
    for (char *line; (line = strsep(&listing, "\n")) && *line; count++) {
        const char *path = strsep(&line, " ");
        struct image image = {0};
        ck_assert(dtype_from_name(strsep(&line, " "), &image.layout.dtype));
        while (line)
            image.layout.shape[image.layout.rank++] = strtoull(strsep(&line, " "), NULL, 10);
        if (image.layout.rank == 0)
            image.layout = SHAPED(image.layout.dtype, 1);
        char *bytes = text_format("%s.bytes", path);
        image.data = read_file(bytes, NULL);
        assert_file_holds(path, &image, &seed);
        free(bytes);
    }
    return count;
}

START_TEST(we_read_what_numpy_and_tifffile_write)
{
    ck_assert_int_eq(assert_files_hold(reference("sweep")), 123);
}

START_TEST(numpy_and_tifffile_read_what_we_write)
{
    enum { FILES = 90 };
    uint64_t seed = 2;
    struct image images[FILES];
    char paths[FILES][32];
    for (int i = 0; i < FILES; i++) {
        bool npy = i % 3 == 0;
        images[i] = noise_image(&seed, npy ? random_layout(&seed, 5, 6) : random_layout(&seed, 3, 30));
        snprintf(paths[i], sizeof paths[i], "%d.%s", i, npy ? "npy" : "tif");
        assert_ok(save_image(paths[i], &images[i], i % 3 == 2 ? IO_DEFLATE : IO_UNCOMPRESSED));
    }
    ck_assert_int_eq(assert_files_hold(reference("read_back")), FILES);
    for (int i = 0; i < FILES; i++) {
        assert_file_holds(paths[i], &images[i], &seed);
        free(images[i].data);
    }
}

START_TEST(tifffile_reads_our_voxel_size)
{
    uint64_t seed = 3;
    struct image image = noise_image(&seed, SHAPED(DTYPE_FLOAT32, 3, 4, 5));
    memcpy(image.layout.voxel, (double[]){0.3, 0.108, 0.065}, sizeof image.layout.voxel);
    assert_ok(save_image("a.tif", &image, IO_UNCOMPRESSED));
    ck_assert_str_eq(reference("scale"), "ZYX micron 0.3 0.108 0.065\n");
    free(image.data);
}

START_TEST(special_files_are_read_with_their_scale_or_refused)
{
    static const char *const REFUSED[][2] = {
        {"time.tif", "frames=5"},
        {"channels.tif", "axes CYX"},
        {"one_directory.tif", "single directory"},
        {"ome.tif", "OME-TIFF"},
        {"four.tif", "4 axes"},
        {"rgb.tif", "colour"},
        {"palette.tif", "palette image"},
        {"bits.tif", "1-bit integers"},
        {"half.tif", "16-bit floats"},
        {"complex.tif", "complex numbers"},
        {"lsm.tif", "Zeiss LSM"},
        {"fewer.tif", "fewer.tif: page 6 of 50 lies past the end of the file; was the copy cut short?"},
        {"two_stacks.tif", "10 pages but describes a stack of 5"},
        {"sizes.tif", "pages differ in size"},
        {"thumbnail.tif", "page 2 is a thumbnail"},
        {"cut.tif", "page 2 of 5 lies past the end"},
        {"cut_description.tif", "cut short"},
        {"complex.npy", "'<c8' cannot be read"},
        {"records.npy", "holds records"},
        {"empty.npy", "is empty"},
        {"six.npy", "more than 5 axes"},
    };
    reference("special");
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        assert_fails(load_error(REFUSED[i][0]), REFUSED[i][1]);
    struct image image;
    assert_ok(load_image("scaled.tif", &image));
    ck_assert_double_eq_tol(image.layout.voxel[0], 0.3, 1e-9);
    ck_assert_double_eq_tol(image.layout.voxel[1], 0.108, 1e-9);
    ck_assert_double_eq_tol(image.layout.voxel[2], 0.065, 1e-9);
    free(image.data);
}

void test_suite(TCase *tests)
{
    if (!run_python("-c", "import numpy, tifffile", "/dev/null")) {
        puts("skipped: python3-numpy or python3-tifffile is absent");
        fflush(stdout);
        _exit(EXIT_SKIPPED);
    }
    tcase_add_test(tests, we_read_what_numpy_and_tifffile_write);
    tcase_add_test(tests, numpy_and_tifffile_read_what_we_write);
    tcase_add_test(tests, tifffile_reads_our_voxel_size);
    tcase_add_test(tests, special_files_are_read_with_their_scale_or_refused);
}
