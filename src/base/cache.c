#include "base/cache.h"

#include "base/file.h"
#include "base/table.h"
#include "base/text.h"
#include "base/util.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An entry is this header, the whole key with its NUL, and the value. */
struct header {
    uint64_t format, value_hash;
};

enum { FORMAT = 1 };

static char *entry_path(const char *key)
{
    static const struct {
        const char *variable, *below;
    } PLACES[] = {{"CLSCHED_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/clsched"}, {"HOME", "/.cache/clsched"}};
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        const char *folder = secure_getenv(PLACES[i].variable);
        if (folder && *folder)
            return text_format("%s%s/%016" PRIx64, folder, PLACES[i].below, hash_bytes(key, strlen(key)));
    }
    return NULL;
}

void *cache_get(const char *key, size_t *size)
{
    char *path = entry_path(key), *entry = NULL;
    size_t entry_size = 0, start = sizeof(struct header) + strlen(key) + 1;
    if (path)
        error_release(file_load(path, GIB, &entry, &entry_size));
    free(path);
    if (entry && entry_size >= start && strcmp(entry + sizeof(struct header), key) == 0) {
        *size = entry_size - start;
        struct header expected = {FORMAT, hash_bytes(entry + start, *size)};
        if (memcmp(entry, &expected, sizeof expected) == 0)
            return memmove(entry, entry + start, *size);
    }
    free(entry);
    return NULL;
}

static bool write_entry(int fd, const char *key, const void *value, size_t size)
{
    struct header header = {FORMAT, hash_bytes(value, size)};
    size_t key_size = strlen(key) + 1;
    struct error *error = file_write_at(fd, &header, sizeof header, 0);
    error_keep_first(&error, file_write_at(fd, key, key_size, sizeof header));
    error_keep_first(&error, file_write_at(fd, value, size, sizeof header + key_size));
    bool written = close(fd) == 0 && !error;
    error_release(error);
    return written;
}

void cache_put(const char *key, const void *value, size_t size)
{
    char *path = entry_path(key);
    char *temporary = path ? text_format("%s.XXXXXX", path) : NULL;
    if (temporary) {
        error_release(file_make_parents(path));
        int fd = mkostemp(temporary, O_CLOEXEC);
        if (fd >= 0 && (!write_entry(fd, key, value, size) || rename(temporary, path) != 0))
            unlink(temporary);
    }
    free(temporary);
    free(path);
}
