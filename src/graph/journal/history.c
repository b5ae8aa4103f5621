#include "graph/journal/history.h"

#include "array/identity.h"
#include "base/text.h"
#include "base/util.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static bool mark(struct table *marks, uint64_t key)
{
    return table_put(marks, &key, sizeof key, marks);
}

static bool is_marked(const struct table *marks, uint64_t key)
{
    return table_get(marks, &key, sizeof key);
}

/* The mark of a file that --overwrite allowed to be replaced, whatever it holds. */
static uint64_t consent_to(const struct record *file)
{
    return identity_with_text(file->birth, "consent");
}

static struct error *take(const struct record *record, void *user)
{
    struct history *self = user;
    bool taken = true;
    if (record->kind == RECORD_OUTPUT) {
        taken = mark(&self->marks, record->stamp) && mark(&self->marks, record->birth) &&
                mark(&self->marks,
                     record->stamp ? identity_with_number(record->stamp, record->item) : consent_to(record));
    } else if (record->kind == RECORD_VOID) {
        struct rows *old = (void *)history_item(self, record->item);
        taken = !old || table_put(&self->items, &record->item, sizeof record->item, NULL);
        free(taken ? old : NULL);
    } else if (record->kind == RECORD_ITEM && record->item) {
        struct rows *rows = malloc(sizeof *rows + record->size),
                    *old = (void *)history_item(self, record->item);
        if (rows)
            memcpy(rows->bytes, record->text, rows->size = record->size);
        taken = rows && table_put(&self->items, &record->item, sizeof record->item, rows);
        free(taken ? old : rows);
    }
    return taken ? NULL : error_no_memory();
}

static struct error *take_file(const char *path, void *user)
{
    return records_load(path, take, user);
}

struct error *history_load_locked(struct history *history, const struct place *place)
{
    char *path = text_format("%s/journal", place->folder);
    struct error *error = path ? take_file(path, history) : error_no_memory();
    if (!error)
        error = place_each_run(place, take_file, history);
    free(path);
    return error;
}

/* Another run may be moving records from a run's file to the journal. */
struct error *history_load(struct history *history, const struct place *place)
{
    char *path = text_format("%s/lock", place->folder);
    int lock = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (lock >= 0)
        flock(lock, LOCK_SH);
    struct error *error = path ? history_load_locked(history, place) : error_no_memory();
    if (lock >= 0)
        close(lock);
    free(path);
    return error;
}

void history_free(struct history *history)
{
    table_clear(&history->items, free);
    table_clear(&history->marks, NULL);
}

const struct rows *history_item(const struct history *history, uint64_t item)
{
    return item ? table_get(&history->items, &item, sizeof item) : NULL;
}

bool history_owns(const struct history *history, const struct record *file)
{
    return (file->stamp && is_marked(&history->marks, file->stamp)) ||
           is_marked(&history->marks, file->birth);
}

bool history_finds_changed(const struct history *history, const struct record *file)
{
    return is_marked(&history->marks, file->birth) && !is_marked(&history->marks, consent_to(file)) &&
           !(file->stamp && is_marked(&history->marks, file->stamp));
}

bool history_vouches(const struct history *history, const struct record *file, uint64_t item)
{
    return file->stamp && is_marked(&history->marks, identity_with_number(file->stamp, item));
}

/* ---- Compacting. A name keeps its last few records, since the very last may never have got its file. An
 * item keeps its last record, unless all that it wrote has been outdated. ---- */

enum { KEPT_FOR_A_NAME = 3 };

struct compaction {
    struct table later;             /* for each name and item: how many of its records are still to come */
    struct table outdated, current; /* items that have such outputs */
    size_t all, keys;
    FILE *out;
};

static uint64_t key_of(const struct record *record)
{
    return record->kind == RECORD_OUTPUT ? record->name : record->item;
}

static struct error *count_record(const struct record *record, void *user)
{
    struct compaction *self = user;
    uint64_t key = key_of(record);
    size_t *later = table_get(&self->later, &key, sizeof key);
    if (!later &&
        (!(later = calloc(1, sizeof *later)) || !table_put(&self->later, &key, sizeof key, later))) {
        free(later);
        return error_no_memory();
    }
    self->keys += record->kind == RECORD_OUTPUT && *later == 0;
    self->all += record->kind == RECORD_OUTPUT || *later > 0;
    ++*later;
    return NULL;
}

static struct error *copy_if_current(const struct record *record, void *user)
{
    struct compaction *self = user;
    uint64_t key = key_of(record);
    size_t *later = table_get(&self->later, &key, sizeof key), left = later ? --*later : 0;
    bool is_output = record->kind == RECORD_OUTPUT;
    bool keeps = is_output ? left < KEPT_FOR_A_NAME
                           : !left && record->kind == RECORD_ITEM &&
                                 (is_marked(&self->current, record->item) ||
                                  !is_marked(&self->outdated, record->item));
    if (keeps)
        record_print(self->out, record);
    return !is_output || mark(keeps ? &self->current : &self->outdated, record->item) ? NULL
                                                                                      : error_no_memory();
}

static struct error *rewrite(struct compaction *self, const char *path)
{
    char *next = text_format("%s.new", path);
    if (!next)
        return error_no_memory();
    self->out = fopen(next, "we");
    struct error *error =
        self->out ? records_load(path, copy_if_current, self) : error_from_errno("cannot create %s", next);
    if (!error && (fflush(self->out) != 0 || ferror(self->out) || fdatasync(fileno(self->out)) != 0 ||
                   rename(next, path) != 0))
        error = error_from_errno("cannot write %s", next);
    if (self->out)
        fclose(self->out);
    if (error)
        unlink(next);
    free(next);
    return error;
}

struct error *history_compact(const struct place *place)
{
    enum { NEGLIGIBLE = 32 };
    struct compaction self = {0};
    char *path = text_format("%s/journal", place->folder);
    struct error *error = path ? records_load(path, count_record, &self) : error_no_memory();
    if (!error && self.all > (size_t)2 * KEPT_FOR_A_NAME * self.keys + NEGLIGIBLE)
        error = rewrite(&self, path);
    table_clear(&self.later, free);
    table_clear(&self.outdated, NULL);
    table_clear(&self.current, NULL);
    free(path);
    return error;
}
