#include "graph/journal/tenure.h"

#include "base/file.h"
#include "base/text.h"
#include "graph/journal/history.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *intentions_add_folder(struct intentions *self, const char *path)
{
    size_t length = output_folder_length(path);
    return table_put(&self->folders, length ? path : "./", length ? length : 2, self) ? NULL
                                                                                      : error_no_memory();
}

struct error *intentions_add(struct intentions *self, const struct place *place, const char *path)
{
    return VEC_PUSH(&self->names, place_name(place, path)) ? intentions_add_folder(self, path)
                                                           : error_no_memory();
}

void intentions_keep_only_folders(struct intentions *self)
{
    self->names.count = self->records.count = 0;
    text_list_clear(&self->changed);
}

void intentions_free(struct intentions *self)
{
    free(self->names.at);
    free(self->records.at);
    text_list_clear(&self->changed);
    table_clear(&self->folders, NULL);
    *self = (struct intentions){0};
}

/* A run that leaves nothing removes the folder with the lock in it, so one that has waited for that lock
 * starts over. Where the file system has no locks, runs go on without. */
static struct error *lock_place(const struct place *place, int *fd)
{
    char *path = text_format("%s/lock", place->folder);
    struct error *error = path ? NULL : error_no_memory();
    for (*fd = -1; !error && *fd < 0 && !(error = file_make_parents(path));) {
        struct stat status;
        if ((*fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0) {
            error = errno == ENOENT && access(place->folder, F_OK) != 0 && lstat(place->folder, &status) != 0
                        ? NULL
                        : error_from_errno("cannot create %s", path);
        } else if (flock(*fd, LOCK_EX) == 0 && fstat(*fd, &status) == 0 && status.st_nlink == 0) {
            close(*fd);
            *fd = -1;
        }
    }
    free(path);
    return error;
}

/* ---- Moving a run's records to the journal ---- */

struct merger {
    const struct place *place;
    const char *dead; /* the tag of a run that left its hidden files behind, or NULL */
    char *path;
    FILE *journal; /* opened for the first record */
};

static struct error *merge_record(const struct record *record, void *user)
{
    struct merger *self = user;
    if (record->kind == RECORD_FOLDER && self->dead) {
        char *folder = text_format("%s%s", *record->text == '/' ? "" : self->place->beside, record->text);
        if (folder)
            output_remove_leftovers(*folder ? folder : ".", self->dead);
        free(folder);
    }
    if (record->kind == RECORD_FOLDER || record->kind == RECORD_CLAIM)
        return NULL;
    if (!self->journal && !(self->journal = fopen(self->path, "ae")))
        return error_from_errno("cannot write %s", self->path);
    record_print(self->journal, record);
    return NULL;
}

/* With the lock. The run's file stays if this fails, and is as good as the journal to those who read. */
static struct error *merge(const struct place *place, const char *run, bool is_dead)
{
    struct merger self = {place, is_dead ? strrchr(run, '-') + 1 : NULL,
                          text_format("%s/journal", place->folder)};
    struct error *error = self.path ? records_load(run, merge_record, &self) : error_no_memory();
    if (!error && self.journal &&
        (fflush(self.journal) != 0 || ferror(self.journal) || fdatasync(fileno(self.journal)) != 0))
        error = error_from_errno("cannot write %s", self.path);
    if (self.journal)
        fclose(self.journal);
    if (!error)
        unlink(run);
    free(self.path);
    return error;
}

/* ---- Meeting the other runs ---- */

struct meeting {
    const struct place *place;
    const struct intentions *intentions;
    bool overlaps;
};

static struct error *compare_claim(const struct record *record, void *user)
{
    struct meeting *self = user;
    const struct intentions *ours = self->intentions;
    self->overlaps |=
        record->kind == RECORD_CLAIM && ours->names.count &&
        bsearch(&record->name, ours->names.at, ours->names.count, sizeof record->name, compare_u64);
    return NULL;
}

static struct error *meet(const char *run, void *user)
{
    struct meeting *self = user;
    int fd = open(run, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("cannot read %s", run);
    bool is_dead = flock(fd, LOCK_SH | LOCK_NB) == 0, is_alive = !is_dead && errno == EWOULDBLOCK;
    close(fd);
    struct error *error = is_dead    ? merge(self->place, run, true)
                          : is_alive ? records_load(run, compare_claim, self)
                                     : NULL;
    if (!error && self->overlaps)
        error = error_new(CLSCHED_INVALID,
                          "another run is writing the same outputs in %s; wait for it, or stop it",
                          *self->place->beside ? self->place->beside : "this folder");
    return error;
}

/* A folder is named from the journal's own where it can be, so that they may move together. */
static void print_folder(FILE *out, const struct place *place, const struct table_entry *folder)
{
    const char *path = folder->key;
    size_t length = strlen(place->beside);
    bool is_within = folder->key_size >= length && memcmp(path, place->beside, length) == 0;
    bool is_elsewhere = !is_within && *path != '/' && place->working;
    size_t skipped = is_within ? length : 0;
    char *text = text_format("%s%s%.*s", is_elsewhere ? place->working : "", is_elsewhere ? "/" : "",
                             (int)(folder->key_size - skipped), path + skipped);
    if (text)
        record_print(out, &(struct record){RECORD_FOLDER, .text = text, .size = strlen(text)});
    free(text);
}

static struct error *declare(struct tenure *self, const struct intentions *intentions)
{
    self->fd = open(self->path, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (self->fd < 0)
        return error_from_errno("cannot create %s", self->path);
    flock(self->fd, LOCK_EX);
    FILE *out = fopen(self->path, "ae");
    if (!out)
        return error_from_errno("cannot write %s", self->path);
    for (size_t i = 0; i < intentions->folders.capacity; i++)
        if (intentions->folders.entries[i].key)
            print_folder(out, self->place, &intentions->folders.entries[i]);
    VEC_EACH (name, &intentions->names)
        record_print(out, &(struct record){RECORD_CLAIM, .name = *name});
    VEC_EACH (record, &intentions->records)
        record_print(out, record);
    bool failed = ferror(out);
    return fclose(out) != 0 || failed ? error_from_errno("cannot write %s", self->path) : NULL;
}

struct error *tenure_begin(struct tenure *self, const struct place *place, struct intentions *intentions,
                           enum entrance entrance)
{
    *self = (struct tenure){place, .fd = -1, .lock = -1, .found = output_existing_length(place->beside)};
    if (intentions->names.count)
        qsort(intentions->names.at, intentions->names.count, sizeof *intentions->names.at, compare_u64);
    int lock = -1;
    struct error *error = output_new_tag(self->tag);
    if (!error && !(self->path = text_format("%s/" RUN_PREFIX "%s", place->folder, self->tag)))
        error = error_no_memory();
    if (!error && !(error = lock_place(place, &lock)) && entrance != ENTER_AS_HELPER)
        error = place_each_run(place, meet, &(struct meeting){place, intentions});
    if (!error && entrance == ENTER_AND_TIDY)
        error = history_compact(place);
    if (!error)
        error = declare(self, intentions);
    if (lock >= 0)
        close(lock);
    return error;
}

struct error *tenure_append(const struct tenure *self, const char *text, size_t size)
{
    for (ssize_t written; size > 0; size -= (size_t)written, text += written)
        if ((written = write(self->fd, text, size)) < 0)
            return error_from_errno("cannot write %s", self->path);
    return NULL;
}

static struct error *count_run(const char *path, void *count)
{
    (void)path;
    ++*(int *)count;
    return NULL;
}

/* With the lock. */
static void remove_if_unused(const struct tenure *self)
{
    const struct place *place = self->place;
    char *journal = text_format("%s/journal", place->folder), *lock = text_format("%s/lock", place->folder);
    int runs = 0;
    error_release(place_each_run(place, count_run, &runs));
    if (journal && lock && !runs && access(journal, F_OK) != 0 && unlink(lock) == 0)
        do
            lock[output_folder_length(lock)] = '\0';
        while (strlen(lock) > self->found && rmdir(lock) == 0);
    free(journal);
    free(lock);
}

struct error *tenure_hold(struct tenure *self)
{
    return self->lock < 0 ? lock_place(self->place, &self->lock) : NULL;
}

struct error *tenure_end(struct tenure *self)
{
    struct error *error = self->fd < 0 ? NULL : tenure_hold(self);
    int lock = self->lock;
    if (lock >= 0 && !(error = merge(self->place, self->path, false))) {
        /* NFS would keep a file that is open, under another name. */
        close(self->fd);
        self->fd = -1;
        remove_if_unused(self);
    }
    if (lock >= 0)
        close(lock);
    if (self->fd >= 0)
        close(self->fd);
    free(self->path);
    *self = (struct tenure){.fd = -1, .lock = -1};
    return error;
}
