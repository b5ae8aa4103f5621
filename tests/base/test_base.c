#include "base/cache.h"
#include "base/file.h"
#include "base/host.h"
#include "base/random.h"
#include "base/table.h"
#include "base/text.h"
#include "base/util.h"
#include "support/support.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>

START_TEST(sizes_are_powers_of_1024_however_they_are_typed)
{
    static const struct {
        const char *text;
        size_t bytes;
    } CASES[] = {{"4096", 4096},    {"512M", 512 * MIB}, {"8g", 8 * GIB}, {"1.5G", 1536 * MIB},
                 {"2 GB", 2 * GIB}, {"3KiB", 3 * KIB},   {"7B", 7}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        size_t bytes = 0;
        assert_ok(size_parse(CASES[i].text, &bytes));
        ck_assert_uint_eq(bytes, CASES[i].bytes);
    }
    ck_assert_str_eq(size_text(1536 * MIB).text, "1.5 GiB");
    ck_assert_str_eq(size_text(1023).text, "1023 bytes");
}

START_TEST(what_is_not_a_size_is_refused)
{
    static const char *const CASES[] = {"", "G", "-1G", "1,5G", "8X", "nan", "inf", "1e30", "8Gs"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_fails(size_parse(CASES[i], &(size_t){0}), "is not a size");
}

START_TEST(a_wrapped_error_keeps_its_status_and_cause)
{
    errno = ENOENT;
    struct error *error = error_wrap(error_from_errno("a.tif"), "item %d", 3);
    ck_assert_int_eq(error->status, CLSCHED_IO);
    assert_fails(error, "item 3: a.tif: No such file");
}

START_TEST(the_table_agrees_with_an_array)
{
    enum { KEYS = 500 };
    static char values[KEYS];
    void *expected[KEYS] = {0};
    struct table table = {0};
    uint64_t seed = 1;
    for (int i = 0; i < 2 * KEYS; i++) {
        int key = random_below(&seed, KEYS);
        expected[key] = &values[random_below(&seed, KEYS)];
        ck_assert(table_put(&table, &key, sizeof key, expected[key]));
    }
    for (int key = 0; key < KEYS; key++)
        ck_assert_ptr_eq(table_get(&table, &key, sizeof key), expected[key]);
    table_clear(&table, NULL);
}

/* A hash alone tells a changed graph from the one that ran. The last byte of a word is the hardest to spread.
 */
START_TEST(texts_that_differ_in_neighbouring_words_have_different_hashes)
{
    static const char LETTERS[] = " 0123456789.+-*/x";
    enum { N = sizeof LETTERS - 1 };
    struct table seen = {0};
    for (int i = 0; i < N * N * N * N; i++) {
        char text[] = "x * 11.8 + x * 8";
        text[7] = LETTERS[i % N];
        text[11] = LETTERS[i / N % N];
        text[12] = LETTERS[i / N / N % N];
        text[15] = LETTERS[i / N / N / N];
        uint64_t hash = hash_bytes(text, sizeof text);
        if (table_get(&seen, &hash, sizeof hash) || !table_put(&seen, &hash, sizeof hash, &seen))
            ck_abort_msg("'%s' has the hash of an earlier text", text);
    }
    table_clear(&seen, NULL);
}

START_TEST(a_damaged_cache_entry_is_a_miss)
{
    setenv("CLSCHED_CACHE_DIR", "cache/below", 1);
    size_t size;
    cache_put("key", "value", 6);
    char *value = cache_get("key", &size);
    ck_assert_str_eq(value, "value");
    free(value);
    ck_assert_ptr_null(cache_get("other", &size));

    glob_t entries;
    ck_assert(glob("cache/below/*", 0, NULL, &entries) == 0 && entries.gl_pathc == 1);
    size_t entry_size;
    char *entry = read_file(entries.gl_pathv[0], &entry_size);
    for (size_t i = 0; i < entry_size; i++) {
        entry[i] ^= 1;
        write_file(entries.gl_pathv[0], entry, entry_size);
        ck_assert_ptr_null(cache_get("key", &size));
        entry[i] ^= 1;
        write_file(entries.gl_pathv[0], entry, i);
        ck_assert_ptr_null(cache_get("key", &size));
    }
    globfree(&entries);
}

START_TEST(the_lowest_cgroup_limit_above_the_process_counts)
{
    write_text("v2", "0::/job/step\n");
    write_text("fs/job/step/memory.max", "max\n");
    write_text("fs/job/memory.max", "1000\n");
    ck_assert_uint_eq(cgroup_memory_limit("v2", "fs"), 1000);
    write_text("v1", "5:cpu:/\n4:memory:/job\n");
    write_text("fs/memory/job/memory.limit_in_bytes", "2000\n");
    ck_assert_uint_eq(cgroup_memory_limit("v1", "fs"), 2000);
    ck_assert_uint_eq(cgroup_memory_limit("absent", "fs"), SIZE_MAX);
}

START_TEST(a_file_past_the_limit_is_refused)
{
    char *contents;
    assert_fails(file_load("/dev/zero", MIB, &contents, &(size_t){0}), "larger than the limit of 1 MiB");
}

void test_suite(TCase *tests)
{
    tcase_add_test(tests, sizes_are_powers_of_1024_however_they_are_typed);
    tcase_add_test(tests, what_is_not_a_size_is_refused);
    tcase_add_test(tests, a_wrapped_error_keeps_its_status_and_cause);
    tcase_add_test(tests, the_table_agrees_with_an_array);
    tcase_add_test(tests, texts_that_differ_in_neighbouring_words_have_different_hashes);
    tcase_add_test(tests, a_damaged_cache_entry_is_a_miss);
    tcase_add_test(tests, the_lowest_cgroup_limit_above_the_process_counts);
    tcase_add_test(tests, a_file_past_the_limit_is_refused);
}
