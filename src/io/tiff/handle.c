#include "io/tiff/tiff.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Returning 1 keeps a message from libtiff's global handlers, which print. */
static int on_error(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments)
{
    (void)tiff, (void)module;
    struct handle *handle = user;
    if (!*handle->complaint) {
        handle->cause = errno;
        vsnprintf(handle->complaint, sizeof handle->complaint, format, arguments);
    }
    return 1;
}

/* Most warnings are about private tags. But a tag that was cut off, which may be the one that says what the
 * pages mean, and damaged JPEG data are only warnings too. */
static int on_warning(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments)
{
    struct handle *handle = user;
    if (strstr(format, "IO error") || (module && strcmp(module, "JPEGLib") == 0)) {
        handle->lost_data = true;
        on_error(tiff, user, module, format, arguments);
    }
    return 1;
}

struct error *handle_open(struct handle *handle, int fd, const char *mode)
{
    *handle = (struct handle){0};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return error_no_memory();
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, handle);
    errno = 0;
    handle->tiff = TIFFFdOpenExt(fd, "TIFF", mode, options);
    TIFFOpenOptionsFree(options);
    return handle->tiff ? NULL : handle_error(handle, *mode == 'r' ? "not a readable TIFF" : "cannot write");
}

void handle_close(struct handle *handle)
{
    if (handle->tiff)
        TIFFCleanup(handle->tiff);
    handle->tiff = NULL;
}

struct error *handle_error(const struct handle *handle, const char *what)
{
    /* libtiff's own words for these do not give the cause. Any other errno may be stale. */
    int cause = handle->cause;
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO) {
        errno = cause;
        return error_from_errno("%s", what);
    }
    return error_new(CLSCHED_IO, "%s: %s", what, *handle->complaint ? handle->complaint : "libtiff failed");
}
