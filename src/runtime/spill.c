#include "runtime/spill.h"

#include "base/text.h"
#include "base/util.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Only the extents that were freed last are searched. The others are holes, which take no disk. */
enum { SEARCHED_EXTENTS = 64 };

/* Spilling to tmpfs would only move the data to other RAM. */
static const char *default_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");
    struct statfs system;
    return folder && statfs(folder, &system) == 0 && system.f_type != TMPFS_MAGIC ? folder : "/var/tmp";
}

struct error *spill_init(struct spill *spill, const char *folder)
{
    *spill = (struct spill){.folder = strdup(folder ? folder : default_folder()), .fd = -1};
    if (!spill->folder)
        return error_no_memory();
    if (folder && access(folder, W_OK | X_OK) != 0)
        return error_from_errno("cannot use the spill folder %s", folder);
    return NULL;
}

void spill_destroy(struct spill *spill)
{
    if (spill->fd >= 0)
        close(spill->fd);
    free(spill->unused.at);
    free(spill->folder);
}

static struct error *create(struct spill *spill)
{
    char *path = text_format("%s/clsched-spill-XXXXXX", spill->folder);
    if (!path)
        return error_no_memory();
    spill->fd = mkostemp(path, O_CLOEXEC);
    struct error *error =
        spill->fd < 0 ? error_from_errno("cannot create a spill file in %s", spill->folder) : NULL;
    if (!error)
        unlink(path);
    free(path);
    return error;
}

struct error *spill_allocate(struct spill *spill, size_t size, struct extent *extent)
{
    struct error *error = spill->fd < 0 ? create(spill) : NULL;
    if (error)
        return error;
    size = round_up(MAX(size, 1), (size_t)sysconf(_SC_PAGESIZE));
    for (size_t back = 1; back <= MIN(spill->unused.count, SEARCHED_EXTENTS); back++) {
        struct extent *unused = &spill->unused.at[spill->unused.count - back];
        if (unused->size < size)
            continue;
        unused->size -= size;
        *extent = (struct extent){unused->offset + unused->size, size};
        if (!unused->size)
            *unused = spill->unused.at[--spill->unused.count];
        return NULL;
    }
    *extent = (struct extent){spill->end, size};
    spill->end += size;
    return NULL;
}

void spill_free(struct spill *spill, struct extent extent)
{
    fallocate(spill->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)extent.offset,
              (off_t)extent.size);
    (void)VEC_PUSH(&spill->unused, extent);
}
