#include "graph/listing.h"

#include "base/table.h"
#include "base/text.h"
#include "graph/identity.h"
#include "io/io.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_NAMED = 100 };

struct lister {
    struct listing *listing;
    bool stack;
    struct table excluded;
    text_list passed_over;
};

/* What a path is to a `foreach`. */
enum role { ROLE_IMAGE, ROLE_IMAGE_FOLDER, ROLE_FOLDER, ROLE_OTHER, ROLE_EXCLUDED, ROLE_HIDDEN };

static int compare_items(const void *a, const void *b)
{
    return natural_compare(((const struct item *)a)->path, ((const struct item *)b)->path);
}

static int compare_texts(const void *a, const void *b)
{
    return natural_compare(*(char *const *)a, *(char *const *)b);
}

static char *without_final_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return strndup(path, length);
}

static char *name_of(const char *path)
{
    const char *last = basename(path);
    char *real = strcmp(last, ".") == 0 || strcmp(last, "..") == 0 ? realpath(path, NULL) : NULL;
    if (real)
        last = basename(real);
    char *name = strndup(last, io_stem_length(last));
    free(real);
    return name;
}

/* A program would take a path that starts with a hyphen for an option. */
static struct error *add_item(struct lister *lister, const char *path)
{
    struct item item = {.path = text_format("%s%s", *path == '-' ? "./" : "", path), .name = name_of(path)};
    if (item.path && item.name && VEC_PUSH(&lister->listing->items, item))
        return NULL;
    free(item.path);
    free(item.name);
    return error_no_memory();
}

/* A link that leads nowhere goes by its name, so that a lost image fails as an item. */
static enum role role_of(const struct lister *lister, const char *path, bool named_by_user)
{
    const char *last = basename(path);
    if (!named_by_user && (*last == '.' || strcasecmp(last, "Thumbs.db") == 0))
        return ROLE_HIDDEN;
    struct stat status = {0};
    if (stat(path, &status) == 0 && !named_by_user) {
        struct identity file;
        identity_of_status(&file, &status);
        if (table_get(&lister->excluded, &file, file.size))
            return ROLE_EXCLUDED;
    }
    enum io_entry entry = io_classify(path, S_ISDIR(status.st_mode));
    if (S_ISDIR(status.st_mode))
        return entry == IO_FOLDER ? ROLE_FOLDER : ROLE_IMAGE_FOLDER;
    return entry == IO_OTHER ? ROLE_OTHER : ROLE_IMAGE;
}

static struct error *pass_over(struct lister *lister, const char *path, enum role role)
{
    if (role == ROLE_HIDDEN)
        return NULL;
    const char *remark = role == ROLE_EXCLUDED ? " (read outside the loop)" : role == ROLE_FOLDER ? "/" : "";
    return text_list_push(&lister->passed_over, text_format("%s%s", path, remark));
}

static struct error *read_folder(const char *folder, text_list *paths)
{
    DIR *stream = opendir(folder);
    if (!stream)
        return error_from_errno("cannot list %s", folder);
    struct error *error = NULL;
    while (!error) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry) {
            error = errno ? error_from_errno("cannot list %s", folder) : NULL;
            break;
        }
        error = text_list_push(paths,
                               text_format("%s/%s", strcmp(folder, "/") != 0 ? folder : "", entry->d_name));
    }
    closedir(stream);
    return error;
}

static bool holds_image(const struct lister *lister, const text_list *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (role_of(lister, paths->at[i], false) == ROLE_IMAGE)
            return true;
    return false;
}

/* With `stack`, a folder is one item; but one that has no image file of its own stands for the folders in it.
 */
static struct error *take_folder(struct lister *lister, const char *folder)
{
    text_list paths = {0};
    struct error *error = read_folder(folder, &paths);
    if (!error && lister->stack && holds_image(lister, &paths)) {
        error = add_item(lister, folder);
        text_list_clear(&paths);
    }
    for (size_t i = 0; !error && i < paths.count; i++) {
        enum role role = role_of(lister, paths.at[i], false);
        bool wanted = role == ROLE_IMAGE_FOLDER || role == (lister->stack ? ROLE_FOLDER : ROLE_IMAGE);
        error = wanted ? add_item(lister, paths.at[i]) : pass_over(lister, paths.at[i], role);
    }
    text_list_clear(&paths);
    return error;
}

static struct error *take(struct lister *lister, const char *spelling, bool named_by_user, bool any_file)
{
    char *path = without_final_slashes(spelling);
    if (!path)
        return error_no_memory();
    enum role role = role_of(lister, path, named_by_user);
    struct error *error;
    if (role == ROLE_FOLDER)
        error = take_folder(lister, path);
    else if (role == ROLE_IMAGE || role == ROLE_IMAGE_FOLDER || (role == ROLE_OTHER && any_file))
        error = add_item(lister, path);
    else
        error = pass_over(lister, path, role);
    free(path);
    return error;
}

/* "*.dat" says which files are meant, while a glob that ends in * is like a folder. */
static struct error *take_glob(struct lister *lister, const char *pattern, const char *path)
{
    glob_t matches = {0};
    int status = glob(pattern, GLOB_NOSORT, NULL, &matches);
    struct error *error = NULL;
    if (status == GLOB_NOSPACE)
        error = error_no_memory();
    else if (status)
        error = INVALID("no file matches %s", path);
    for (size_t i = 0; !error && i < matches.gl_pathc; i++)
        error = take(lister, matches.gl_pathv[i], false, pattern[strlen(pattern) - 1] != '*');
    globfree(&matches);
    return error;
}

static struct error *take_pattern(struct lister *lister, const char *path, const char *pattern)
{
    size_t before = lister->listing->items.count;
    struct stat status;
    struct error *error;
    if (lstat(path, &status) == 0)
        error = take(lister, path, true, true);
    else if (strpbrk(path, "*?["))
        error = take_glob(lister, pattern, path);
    else
        error = error_from_errno("%s", path);
    if (!error && lister->listing->items.count == before)
        error = INVALID("there is no image in %s", path);
    return error;
}

static char *describe_passed_over(text_list *paths)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    if (!out)
        return NULL;
    qsort(paths->at, paths->count, sizeof *paths->at, compare_texts);
    fprintf(out, "passed over %zu %s:", paths->count, paths->count == 1 ? "entry" : "entries");
    for (size_t i = 0; i < MIN(paths->count, (size_t)MOST_NAMED); i++)
        fprintf(out, "%s %s", i ? "," : "", paths->at[i]);
    if (paths->count > MOST_NAMED)
        fprintf(out, ", and %zu more", paths->count - MOST_NAMED);
    return draft_end(&draft);
}

static struct error *exclude(struct lister *lister, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    struct identity file;
    identity_of_status(&file, &status);
    return table_put(&lister->excluded, &file, file.size, lister) ? NULL : error_no_memory();
}

struct error *listing_make(struct listing *listing, const struct listing_request *request)
{
    *listing = (struct listing){0};
    struct lister lister = {.listing = listing, .stack = request->stack};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < request->excluded.count; i++)
        error = exclude(&lister, request->excluded.at[i]);
    for (size_t i = 0; !error && i < request->paths.count; i++)
        error = take_pattern(&lister, request->paths.at[i], request->globs.at[i]);
    if (listing->items.count)
        qsort(listing->items.at, listing->items.count, sizeof *listing->items.at, compare_items);
    if (lister.passed_over.count)
        listing->passed_over = describe_passed_over(&lister.passed_over);
    text_list_clear(&lister.passed_over);
    table_clear(&lister.excluded, NULL);
    return error;
}

void listing_free(struct listing *listing)
{
    VEC_EACH (item, &listing->items) {
        free(item->path);
        free(item->name);
    }
    free(listing->items.at);
    free(listing->passed_over);
}
