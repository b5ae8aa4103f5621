/* libhdf5, with its messages caught, for one thread at a time. */
#include "io/hdf5/hdf5.h"

#include "base/text.h"
#include "base/util.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TEXT_BYTES = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The application's own, which is put back. */
static H5E_auto2_t printer;
static void *printer_data;

void hdf5_enter(void)
{
    pthread_mutex_lock(&lock);
    H5Eget_auto2(H5E_DEFAULT, &printer, &printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void hdf5_leave(void)
{
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, printer, printer_data);
    pthread_mutex_unlock(&lock);
}

struct reason {
    char text[200];
};

static herr_t keep_deepest(unsigned depth, const H5E_error2_t *entry, void *user)
{
    struct reason *reason = user;
    if (depth == 0 && entry->desc)
        snprintf(reason->text, sizeof reason->text, "%.*s", (int)strcspn(entry->desc, "\n"), entry->desc);
    return 0;
}

struct error *hdf5_error(const char *what)
{
    struct reason reason = {"libhdf5 failed"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_deepest, &reason);
    if (strstr(reason.text, "truncated file"))
        return error_new(CLSCHED_IO, "part of the data " PAST_THE_END);
    if (strstr(reason.text, "unable to lock") || strstr(reason.text, "already open for write"))
        return error_new(CLSCHED_IO,
                         "cannot be locked; close it in the program that is writing it, or on a file system "
                         "without locks set HDF5_USE_FILE_LOCKING=FALSE");
    return error_new(CLSCHED_IO, "%s: %s", what, reason.text);
}

/* The lock stays on: what a writer has not yet flushed would read as zeros. */
struct error *hdf5_open_file(const char *path, hid_t *file)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, true, true);
    *file = H5Fopen(path, H5F_ACC_RDONLY, access);
    struct error *error = *file < 0 ? hdf5_error("not a readable HDF5 file") : NULL;
    hdf5_close(access);
    return error;
}

static herr_t stay_in_file(const char *from, const char *group, const char *to, const char *object,
                           unsigned *flags, hid_t access, void *user)
{
    (void)from, (void)group, (void)to, (void)object, (void)flags, (void)access, (void)user;
    return -1;
}

hid_t hdf5_open_object(hid_t file, const char *name)
{
    hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    hid_t object =
        H5Pset_elink_cb(access, stay_in_file, NULL) < 0 ? H5I_INVALID_HID : H5Oopen(file, name, access);
    hdf5_close(access);
    return object;
}

void hdf5_close(hid_t id)
{
    if (id >= 0)
        H5Idec_ref(id);
}

struct attribute {
    hid_t id, type;
    size_t count; /* 0 if it is absent */
};

static struct attribute open_attribute(hid_t object, const char *name)
{
    struct attribute attribute = {.id = H5Aopen(object, name, H5P_DEFAULT)};
    attribute.type = H5Aget_type(attribute.id);
    hid_t space = H5Aget_space(attribute.id);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    attribute.count = (size_t)MAX(count, 0);
    hdf5_close(space);
    return attribute;
}

static void close_attribute(const struct attribute *attribute)
{
    hdf5_close(attribute->type);
    hdf5_close(attribute->id);
}

static char *join_strings(const struct attribute *attribute, char *strings, size_t size, const char *glue)
{
    bool are_pointers = H5Tis_variable_str(attribute->type) > 0;
    struct draft draft;
    FILE *out = draft_begin(&draft);
    for (size_t i = 0; i < attribute->count; i++) {
        char *string = are_pointers ? ((char **)strings)[i] : strings + i * size;
        if (out)
            fprintf(out, "%s%.*s", i ? glue : "", are_pointers ? MOST_TEXT_BYTES : (int)size,
                    string ? string : "");
        if (are_pointers)
            H5free_memory(string);
    }
    return draft_end(&draft);
}

char *hdf5_text(hid_t object, const char *name, const char *glue)
{
    struct attribute attribute = open_attribute(object, name);
    size_t size = H5Tget_class(attribute.type) == H5T_STRING ? H5Tget_size(attribute.type) : 0;
    size_t bytes = saturating_multiply(attribute.count, size);
    char *strings = bytes && bytes <= MOST_TEXT_BYTES ? malloc(bytes) : NULL, *text = NULL;
    if (strings && H5Aread(attribute.id, attribute.type, strings) >= 0)
        text = join_strings(&attribute, strings, size, glue);
    free(strings);
    close_attribute(&attribute);
    return text;
}

int hdf5_numbers(hid_t object, const char *name, double numbers[3])
{
    struct attribute attribute = open_attribute(object, name);
    bool read = attribute.count <= 3 && H5Aread(attribute.id, H5T_NATIVE_DOUBLE, numbers) >= 0;
    close_attribute(&attribute);
    return read ? (int)attribute.count : 0;
}
