/* A codec's own speed: every core compresses and decompresses pieces of an image that is in memory, and keeps
 * nothing. The pieces and the settings are those of the files that clsched writes. */
#include "harness.h"

#include "array/grid.h"
#include "base/clock.h"
#include "io/chunks.h"
#include "io/tiff/tiff.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 256 };

struct piece {
    char *plain, *packed;
    size_t size; /* when packed */
};

struct job {
    const char *name, *file;
    enum codec codec;
    bool is_lzw, decodes;
    size_t bytes, count, element_size;
    double scale; /* from the whole pieces to the image */
    struct piece *pieces;
    atomic_size_t next;
};

static void check(struct error *error)
{
    if (error)
        die("%s", error->message);
}

/* Only libtiff has LZW, and it decodes only for a file: here one that has strips of this size. */
static TIFF *lzw_decoder(const char *file)
{
    TIFF *tiff = TIFFOpen(file, "r");
    if (!tiff || !TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE))
        die("cannot open %s", file);
    return tiff;
}

static void encode(const struct job *job, struct strips *strips, struct piece *piece)
{
    const void *packed = strips->scratch;
    check(job->is_lzw
              ? strips_compress(strips, piece->plain, 1, &packed, &piece->size)
              : compressor_run(&strips->compressor, piece->plain, job->bytes, strips->scratch, &piece->size));
    if (!piece->packed)
        piece->packed = memcpy(allocate(1, piece->size), packed, piece->size);
}

static void *work(void *argument)
{
    struct job *job = argument;
    /* Elements this wide are not turned into differences, which the pieces are already. */
    struct strips strips = {IO_LZW,
                            divide_up(job->bytes, 8),
                            8,
                            allocate(1, strips_scratch(job->bytes + 8)),
                            {job->codec, job->element_size}};
    TIFF *tiff = job->is_lzw && job->decodes ? lzw_decoder(job->file) : NULL;
    for (size_t i; (i = job->next++) < job->count;) {
        struct piece *piece = &job->pieces[i];
        if (!job->decodes)
            encode(job, &strips, piece);
        else if (!tiff)
            check(codecs_decode(&(struct codecs){{job->codec}, 1}, piece->packed, piece->size, strips.scratch,
                                job->bytes));
        else if (!TIFFReadFromUserBuffer(tiff, 0, piece->packed, (tmsize_t)piece->size, strips.scratch,
                                         (tmsize_t)job->bytes))
            die("cannot decode");
    }
    if (tiff)
        TIFFClose(tiff);
    compressor_free(&strips.compressor);
    free(strips.scratch);
    return NULL;
}

static double least_seconds(struct job *job, long threads)
{
    double least = 1e9;
    for (int repeat = 0; repeat <= REPEATS; repeat++) {
        pthread_t ids[MOST_THREADS];
        double start = clock_now();
        job->next = 0;
        for (long i = 0; i < threads; i++)
            if (pthread_create(&ids[i], NULL, work, job) != 0)
                die("cannot start a thread");
        for (long i = 0; i < threads; i++)
            pthread_join(ids[i], NULL);
        least = MIN(least, clock_now() - start);
    }
    return least * job->scale;
}

static void load_pieces(struct job *job, enum io_compression compression)
{
    struct io_reader *reader;
    check(io_open(job->file, &reader));
    const struct io_description *file = io_describe(reader);
    struct region whole = layout_whole(&file->layout);
    struct grid grid = grid_of_steps(file->layout.rank, &whole, file->chunk);
    job->bytes = chunk_bytes(&file->layout, file->chunk);
    size_t size = job->element_size = DTYPES[file->layout.dtype].size;
    bool as_differences = strstr(job->file, ".tif") && strips_use_differences(compression, size);
    job->pieces = allocate((long)grid_tiles(&grid), sizeof *job->pieces);
    char *scratch = allocate(1, file->scratch), *values = allocate(1, job->bytes);
    for (size_t i = 0; i < grid_tiles(&grid); i++) {
        struct region region = grid_tile(&grid, i);
        if (region_bytes(&file->layout, &region) < job->bytes)
            continue;
        char *plain = job->pieces[job->count++].plain = allocate(1, job->bytes + 8);
        check(io_read(reader, &region, as_differences ? values : plain, scratch));
        size_t width = region.shape[file->layout.rank - 1];
        if (as_differences)
            samples_to_differences(values, plain, job->bytes / size / width, width, size);
    }
    job->scale = (double)layout_bytes(&file->layout) / (double)(job->count * job->bytes);
    free(values);
    free(scratch);
    io_close(reader);
}

int main(int argc, char **argv)
{
    const char *usage = "bench-codec deflate|lzw|zstd|blosc FILE THREADS";
    long threads = argument(argc, argv, 3, usage);
    struct job job = {argv[1], argv[2], .is_lzw = strcmp(argv[1], "lzw") == 0};
    enum io_compression compression = IO_DEFLATE;
    while (compression < IO_BLOSC && strcmp(IO_COMPRESSIONS[compression], job.name) != 0)
        compression++;
    job.codec = compression == IO_BLOSC ? CODEC_BLOSC : compression == IO_ZSTD ? CODEC_ZSTD : CODEC_ZLIB;
    check(codec_check(job.codec));
    load_pieces(&job, compression);
    report("write", least_seconds(&job, MIN(threads, MOST_THREADS)));
    job.decodes = true;
    report("read", least_seconds(&job, MIN(threads, MOST_THREADS)));
    for (size_t i = 0; i < job.count; i++) {
        free(job.pieces[i].plain);
        free(job.pieces[i].packed);
    }
    free(job.pieces);
    return 0;
}
