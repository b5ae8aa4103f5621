/* The fused engine's pass along x: back to cells, a pointwise step, and on to bins; see src/ops/fft/fused.h.
 * The plane has HEIGHT rows, and its bins lie in strips of COLUMNS. The image's type is MEASURED.
 *
 * Cells x and x + LENGTH of a row are the two parts of one point. Turned by a quarter circle over the row,
 * their DFT diagonalises a convolution that wraps with its sign flipped. With open edges nothing wraps. */

enum { LOAD, STORE, RATIO, UPDATE };

typedef struct {
    uint4 image, plateau, skipped, weights;
    float background, momentum;
    uint accelerate, step;
} settings;

#define JOINED(a, b) a##b
#define VECTOR(type, length) JOINED(type, length)

#if LANES == 8
typedef VECTOR(MEASURED, 16) measured_point;
#define TO_POINT convert_float16
#define LANE_NUMBERS (uint8)(0, 1, 2, 3, 4, 5, 6, 7)
#define LOAD_REAL(from) vload8(0, from)
#else
typedef VECTOR(MEASURED, 2) measured_point;
#define TO_POINT convert_float2
#define LANE_NUMBERS 0
#define LOAD_REAL(from) *(from)
#endif

/* ---- Bins ---- */

#if LANES == 8

/* Each is one instruction on x86. */
#define EVENS(a, b) (real)((a).s02, (b).s02, (a).s46, (b).s46)
#define ODDS(a, b) (real)((a).s13, (b).s13, (a).s57, (b).s57)

INLINE void transpose(real *m)
{
    real quarters[8];
    UNROLLED (i, 2) {
        const real *rows = m + 4 * i;
        real a = EVENS(rows[0], rows[1]), b = ODDS(rows[0], rows[1]);
        real c = EVENS(rows[2], rows[3]), d = ODDS(rows[2], rows[3]);
        quarters[4 * i] = EVENS(a, c), quarters[4 * i + 1] = EVENS(b, d);
        quarters[4 * i + 2] = ODDS(a, c), quarters[4 * i + 3] = ODDS(b, d);
    }
    UNROLLED (i, 4) {
        m[i] = (real)(quarters[i].lo, quarters[i + 4].lo);
        m[i + 4] = (real)(quarters[i].hi, quarters[i + 4].hi);
    }
}

/* Lanes are rows in this pass and columns in the others, so bins are transposed on their way. */
#define MOVE_TRANSPOSED(to, from)                                                                            \
    for (uint strip = 0; strip < LENGTH / 8; strip++) {                                                      \
        real re[8], im[8];                                                                                   \
        UNROLLED (i, 8)                                                                                      \
            re[i] = (from).lo, im[i] = (from).hi;                                                            \
        transpose(re), transpose(im);                                                                        \
        UNROLLED (i, 8)                                                                                      \
            to = (point)(re[i], im[i]);                                                                      \
    }

INLINE void move_in(SHARED point *lines, global const point *work,
                    table twiddles){MOVE_TRANSPOSED(lines[strip * 8 + i], swapped(work[strip * HEIGHT + i]))}

INLINE void move_out(SHARED const point *lines, global point *work, table twiddles)
{
    MOVE_TRANSPOSED(work[strip * HEIGHT + i], lines[strip * 8 + i])
}

#elif ACROSS

/* The work-group's rows are those of one butterfly of y's first stage. Its output k is a plain row, next to
 * those of the other work-groups. */
#define APART (HEIGHT / ACROSS)
#define OUTPUT(k) (work + own)[(k)*APART * LENGTH]
#define TWIDDLED(value, k)                                                                                   \
    (k ? turned(value, (twiddles + OTHER_TWIDDLES + get_group_id(0))[k * APART]) : value)

INLINE void move_in(SHARED point *lines, global const point *work, table twiddles)
{
    EACH_OWN (LENGTH) {
        point v[ACROSS];
        UNROLLED (k, ACROSS)
            v[k] = TWIDDLED(swapped(OUTPUT(k)), k);
        dft_across(v);
        UNROLLED (j, ACROSS)
            (lines + SLOT(own))[j] = v[j];
    }
    AWAIT_GROUP();
}

INLINE void move_out(SHARED const point *lines, global point *work, table twiddles)
{
    AWAIT_GROUP();
    EACH_OWN (LENGTH) {
        point v[ACROSS];
        UNROLLED (j, ACROSS)
            v[j] = (lines + SLOT(own))[j];
        dft_across(v);
        UNROLLED (k, ACROSS)
            OUTPUT(k) = TWIDDLED(v[k], k);
    }
}

#endif

/* Bin k of the last stage's butterfly b. In the plain case SPACING is a multiple of COLUMNS. */
#if LANES == 8 || ACROSS
#define BIN(k) (lines + line + b * SLOT(LAST))[(k)*PITCH]
#define AS_BIN(value) (value)
#else
#define BIN(k) (work + (b / COLUMNS * HEIGHT + line) * COLUMNS + b % COLUMNS)[(k)*SPACING * HEIGHT]
#define AS_BIN(value) swapped(value)
#define move_in(lines, work, twiddles)
#define move_out(lines, work, twiddles)
#endif

INLINE void bins_in(SHARED point *lines, global const point *work, table twiddles)
{
    move_in(lines, work, twiddles);
    EACH_BUTTERFLY (LAST) {
        point v[LAST];
        UNROLLED (k, LAST)
            v[k] = AS_BIN(BIN(k));
        last_backward(v, lines + line, b);
    }
}

INLINE void bins_out(SHARED point *lines, global point *work, table twiddles)
{
    EACH_BUTTERFLY (LAST) {
        point v[LAST];
        last_forward(v, lines + line, b);
        UNROLLED (k, LAST)
            BIN(k) = v[k];
    }
    move_out(lines, work, twiddles);
}

/* ---- Cells: butterfly b of row y has a point at every STRIDE * WIDTH of each array ---- */

#define OWN(array, j) (array)[(j)*STRIDE * WIDTH]

INLINE void to_ratio(point *v, uint b, uint y, settings s, global const measured_point *measured,
                     global const survey *whole)
{
    real width = y + LANE_NUMBERS < s.image.y ? (real)s.image.x - (float)b : 0;
    UNROLLED (j, FIRST) {
        point x = (point)((real)(j * STRIDE), (real)(j * STRIDE + LENGTH));
        point ratio = ratio_of(TO_POINT(OWN(measured, j)), v[j], s.background, whole);
        v[j] = x < (point)(width, width) ? ratio : 0;
    }
}

INLINE real weight_at(global const float *weights, uint x, settings s)
{
    return LOAD_REAL(weights + weight_entry(x, s.plateau.x, s.skipped.x) * s.weights.y);
}

/* The object holds the prediction, and `previous` the estimate that it was made from. Loads come in loops of
 * their own, so that they are all under way at once. */
INLINE void update(point *v, uint b, settings s, global point *object, global point *previous,
                   global const float *weights)
{
    point other[FIRST];
    UNROLLED (j, FIRST)
        other[j] = OWN(object, j);
    UNROLLED (j, FIRST) {
        uint x = b + j * STRIDE;
        v[j] =
            other[j] * factor_of(v[j], (point)(weight_at(weights, x, s), weight_at(weights, x + LENGTH, s)));
    }
    if (s.accelerate) {
        UNROLLED (j, FIRST)
            other[j] = OWN(previous, j);
        UNROLLED (j, FIRST) {
            OWN(previous, j) = v[j];
            v[j] = predict(v[j], other[j], s.momentum);
        }
    }
}

/* One kernel for all steps, so that the self-test and the iterations share the compiled transforms. */
PASS rows(global point *restrict work, table restrict twiddles, settings s, global point *restrict object,
          global point *restrict previous, global const measured_point *restrict measured,
          global const float *restrict weights, global const survey *restrict whole)
{
    SHARED point lines[SLOT(LENGTH)];
    uint top = get_group_id(0) * WIDTH * LANES, z = get_global_id(1);
    size_t start = (size_t)z * PLANE + top / LANES * LENGTH;
    work += (size_t)z * PLANE + (ACROSS ? get_group_id(0) * LENGTH : top * (COLUMNS / LANES));
    if (s.step != LOAD)
        bins_in(lines, work, twiddles);
    middle_stage(lines, twiddles, false);
    EACH_BUTTERFLY (FIRST) {
        size_t first = start + own;
        uint y = ACROSS ? get_group_id(0) + line * (HEIGHT / WIDTH) : top + line;
        point v[FIRST];
        if (s.step == LOAD) {
            UNROLLED (j, FIRST)
                v[j] = OWN(object + first, j);
        } else {
            first_backward(v, lines + line, b, twiddles);
            twist(v);
            UNROLLED (j, FIRST)
                v[j] = swapped(v[j]);
        }
        if (s.step == RATIO)
            to_ratio(v, b, y, s, measured + first, whole);
        if (s.step == UPDATE)
            update(v, b, s, object + first, previous + first,
                   weights + (size_t)weight_entry(z, s.plateau.z, s.skipped.z) * s.weights.x * s.weights.y +
                       weight_entry(y, s.plateau.y, s.skipped.y));
        if (s.step == UPDATE || s.step == STORE)
            UNROLLED (j, FIRST)
                OWN(object + first, j) = v[j];
        if (s.step != STORE) {
            twist(v);
            first_forward(v, lines + line, b, twiddles);
        }
    }
    middle_stage(lines, twiddles, true);
    if (s.step != STORE)
        bins_out(lines, work, twiddles);
}
