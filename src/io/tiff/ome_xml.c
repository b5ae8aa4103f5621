/* Reads OME-XML: which images a file describes, and which page holds each plane of one of them. */
#include "io/tiff/tiff.h"

#include "base/text.h"
#include "io/choice.h"
#include "io/units.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

#define ABSENT SIZE_MAX
#define JOIN_THEM "join them into one with Bio-Formats' `bfconvert FILE NAME.ome.tif`, or in Fiji"

enum { TEXT_SIZE = 256 };

/* A TiffData element. */
struct run {
    size_t page, count, first[3];
    bool names_a_file, same_name, same_uuid;
};

struct image {
    size_t sizes[MAX_RANK];
    char order[6];
    double voxel[3];
    VEC(struct run) runs;
};

struct parse {
    const struct ome_request *request;
    XML_Parser parser;
    struct error *error;
    int depth;
    struct choices choices;
    VEC(struct image) images;
    bool in_image;

    char own_uuid[TEXT_SIZE];   /* of this file, or "" */
    char first_uuid[TEXT_SIZE]; /* of the first file that a run names */
    bool several_files;
    struct run *naming; /* the run whose UUID element is open, with the text so far in `uuid` */
    char uuid[TEXT_SIZE];
};

static const char *attribute(const char **attributes, const char *name, const char *fallback)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return fallback;
}

static size_t count_attribute(struct parse *parse, const char **attributes, const char *name, size_t fallback)
{
    const char *text = attribute(attributes, name, NULL);
    if (!text)
        return fallback;
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    if (end == text || end[strspn(end, " ")] || value > INT32_MAX)
        error_keep_first(&parse->error, FAILED("its OME-XML has %s=\"%.20s\"", name, text));
    return value;
}

static void start_pixels(struct parse *parse, struct image *image, const char **attributes)
{
    static const char *const SIZES[] = {"SizeT", "SizeC", "SizeZ", "SizeY", "SizeX"};
    static const char *const SCALES[][2] = {{"PhysicalSizeZ", "PhysicalSizeZUnit"},
                                            {"PhysicalSizeY", "PhysicalSizeYUnit"},
                                            {"PhysicalSizeX", "PhysicalSizeXUnit"}};
    for (int axis = 0; axis < MAX_RANK; axis++)
        image->sizes[axis] = count_attribute(parse, attributes, SIZES[axis], 0);
    for (int axis = 0; axis < 3; axis++) {
        const char *unit = attribute(attributes, SCALES[axis][1], "um");
        double size = strtod_l(attribute(attributes, SCALES[axis][0], "0"), NULL, text_locale());
        image->voxel[axis] = in_micrometres(size, unit, strlen(unit));
    }
    snprintf(image->order, sizeof image->order, "%s", attribute(attributes, "DimensionOrder", ""));
}

static void start_run(struct parse *parse, struct image *image, const char **attributes)
{
    bool has_page = attribute(attributes, "IFD", NULL);
    /* NumPlanes is the name in schemas before 2009. */
    size_t count = count_attribute(parse, attributes, "NumPlanes", has_page ? 1 : ABSENT);
    struct run run = {count_attribute(parse, attributes, "IFD", 0),
                      count_attribute(parse, attributes, "PlaneCount", count),
                      {count_attribute(parse, attributes, "FirstT", 0),
                       count_attribute(parse, attributes, "FirstC", 0),
                       count_attribute(parse, attributes, "FirstZ", 0)}};
    if (!VEC_PUSH(&image->runs, run))
        error_keep_first(&parse->error, error_no_memory());
}

static void start_in_image(struct parse *parse, const char *name, const char **attributes)
{
    struct image *image = &parse->images.at[parse->images.count - 1];
    if (strcmp(name, "Pixels") == 0) {
        start_pixels(parse, image, attributes);
    } else if (strcmp(name, "TiffData") == 0) {
        start_run(parse, image, attributes);
    } else if (strcmp(name, "UUID") == 0 && image->runs.count) {
        parse->naming = &image->runs.at[image->runs.count - 1];
        parse->naming->names_a_file = true;
        parse->naming->same_name =
            strcmp(attribute(attributes, "FileName", ""), parse->request->file_name) == 0;
        *parse->uuid = '\0';
    }
}

static void start_element(void *user, const char *name, const char **attributes)
{
    struct parse *parse = user;
    name = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    int depth = parse->depth++;
    parse->naming = NULL;
    if (depth == 0) {
        snprintf(parse->own_uuid, TEXT_SIZE, "%s", attribute(attributes, "UUID", ""));
    } else if (depth == 1 && strcmp(name, "Image") == 0) {
        parse->in_image = VEC_PUSH(&parse->images, (struct image){0});
        error_keep_first(&parse->error,
                         parse->in_image
                             ? choices_add_numbered(&parse->choices, attribute(attributes, "Name", ""))
                             : error_no_memory());
    } else if (strcmp(name, "BinaryOnly") == 0) {
        error_keep_first(&parse->error,
                         FAILED("is one of several files of an OME-TIFF, which %.200s describes; " JOIN_THEM,
                                attribute(attributes, "MetadataFile", "another")));
    } else if (strncmp(name, "ModuloAlong", 11) == 0) {
        error_keep_first(&parse->error,
                         FAILED("has a further axis folded into its %.1s axis, which cannot be read; "
                                "load it with tifffile in Python and save each part",
                                name + 11));
    } else if (parse->in_image) {
        start_in_image(parse, name, attributes);
    }
    if (parse->error)
        XML_StopParser(parse->parser, false);
}

static void add_text(void *user, const char *text, int length)
{
    struct parse *parse = user;
    size_t used = strlen(parse->uuid);
    for (int i = 0; parse->naming && i < length && used < TEXT_SIZE - 1; i++)
        if ((unsigned char)text[i] > ' ')
            parse->uuid[used++] = text[i];
    parse->uuid[used] = '\0';
}

static void end_element(void *user, const char *name)
{
    (void)name;
    struct parse *parse = user;
    if (--parse->depth == 1)
        parse->in_image = false;
    if (!parse->naming)
        return;
    parse->naming->same_uuid = strcmp(parse->uuid, parse->own_uuid) == 0;
    if (!*parse->first_uuid)
        memcpy(parse->first_uuid, parse->uuid, TEXT_SIZE);
    parse->several_files |= !*parse->uuid || strcmp(parse->uuid, parse->first_uuid) != 0;
    parse->naming = NULL;
}

static struct error *parse_xml(struct parse *parse)
{
    size_t length = strlen(parse->request->text);
    if (length > INT32_MAX || !(parse->parser = XML_ParserCreate(NULL)))
        return error_no_memory();
    XML_SetUserData(parse->parser, parse);
    XML_SetElementHandler(parse->parser, start_element, end_element);
    XML_SetCharacterDataHandler(parse->parser, add_text);
    if (XML_Parse(parse->parser, parse->request->text, (int)length, true) != XML_STATUS_OK && !parse->error)
        parse->error = FAILED("its OME-XML is damaged: %s", XML_ErrorString(XML_GetErrorCode(parse->parser)));
    XML_ParserFree(parse->parser);
    return parse->error;
}

/* A file may have been renamed, even to the name of another of its set, so its UUID counts for more than its
 * name. Without one, the only file that is named throughout is this one under an earlier name. */
static bool is_elsewhere(const struct parse *parse, const struct image *image)
{
    VEC_EACH (run, &image->runs) {
        bool here = *parse->own_uuid ? run->same_uuid || (run->same_name && !parse->several_files)
                                     : run->same_name || !parse->several_files;
        if (run->names_a_file && !here)
            return true;
    }
    return false;
}

static struct error *place_run(const struct run *run, size_t file_pages, const struct meaning *meaning,
                               size_t *pages)
{
    size_t first = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (run->first[axis] >= meaning->lengths[axis])
            return FAILED("its OME-XML places page %zu outside the image", run->page + 1);
        first += run->first[axis] * meaning->steps[axis];
    }
    size_t count = MIN(run->count == ABSENT ? file_pages : run->count, meaning_pages(meaning) - first);
    for (size_t i = 0; i < count; i++) {
        if (pages[first + i] != ABSENT && pages[first + i] != run->page + i)
            return FAILED("its OME-XML gives two pages for plane %zu", first + i + 1);
        pages[first + i] = run->page + i;
    }
    return NULL;
}

static struct error *place_planes(const struct image *image, size_t file_pages, size_t samples,
                                  struct ome_image *result)
{
    struct meaning *meaning = &result->meaning;
    memcpy(meaning->lengths, image->sizes, sizeof meaning->lengths);
    /* SizeC counts samples, which share a page, though some programs leave them out. */
    if (image->sizes[AXIS_C] % samples == 0)
        meaning->lengths[AXIS_C] /= samples;
    else if (image->sizes[AXIS_C] != 1)
        return FAILED("its OME-XML has %zu channels, but its pages have %zu samples", image->sizes[AXIS_C],
                      samples);
    size_t planes = meaning_pages(meaning);
    if (planes == 0 || strncmp(image->order, "XY", 2) != 0 || !meaning_set_steps(meaning, image->order + 2))
        return FAILED("its OME-XML lacks the sizes or the order of the axes");
    if (planes > MOST_PAGES)
        return FAILED("its OME-XML claims %zu planes, which is more than the limit of %d", planes,
                      MOST_PAGES);
    if (!(result->pages = malloc(planes * sizeof *result->pages)))
        return error_no_memory();
    memset(result->pages, 0xFF, planes * sizeof *result->pages);
    struct error *error = NULL;
    for (size_t i = 0; i < image->runs.count && !error; i++)
        error = place_run(&image->runs.at[i], file_pages, meaning, result->pages);
    for (size_t plane = 0; plane < planes && !error; plane++)
        if (result->pages[plane] == ABSENT)
            error = FAILED(
                "its OME-XML gives no page for plane %zu of %zu; was the acquisition or the copy cut short?",
                plane + 1, planes);
    return error;
}

static struct error *describe_image(struct parse *parse, struct ome_image *result)
{
    const struct choice *choice;
    struct error *error = choices_pick(&parse->choices, parse->request->dataset, &choice);
    if (error)
        return error;
    struct image *image = &parse->images.at[choice - parse->choices.all.at];
    if (is_elsewhere(parse, image))
        return FAILED("an OME-TIFF that is spread over several files cannot be read; " JOIN_THEM);
    if (parse->images.count == 1 && !image->runs.count &&
        !VEC_PUSH(&image->runs, (struct run){.count = ABSENT}))
        return error_no_memory();
    *result =
        (struct ome_image){PLAIN_PAGES, image->sizes[AXIS_Y], image->sizes[AXIS_X], parse->images.count == 1};
    memcpy(result->meaning.voxel, image->voxel, sizeof image->voxel);
    size_t first_page = image->runs.count ? image->runs.at[0].page : 0, samples = 1;
    error = parse->request->count_samples(parse->request->user, first_page, &samples);
    return error ? error : place_planes(image, parse->request->pages, samples, result);
}

struct error *ome_read(const struct ome_request *request, struct ome_image *image)
{
    struct parse parse = {.request = request};
    struct error *error = parse_xml(&parse);
    if (!error)
        error = describe_image(&parse, image);
    VEC_EACH (each, &parse.images)
        free(each->runs.at);
    free(parse.images.at);
    choices_free(&parse.choices);
    return error;
}
