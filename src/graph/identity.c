#include "graph/identity.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void set_anchor(struct identity *identity, const struct stat *status)
{
    identity->device = status->st_dev;
    identity->inode = status->st_ino;
    identity->is_folder = S_ISDIR(status->st_mode);
    identity->size = offsetof(struct identity, rest) + strlen(identity->rest);
}

void identity_of_status(struct identity *identity, const struct stat *status)
{
    identity->rest[0] = '\0';
    set_anchor(identity, status);
}

/* Follows one name. `found` is the part of the path that exists, and `status` describes it. */
static struct error *follow(char *found, struct stat *status, char *rest, const char *name, int length)
{
    if (length == 0 || (length == 1 && *name == '.'))
        return NULL;
    if (*rest && length == 2 && strncmp(name, "..", 2) == 0) {
        *(char *)memrchr(rest, '/', strlen(rest)) = '\0';
        return NULL;
    }
    if (!*rest) {
        if (!S_ISDIR(status->st_mode))
            return error_new(CLSCHED_INVALID, "%s is not a folder", found + (*found == '.' ? 2 : 1));
        char *end = found + strlen(found);
        sprintf(end, "/%.*s", length, name);
        struct stat next;
        if (stat(found, &next) == 0) {
            *status = next;
            return NULL;
        }
        *end = '\0';
    }
    sprintf(rest + strlen(rest), "/%.*s", length, name);
    return NULL;
}

/* The usual output, which takes one look instead of one for each name. `folder` is room for the path. */
static bool is_new_in_its_folder(struct identity *identity, const char *path, char *folder)
{
    const char *slash = strrchr(path, '/');
    if (!slash || !slash[1 + strspn(slash + 1, ".")])
        return false;
    struct stat status;
    sprintf(folder, "%.*s/", (int)(slash - path), path);
    if (stat(folder, &status) != 0)
        return false;
    sprintf(identity->rest, "%s", slash);
    set_anchor(identity, &status);
    return true;
}

struct error *identity_of_path(struct identity *identity, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        identity_of_status(identity, &status);
        return NULL;
    }
    char found[PATH_MAX] = {*path == '/' ? '/' : '.'};
    if (errno == ENAMETOOLONG || strlen(path) + sizeof "./" > sizeof found)
        return error_new(CLSCHED_INVALID, "the name is too long");
    if (is_new_in_its_folder(identity, path, found + 1))
        return NULL;
    found[1] = '\0';
    if (stat(found, &status) != 0)
        return error_from_errno("cannot look at the working directory");
    identity->rest[0] = '\0';
    struct error *error = NULL;
    for (const char *name = path; *name && !error;) {
        size_t length = strcspn(name, "/");
        error = follow(found, &status, identity->rest, name, (int)length);
        name += length + (name[length] == '/');
    }
    set_anchor(identity, &status);
    return error;
}
