#include "pictures.h"

#include "../escape.h"
#include "base/file.h"
#include "base/text.h"
#include "base/util.h"

#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct gallery {
    FILE *out;
    clsched *s;
    char *png; /* where `preview` writes */
    bool has_pictures;
};

/* At most this much is read of an image: x, y, z, and one of anything else. */
static clsched_region middle_of(const clsched_layout *layout)
{
    static const size_t MOST[CLSCHED_MOST_AXES] = {512, 512, 64, 1, 1};
    clsched_region region = {0};
    size_t rank = 0;
    while (rank < CLSCHED_MOST_AXES && layout->shape[rank])
        rank++;
    for (size_t axis = 0; axis < rank; axis++) {
        region.shape[axis] = MIN(layout->shape[axis], MOST[rank - 1 - axis]);
        region.start[axis] = (layout->shape[axis] - region.shape[axis]) / 2;
    }
    return region;
}

/* In base64, for the caller to free, or NULL. */
static char *picture_of(const struct gallery *gallery, clsched_array *image, const clsched_region *region)
{
    clsched_array *part = image ? clsched_array_crop(image, region) : NULL;
    if (part)
        clsched_op(gallery->s, CLSCHED_OP("preview", {part}, CLSCHED_SET({"path", gallery->png})));
    clsched_array_release(part);
    char *png = NULL;
    size_t size = 0;
    struct error *error = clsched_wait(gallery->s) ? NULL : file_load(gallery->png, 16 * MIB, &png, &size);
    size_t length = 4 * divide_up(size, 3) + 1;
    char *code = png && !error ? malloc(length) : NULL;
    if (code)
        b64_ntop((const unsigned char *)png, size, code, length);
    error_release(error);
    free(png);
    unlink(gallery->png);
    return code;
}

static void print_shape(FILE *out, const char *before, const size_t *shape)
{
    for (int axis = 0; axis < CLSCHED_MOST_AXES && shape[axis]; axis++)
        fprintf(out, "%s%zu", axis ? "×" : before, shape[axis]);
}

static void print_sample(const clsched_sample *sample, void *user)
{
    struct gallery *gallery = user;
    FILE *out = gallery->out;
    clsched_array *image = clsched_read(gallery->s, sample->path, sample->settings);
    clsched_layout layout = clsched_array_layout(image);
    clsched_region middle = middle_of(&layout);
    char *code = picture_of(gallery, image, &middle);
    clsched_array_release(image);
    if (!gallery->has_pictures)
        fputs("<section id=\"pictures\"><h2>Before and after <small>maximum projections along z, y and x, "
              "each with its own "
              "contrast</small></h2>\n<div class=\"pair\">\n",
              out);
    gallery->has_pictures = true;
    const char *role = sample->is_output ? "After" : "Before";
    fprintf(out, "<figure style=\"grid-column:%d\"><figcaption>%s: ", 1 + sample->is_output, role);
    print_for_html(out, sample->path);
    print_shape(out, ", ", layout.shape);
    if (memcmp(middle.shape, layout.shape, sizeof middle.shape) != 0)
        print_shape(out, "; the middle ", middle.shape);
    if (code)
        fprintf(out, "</figcaption><img alt=\"%s\" src=\"data:image/png;base64,%s\"></figure>\n", role, code);
    else
        fputs(", which cannot be read back as an image</figcaption></figure>\n", out);
    free(code);
}

void pictures_print(FILE *out, clsched_graph *graph, clsched *s)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = text_format("%s/clsched-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (folder && mkdtemp(folder)) {
        struct gallery gallery = {out, s, text_format("%s/picture.png", folder)};
        if (gallery.png)
            clsched_graph_samples(graph, print_sample, &gallery);
        fputs(gallery.has_pictures ? "</div></section>\n" : "", out);
        free(gallery.png);
        rmdir(folder);
    }
    free(folder);
}
