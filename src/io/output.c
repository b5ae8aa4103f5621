#include "io/output.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define HIDDEN ".clsched-"

static struct error *already_exists(void)
{
    return error_new(CLSCHED_IO,
                     "already exists; use --overwrite to replace it, or in C the setting overwrite");
}

size_t output_folder_length(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    while (length > 0 && path[length - 1] != '/')
        length--;
    return length;
}

size_t output_existing_length(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s.", path);
    do
        folder[output_folder_length(folder)] = '\0';
    while (folder[*folder == '/'] && access(folder, F_OK) != 0);
    return strlen(folder);
}

static bool may_replace(const struct output *output)
{
    struct witness *witness = output->rules.witness;
    return output->rules.overwrite || (witness && witness->may_replace(witness, output->path));
}

/* A file with no name leaves nothing behind even after a kill, but naming it later takes /proc. */
static int open_unnamed(const char *path)
{
    char *folder = text_format("%.*s.", (int)output_folder_length(path), path);
    static atomic_bool has_proc;
    if (!has_proc)
        has_proc = access("/proc/self/fd", F_OK) == 0;
    int fd = folder && has_proc ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666) : -1;
    free(folder);
    return fd;
}

/* Returns 0, or -1 with errno set. It never replaces a file. */
static int link_unnamed(int fd, const char *name)
{
    char handle[32];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, handle, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

struct error *output_new_tag(char tag[OUTPUT_TAG_SIZE])
{
    unsigned long long noise;
    if (getentropy(&noise, sizeof noise) != 0)
        return error_from_errno("cannot choose a temporary name");
    snprintf(tag, OUTPUT_TAG_SIZE, "%016llx", noise);
    return NULL;
}

/* A path beside the output. */
static struct error *hidden_name(const struct output *output, char **name)
{
    char own[OUTPUT_TAG_SIZE];
    struct error *error = output_new_tag(own);
    *name = error ? NULL
                  : text_format("%.*s" HIDDEN "%s-%s.tmp", (int)output_folder_length(output->path),
                                output->path, output->rules.witness ? output->rules.witness->tag : "", own);
    return error || *name ? error : error_no_memory();
}

/* Links the unnamed file under a hidden name, or creates a file there if none is open. */
static struct error *take_hidden_name(struct output *output)
{
    char *name = NULL;
    struct error *error = hidden_name(output, &name);
    if (error)
        return error;
    int result = output->fd >= 0 ? link_unnamed(output->fd, name)
                                 : (output->fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
    if (result >= 0) {
        output->temporary = name;
        return NULL;
    }
    error = error_from_errno("cannot create");
    free(name);
    return error;
}

static struct error *check_target(const struct output *output)
{
    struct stat status;
    if (lstat(output->path, &status) != 0)
        return errno == ENOENT ? NULL : error_from_errno("cannot create");
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return error_new(CLSCHED_IO, "exists and is not a regular file; choose another name");
    return may_replace(output) ? NULL : already_exists();
}

struct error *output_open(struct output *output, const char *path, struct output_rules rules)
{
    *output = (struct output){.path = strdup(path), .fd = -1, .rules = rules};
    struct error *error = output->path ? check_target(output) : error_no_memory();
    /* The folder is usually there already. */
    if (!error && (output->fd = open_unnamed(path)) < 0 && !(error = file_make_parents(path)) &&
        (output->fd = open_unnamed(path)) < 0)
        error = take_hidden_name(output);
    if (error)
        output_discard(output);
    return error_wrap(error, "%s", path);
}

static FTS *walk_folder(const char *path)
{
    return fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
}

void output_remove_folder(const char *path)
{
    FTS *walk = walk_folder(path);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info != FTS_D)
            remove(entry->fts_path);
    if (walk)
        fts_close(walk);
}

void output_remove_leftovers(const char *folder, const char *tag)
{
    char *start = text_format(HIDDEN "%s-", tag);
    DIR *listing = start ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *path = strncmp(entry->d_name, start, strlen(start)) == 0
                         ? text_format("%s/%s", folder, entry->d_name)
                         : NULL;
        if (path)
            output_remove_folder(path);
        free(path);
    }
    if (listing)
        closedir(listing);
    free(start);
}

static struct error *check_target_folder(const struct output *output, bool *exists)
{
    struct stat status;
    if (!(*exists = lstat(output->path, &status) == 0))
        return errno == ENOENT ? NULL : error_from_errno("cannot create");
    if (!S_ISDIR(status.st_mode) || !output->is_output(output->path, 0))
        return error_new(CLSCHED_IO, "exists and is not an earlier output, so it stays; choose another name");
    if (!may_replace(output))
        return already_exists();
    FTS *walk = walk_folder(output->path);
    struct error *error = walk ? NULL : error_no_memory();
    for (const FTSENT *entry; !error && (entry = fts_read(walk));) {
        bool plain = entry->fts_info == FTS_F || entry->fts_info == FTS_D || entry->fts_info == FTS_DP;
        if (entry->fts_level > 0 && !(plain && output->is_output(entry->fts_name, entry->fts_level)))
            error =
                error_new(CLSCHED_IO, "replacing it would also delete %s; move that, or choose another name",
                          entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    return error;
}

struct error *output_open_folder(struct output *output, const char *path, struct output_rules rules,
                                 output_test *is_output, const char *lent)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    *output =
        (struct output){.path = strndup(path, length), .fd = -1, .rules = rules, .is_output = is_output};
    bool exists;
    char *name = NULL;
    struct error *error = output->path ? check_target_folder(output, &exists) : error_no_memory();
    if (!error && !(error = file_make_parents(output->path)) && !lent)
        error = hidden_name(output, &name);
    if (!error && lent && !(name = strdup(lent)))
        error = error_no_memory();
    if (!error) {
        if ((output->is_lent = lent) || mkdir(name, 0777) == 0) {
            output->temporary = name;
            name = NULL;
            output->fd = open(output->temporary, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        }
        error = output->fd < 0 ? error_from_errno("cannot create") : NULL;
    }
    free(name);
    if (error)
        output_discard(output);
    return error_wrap(error, "%s", path);
}

struct error *output_append(struct output *output, const void *bytes, size_t size)
{
    struct error *error = file_write_at(output->fd, bytes, size, output->appended);
    output->appended += size;
    return error_wrap(error, "%s", output->path);
}

/* Returns 0, or -1 with errno set. NFS lacks the first way, and some FUSE mounts the second as well. */
static int rename_without_replacing(const char *from, const char *to)
{
    int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    if (result == 0 || errno == EEXIST)
        return result;
    if (link(from, to) == 0) {
        unlink(from);
        return 0;
    }
    if (errno != EEXIST && access(to, F_OK) != 0)
        return rename(from, to);
    errno = EEXIST;
    return -1;
}

static struct error *publish(struct output *output)
{
    /* Network file systems report a full disk only here. */
    int closed = close(output->fd);
    output->fd = -1;
    if (closed != 0)
        return error_from_errno("cannot write");
    if ((may_replace(output) ? rename : rename_without_replacing)(output->temporary, output->path) != 0)
        return errno == EEXIST ? already_exists() : error_from_errno("cannot give the file its name");
    free(output->temporary);
    output->temporary = NULL;
    return NULL;
}

/* What it will replace must not end up where a folder is lent from. */
static struct error *take_over(struct output *output)
{
    char *name = NULL;
    struct error *error = hidden_name(output, &name);
    if (!error && rename(output->temporary, name) != 0)
        error = error_from_errno("cannot give the folder its name");
    free(error ? name : output->temporary);
    output->temporary = error ? output->temporary : name;
    output->is_lent = error;
    return error;
}

/* What it replaces is left under `temporary`, for output_discard to remove. */
static struct error *publish_folder(struct output *output)
{
    bool exists;
    struct error *error = check_target_folder(output, &exists);
    if (error || (output->is_lent && (error = take_over(output))) ||
        (exists && renameat2(AT_FDCWD, output->temporary, AT_FDCWD, output->path, RENAME_EXCHANGE) == 0))
        return error;
    /* NFS cannot exchange, so there the name is free for a moment. */
    char *old = NULL;
    if (exists && !(error = hidden_name(output, &old)) && rename(output->path, old) != 0)
        error = error_from_errno("cannot replace it");
    if (!error && rename(output->temporary, output->path) != 0) {
        error = error_from_errno("cannot give the folder its name");
        if (old)
            rename(old, output->path);
    }
    free(error ? old : output->temporary);
    if (!error)
        output->temporary = old;
    return error;
}

struct error *output_commit(struct output *output)
{
    struct witness *witness = output->rules.witness;
    struct error *error = witness ? witness->announce(witness, output) : NULL;
    if (!error && !output->temporary && link_unnamed(output->fd, output->path) != 0)
        error = take_hidden_name(output);
    if (!error && output->temporary)
        error = output->is_output ? publish_folder(output) : publish(output);
    if (!error && witness)
        witness->note_published(witness, output);
    error = error_wrap(error, "%s", output->path);
    output_discard(output);
    return error;
}

void output_discard(struct output *output)
{
    if (output->path && output->fd >= 0)
        close(output->fd);
    if (output->temporary && output->is_output && !output->is_lent)
        output_remove_folder(output->temporary);
    else if (output->temporary && !output->is_output)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}

struct error *output_move_aside(const char *path, char **aside)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return NULL;
    int length = (int)strlen(path), number = 0;
    while (length > 1 && path[length - 1] == '/')
        length--;
    char *name = NULL;
    do {
        free(name);
        name = text_format("%.*s.changed-%d", length, path, ++number);
    } while (name && lstat(name, &status) == 0);
    struct error *error = !name                     ? error_no_memory()
                          : rename(path, name) != 0 ? error_from_errno("cannot rename %s to %s", path, name)
                                                    : NULL;
    if (error)
        free(name);
    else
        *aside = name;
    return error;
}
