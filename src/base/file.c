#include "base/file.h"

#include "base/text.h"
#include "base/util.h"
#include "base/vec.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *file_read_at(int fd, void *to, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(fd, (char *)to + done, size - done, (off_t)(offset + done)));
        if (count < 0)
            return error_from_errno("cannot read");
        if (count == 0)
            return error_new(CLSCHED_IO, "the file ends too soon; was the copy cut short?");
        done += (size_t)count;
    }
    return NULL;
}

struct error *file_write_at(int fd, const void *from, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const char *next = (const char *)from + done;
        ssize_t count = TEMP_FAILURE_RETRY(pwrite(fd, next, size - done, (off_t)(offset + done)));
        if (count < 0)
            return error_from_errno("cannot write");
        done += (size_t)count;
    }
    return NULL;
}

struct error *file_load(const char *path, size_t limit, char **contents, size_t *size)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_from_errno("%s", path);
    VEC(char) bytes = {0};
    struct error *error = NULL;
    do {
        if (!VEC_RESERVE(&bytes, 16 * KIB)) {
            error = error_no_memory();
            break;
        }
        bytes.count += fread(bytes.at + bytes.count, 1, bytes.capacity - bytes.count - 1, file);
        bytes.at[bytes.count] = '\0';
        if (ferror(file))
            error = error_from_errno("%s", path);
        else if (bytes.count > limit)
            error =
                error_new(CLSCHED_INVALID, "%s: larger than the limit of %s", path, size_text(limit).text);
    } while (!error && !feof(file));
    fclose(file);
    if (error) {
        free(bytes.at);
        return error;
    }
    *contents = bytes.at;
    *size = bytes.count;
    return NULL;
}

struct error *file_make_parents(const char *path)
{
    char *folder = strdup(path);
    if (!folder)
        return error_no_memory();
    struct error *error = NULL;
    for (char *slash = strchr(folder + (*folder == '/'), '/'); slash && !error;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            error = error_from_errno("cannot create the folder %s", folder);
        *slash = '/';
    }
    free(folder);
    return error;
}
