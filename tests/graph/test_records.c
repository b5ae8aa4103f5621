/* The journal's lines. */
#include "base/random.h"
#include "graph/journal/record.h"
#include "support/support.h"

enum { RECORDS = 500, LONGEST = 40 };

struct drawn {
    struct record record;
    char text[LONGEST];
};

/* Numbers of every length, and texts of any bytes. */
static void draw(struct drawn *drawn, uint64_t *seed)
{
    uint64_t numbers[4];
    for (int i = 0; i < 4; i++) {
        uint64_t shift = random_next(seed) % 64;
        numbers[i] = random_next(seed) >> shift;
    }
    for (int i = 0; i < LONGEST; i++)
        drawn->text[i] = (char)random_next(seed);
    size_t size = random_next(seed) % LONGEST;
    drawn->record =
        (struct record){RECORD_ITEM, numbers[0], numbers[1], numbers[2], numbers[3], drawn->text, size};
}

static struct error *expect_next(const struct record *record, void *user)
{
    struct drawn next;
    draw(&next, user);
    ck_assert(record->kind == next.record.kind && record->item == next.record.item &&
              record->name == next.record.name && record->stamp == next.record.stamp &&
              record->birth == next.record.birth && record->size == next.record.size);
    ck_assert_mem_eq(record->text, next.text, record->size);
    return NULL;
}

START_TEST(every_record_is_read_as_it_was_written)
{
    uint64_t writing = 1, reading = 1;
    FILE *file = tmpfile();
    ck_assert(file);
    for (int i = 0; i < RECORDS; i++) {
        struct drawn drawn;
        draw(&drawn, &writing);
        record_print(file, &drawn.record);
    }
    ck_assert_int_eq(fseek(file, 0, SEEK_SET), 0);
    ck_assert_ptr_null(records_read(file, expect_next, &reading));
    ck_assert_uint_eq(reading, writing);
    fclose(file);
}

void test_suite(TCase *tests)
{
    tcase_add_test(tests, every_record_is_read_as_it_was_written);
}
