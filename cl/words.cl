/* What src/array/expression.c writes expressions with. SCALAR is defined before this text, as the type in
 * which everything is computed. The words' arguments are always plain variables. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define FOUR(type) JOIN(type, 4)
#define CONVERT(type, x) JOIN(convert_, FOUR(type))(x)

typedef FOUR(SCALAR) real;

/* A device without doubles must not meet even a double literal. */
#define LITERAL_float(x) x##f
#define LITERAL_double(x) x
#define NUMBER(x) ((real)JOIN(LITERAL_, SCALAR)(x))
#define PI NUMBER(3.14159265358979323846)
#define E NUMBER(2.71828182845904523536)

#define TRUTH(condition) select((real)0, (real)1, condition)
#define SELECT(otherwise, chosen, condition) select(otherwise, chosen, condition != 0)
#define IS_NAN(x) TRUTH(isnan(x))
#define IS_INF(x) TRUTH(isinf(x))
#define IS_FINITE(x) TRUTH(isfinite(x))

/* These keep a NaN, as NumPy's do. fmin and fmax drop it. */
#define MINIMUM(a, b) select(b, a, a < b || isnan(a))
#define MAXIMUM(a, b) select(b, a, a > b || isnan(a))
#define CLAMP(x, low, high) MINIMUM(MAXIMUM(x, low), high)

/* With a constant exponent, only one branch is left. */
#define POWER(x, y) (all(y == 2) ? x * x : select(pow(x, y), x * x, y == 2))

#define BITWISE(a, operator, b) CONVERT(SCALAR, convert_long4_sat(a) operator convert_long4_sat(b))
#define WRAP(type, x) CONVERT(SCALAR, CONVERT(type, convert_long4_sat(x)))
#define TO_CHAR(x) WRAP(char, x)
#define TO_UCHAR(x) WRAP(uchar, x)
#define TO_SHORT(x) WRAP(short, x)
#define TO_USHORT(x) WRAP(ushort, x)
#define TO_UINT(x) WRAP(uint, x)
#define TO_FLOAT(x) CONVERT(SCALAR, convert_float4(x))

/* PoCL's rint is twenty instructions, where the processor has one. */
#if defined(__clang__) && defined(__SSE4_1__) && __clang_major__ >= 15
#define ROUNDED(x) __builtin_elementwise_roundeven(x)
#else
#define ROUNDED(x) rint(x)
#endif

/* A value as an integer type holds it. */
#define SATURATED(type, x) JOIN(JOIN(convert_, FOUR(type)), _sat)(select(ROUNDED(x), (real)0, isnan(x)))
