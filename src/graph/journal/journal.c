#include "graph/journal/journal.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beyond this many files, one flush of the file system is quicker than one for each. It is not done more
 * often than this. */
enum { MOST_LISTED = 32 };
static const double LARGE_BATCH_SECONDS = 2;

/* A file of this size is on disk before it takes its name, so that it is whole even after a power cut. For a
 * smaller one, that would take longer than the work. */
static const size_t LARGE_OUTPUT = 16 * MIB;

/* Some file systems cannot flush a folder. */
static struct error *check_flush(int result, const char *path)
{
    return result == 0 || errno == EINVAL ? NULL : error_from_errno("cannot write %s to the disk", path);
}

/* What has gone meanwhile needs no flush: a later run will see that it is missing. */
static struct error *flush_path(const char *path, size_t length, int (*flush)(int fd))
{
    char *name = length ? strndup(path, length) : strdup(".");
    int fd = name ? open(name, O_RDONLY | O_CLOEXEC) : -1;
    struct error *error = !name ? error_no_memory() : fd < 0 ? NULL : check_flush(flush(fd), name);
    if (fd >= 0)
        close(fd);
    free(name);
    return error;
}

static struct error *flush_file_systems(const struct table *folders)
{
    struct table seen = {0};
    struct error *error = NULL;
    for (size_t i = 0; i < folders->capacity && !error; i++) {
        const struct table_entry *folder = &folders->entries[i];
        char *path = folder->key ? strndup(folder->key, folder->key_size) : NULL;
        struct stat status;
        if (folder->key && !path)
            error = error_no_memory();
        if (path && stat(path, &status) == 0 && !table_get(&seen, &status.st_dev, sizeof status.st_dev)) {
            table_put(&seen, &status.st_dev, sizeof status.st_dev, &seen);
            error = flush_path(path, folder->key_size, syncfs);
        }
        free(path);
    }
    table_clear(&seen, NULL);
    return error;
}

static void batch_clear(struct batch *batch)
{
    VEC_EACH (output, &batch->outputs)
        free(*output);
    free(batch->outputs.at);
    free(batch->records.at);
    *batch = (struct batch){0};
}

static struct error *save(struct journal *self)
{
    struct batch *batch = &self->saving;
    struct error *error = batch->is_large ? flush_file_systems(&self->intentions.folders) : NULL;
    for (size_t i = 0; i < batch->outputs.count && !batch->is_large && !error; i++)
        error = flush_path(batch->outputs.at[i], strlen(batch->outputs.at[i]), fsync);
    for (size_t i = 0; i < batch->outputs.count && !batch->is_large && !error; i++)
        error = flush_path(batch->outputs.at[i], output_folder_length(batch->outputs.at[i]), fsync);
    if (!error)
        error = tenure_append(&self->tenure, batch->records.at, batch->records.count);
    batch_clear(batch);
    return error;
}

static int save_task(clsched_call *call, void *user)
{
    struct journal *self = user;
    struct error *error = save(self);
    return error_to_call(call, error ? error : check_flush(fdatasync(self->tenure.fd), self->tenure.path));
}

/* For the caller to free. NULL when there is no memory. */
static char *record_text(const struct record *record, size_t *size)
{
    struct draft draft;
    if (draft_begin(&draft))
        record_print(draft.out, record);
    char *text = draft_end(&draft);
    *size = draft.size;
    return text;
}

static bool may_replace(struct witness *witness, const char *path)
{
    const struct journal *self = CONTAINER_OF(witness, struct journal, witness);
    struct record file = {0};
    return self->history.marks.count && record_examine(&file, path, -1, path, &(uint64_t){0}) &&
           history_owns(&self->history, &file);
}

static struct error *announce(struct witness *witness, const struct output *output)
{
    struct journal *self = CONTAINER_OF(witness, struct journal, witness);
    struct record record = {RECORD_OUTPUT, output->rules.item, place_name(&self->place, output->path)};
    uint64_t bytes = 0;
    /* A file with a hidden name is on a network, where its time is settled only by a flush. */
    struct error *error =
        output->temporary && !output->is_output ? check_flush(fsync(output->fd), output->path) : NULL;
    if (!error && !record_examine(&record, output->path, output->fd, output->temporary, &bytes))
        error = error_from_errno("cannot examine it");
    size_t size;
    char *text = error ? NULL : record_text(&record, &size);
    if (!error)
        error = text ? tenure_append(&self->tenure, text, size) : error_no_memory();
    free(text);
    if (!error && bytes >= LARGE_OUTPUT &&
        !(error = check_flush((output->is_output ? syncfs : fsync)(output->fd), output->path)))
        error = check_flush(fdatasync(self->tenure.fd), self->tenure.path);
    return error;
}

static void note_published(struct witness *witness, const struct output *output)
{
    struct journal *self = CONTAINER_OF(witness, struct journal, witness);
    struct batch *next = &self->next;
    pthread_mutex_lock(&self->lock);
    char *path = next->is_large || output->is_output || next->outputs.count == MOST_LISTED
                     ? NULL
                     : strdup(output->path);
    if (!path || !VEC_PUSH(&next->outputs, path)) {
        next->is_large = true;
        free(path);
    }
    pthread_mutex_unlock(&self->lock);
}

struct error *journal_open(struct journal *self, enum entrance entrance)
{
    if (!self->place.folder)
        return NULL;
    self->is_open = true;
    self->witness = (struct witness){self->tenure.tag, may_replace, announce, note_published};
    pthread_mutex_init(&self->lock, NULL);
    return tenure_begin(&self->tenure, &self->place, &self->intentions, entrance);
}

struct error *journal_add_item(struct journal *self, uint64_t item, const char *rows, size_t size)
{
    if (!self->is_open || !item)
        return NULL;
    char *text = record_text(&(struct record){RECORD_ITEM, item, .text = rows, .size = size}, &size);
    pthread_mutex_lock(&self->lock);
    bool added = text && bytes_append(&self->next.records, text, size);
    pthread_mutex_unlock(&self->lock);
    free(text);
    return added ? NULL : error_no_memory();
}

/* A task that never ran has left its batch, whose items are then simply not recorded. */
static struct error *end_saving(struct journal *self)
{
    int status = self->future ? clsched_future_wait(self->future) : 0;
    struct error *error = status ? error_new(status, "%s", clsched_future_error(self->future)) : NULL;
    clsched_future_release(self->future);
    self->future = NULL;
    batch_clear(&self->saving);
    return error;
}

static bool take_batch(struct journal *self, bool even_early)
{
    pthread_mutex_lock(&self->lock);
    bool takes =
        even_early || (self->next.records.count && (!self->next.is_large || clock_now() >= self->due));
    if (takes) {
        self->saving = self->next;
        self->next = (struct batch){0};
        self->due = clock_now() + LARGE_BATCH_SECONDS;
    }
    pthread_mutex_unlock(&self->lock);
    return takes;
}

struct error *journal_tick(struct journal *self, clsched *s)
{
    if (!self->is_open || (self->future && clsched_future_poll(self->future) == CLSCHED_PENDING))
        return NULL;
    struct error *error = end_saving(self);
    if (!error && take_batch(self, false))
        clsched_submit(
            s, CLSCHED_TASK(.host = save_task, .user = self, .name = "the journal", .future = &self->future));
    return error;
}

struct error *journal_save(struct journal *self)
{
    if (!self->is_open || self->tenure.fd < 0)
        return NULL;
    struct error *error = end_saving(self);
    take_batch(self, true);
    error_keep_first(&error, save(self));
    return error;
}

struct error *journal_catch_up(struct journal *self)
{
    struct error *error = journal_save(self);
    if (!error)
        error = tenure_hold(&self->tenure);
    return error ? error : history_load_locked(&self->history, &self->place);
}

struct error *journal_close(struct journal *self)
{
    if (!self->is_open)
        return NULL;
    struct error *error = journal_save(self);
    error_keep_first(&error, tenure_end(&self->tenure));
    pthread_mutex_destroy(&self->lock);
    self->is_open = false;
    return error;
}

void journal_free(struct journal *self)
{
    error_release(journal_close(self));
    history_free(&self->history);
    intentions_free(&self->intentions);
    place_free(&self->place);
}
