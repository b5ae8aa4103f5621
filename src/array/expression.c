#include "array/expression.h"

#include "base/suggest.h"
#include "base/text.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_LETTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS

enum { LONGEST_TEXT = 8192, DEEPEST = 100, MOST_ARGUMENTS = 3, CAST = -1 };

/* `arguments` is 0 for a constant. `function` is in OpenCL C or cl/map.cl; NULL means the same name. */
static const struct word {
    const char *name;
    int arguments;
    const char *function;
} WORDS[] = {
    // clang-format off
    {"M_PI", 0, "PI"}, {"M_PI_F", 0, "PI"}, {"M_E", 0, "E"}, {"M_E_F", 0, "E"}, {"NAN", 0}, {"INFINITY", 0},
    {"abs", 1, "fabs"}, {"fabs", 1}, {"sign", 1}, {"sqrt", 1}, {"rsqrt", 1}, {"cbrt", 1},
    {"exp", 1}, {"exp2", 1}, {"exp10", 1}, {"expm1", 1}, {"log", 1}, {"log2", 1}, {"log10", 1}, {"log1p", 1},
    {"sin", 1}, {"cos", 1}, {"tan", 1}, {"asin", 1}, {"acos", 1}, {"atan", 1}, {"degrees", 1}, {"radians", 1},
    {"sinh", 1}, {"cosh", 1}, {"tanh", 1}, {"asinh", 1}, {"acosh", 1}, {"atanh", 1},
    {"sinpi", 1}, {"cospi", 1}, {"tanpi", 1}, {"erf", 1}, {"erfc", 1}, {"tgamma", 1}, {"lgamma", 1},
    {"floor", 1}, {"ceil", 1}, {"trunc", 1}, {"round", 1}, {"rint", 1},
    {"isnan", 1, "IS_NAN"}, {"isinf", 1, "IS_INF"}, {"isfinite", 1, "IS_FINITE"},
    {"min", 2, "MINIMUM"}, {"max", 2, "MAXIMUM"}, {"fmin", 2}, {"fmax", 2}, {"fdim", 2},
    {"pow", 2, "POWER"}, {"pown", 2, "POWER"}, {"powr", 2}, {"hypot", 2}, {"atan2", 2},
    {"fmod", 2}, {"remainder", 2}, {"copysign", 2}, {"step", 2},
    {"clamp", 3, "CLAMP"}, {"select", 3, "SELECT"}, {"mix", 3}, {"smoothstep", 3}, {"fma", 3}, {"mad", 3},
    {"float", CAST, "TO_FLOAT"}, {"double", CAST, ""},
    {"int", CAST, "trunc"}, {"long", CAST, "trunc"}, {"uint", CAST, "TO_UINT"}, {"ulong", CAST, "trunc"},
    {"short", CAST, "TO_SHORT"}, {"ushort", CAST, "TO_USHORT"}, {"char", CAST, "TO_CHAR"},
    {"uchar", CAST, "TO_UCHAR"},
    // clang-format on
};

enum { COMPARISON = 6 };

/* With C's precedence. The first match counts, so a mark comes before those that it starts with. */
static const struct infix {
    const char *mark;
    int precedence;
    const char *form;
} INFIXES[] = {
    {"||", 1, "TRUTH(v%d != 0 || v%d != 0)"},
    {"&&", 2, "TRUTH(v%d != 0 && v%d != 0)"},
    {"|", 3, "BITWISE(v%d, |, v%d)"},
    {"&", 4, "BITWISE(v%d, &, v%d)"},
    {"==", 5, "TRUTH(v%d == v%d)"},
    {"!=", 5, "TRUTH(v%d != v%d)"},
    {"<<", 7, "BITWISE(v%d, <<, v%d)"},
    {">>", 7, "BITWISE(v%d, >>, v%d)"},
    {"<=", COMPARISON, "TRUTH(v%d <= v%d)"},
    {">=", COMPARISON, "TRUTH(v%d >= v%d)"},
    {"<", COMPARISON, "TRUTH(v%d < v%d)"},
    {">", COMPARISON, "TRUTH(v%d > v%d)"},
    {"+", 8, "v%d + v%d"},
    {"-", 8, "v%d - v%d"},
    {"*", 9, "v%d * v%d"},
    {"/", 9, "v%d / v%d"},
    {"%", 9, "fmod(v%d, v%d)"},
};

/* The parse functions return the number of a value. After an error `next` is "", so they all unwind. */
struct parser {
    const char *text, *next;
    const struct expression_inputs *inputs;
    struct statements *statements;
    int depth;
    struct error *error;
};

static int parse_conditional(struct parser *parser);
static int parse_unary(struct parser *parser);

PRINTF_LIKE(2) static int fail(struct parser *parser, const char *format, ...)
{
    if (!parser->error) {
        va_list arguments;
        va_start(arguments, format);
        parser->error = error_wrap(error_from_list(CLSCHED_INVALID, format, arguments),
                                   "at character %td of the expression", parser->next - parser->text + 1);
        va_end(arguments);
    }
    parser->next = "";
    return 0;
}

PRINTF_LIKE(2) static int define(struct parser *parser, const char *format, ...)
{
    struct statements *statements = parser->statements;
    if (statements->source) {
        locale_t previous = uselocale(text_locale());
        va_list arguments;
        va_start(arguments, format);
        fprintf(statements->source, "    const real v%d = ", statements->count);
        vfprintf(statements->source, format, arguments);
        fputs(";\n", statements->source);
        va_end(arguments);
        uselocale(previous);
    }
    return statements->count++;
}

static bool sees(struct parser *parser, const char *mark)
{
    parser->next += strspn(parser->next, " \t\r\n");
    return strncmp(parser->next, mark, strlen(mark)) == 0;
}

static bool takes(struct parser *parser, const char *mark)
{
    bool seen = sees(parser, mark);
    parser->next += seen ? strlen(mark) : 0;
    return seen;
}

static void expect(struct parser *parser, const char *mark)
{
    if (!takes(parser, mark))
        fail(parser, "expected '%s'", mark);
}

static bool spells(const char *text, size_t length, const char *name)
{
    return *name == *text && strlen(name) == length && memcmp(text, name, length) == 0;
}

static const struct word *find_word(const char *text, size_t length)
{
    for (const struct word *word = WORDS; word < WORDS + COUNT_OF(WORDS); word++)
        if (spells(text, length, word->name))
            return word;
    return NULL;
}

static int parse_number(struct parser *parser)
{
    char *end;
    double value = strtod_l(parser->next, &end, text_locale());
    end += strspn(end, "fFuUlL");
    if (end == parser->next || strspn(end, NAME_LETTERS ".") || !isfinite(value))
        return fail(parser, "this is not a number");
    parser->next = end;
    return define(parser, "NUMBER(%a)", value);
}

static int unknown_name(struct parser *parser, size_t length, bool called)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)length, parser->next);
    const char *known[COUNT_OF(WORDS)];
    size_t count = 0;
    for (const struct word *word = WORDS; word < WORDS + COUNT_OF(WORDS); word++)
        if (called ? word->arguments > 0 : word->arguments == 0)
            known[count++] = word->name;
    const char *near = called ? NULL : suggest(name, parser->inputs->names, (size_t)parser->inputs->count);
    if (!near)
        near = strcmp(name, "pi") == 0 ? "M_PI" : suggest(name, known, count);
    return fail(parser, "'%s' is not %s%s%s%s", name, called ? "a known function" : "one of the ids in `in`",
                near ? "; did you mean '" : "", near ? near : "", near ? "'?" : "");
}

static int parse_call(struct parser *parser, const struct word *word)
{
    int values[MOST_ARGUMENTS] = {0}, count = 0;
    expect(parser, "(");
    do
        values[count++] = parse_conditional(parser);
    while (count < word->arguments && takes(parser, ","));
    if (count < word->arguments || sees(parser, ","))
        return fail(parser, "'%s' takes %d argument%s", word->name, word->arguments,
                    word->arguments > 1 ? "s" : "");
    expect(parser, ")");
    const char *form = count == 1 ? "%s(v%d)" : count == 2 ? "%s(v%d, v%d)" : "%s(v%d, v%d, v%d)";
    return define(parser, form, word->function ? word->function : word->name, values[0], values[1],
                  values[2]);
}

static int find_input(const struct parser *parser, const char *text, size_t length)
{
    for (int i = 0; i < parser->inputs->count; i++)
        if (spells(text, length, parser->inputs->names[i]))
            return i;
    return -1;
}

static int parse_name(struct parser *parser, size_t length)
{
    size_t field = parser->next[length] == '.' ? strspn(parser->next + length + 1, NAME_LETTERS) : 0;
    if (field && parser->inputs->any_field && find_input(parser, parser->next, length) >= 0) {
        parser->next += length + 1 + field;
        return 0;
    }
    length += field ? 1 + field : 0;
    const char *after = parser->next + length;
    bool called = after[strspn(after, " \t\r\n")] == '(';
    int input = called ? -1 : find_input(parser, parser->next, length);
    const struct word *word = find_word(parser->next, length);
    if (input < 0 && (!word || word->arguments == CAST || called != (word->arguments > 0)))
        return unknown_name(parser, length, called);
    parser->next = after;
    if (input >= 0)
        return parser->inputs->values ? parser->inputs->values[input] : 0;
    return called ? parse_call(parser, word)
                  : define(parser, "(real)%s", word->function ? word->function : word->name);
}

/* What follows an opening parenthesis: a cast, or an expression. */
static int parse_group(struct parser *parser)
{
    sees(parser, "");
    size_t length = strspn(parser->next, NAME_LETTERS);
    const struct word *word =
        find_input(parser, parser->next, length) < 0 ? find_word(parser->next, length) : NULL;
    if (word && word->arguments == CAST) {
        parser->next += length;
        expect(parser, ")");
        return define(parser, "%s(v%d)", word->function, parse_unary(parser));
    }
    int value = parse_conditional(parser);
    expect(parser, ")");
    return value;
}

static int parse_operand(struct parser *parser)
{
    if (takes(parser, "("))
        return parse_group(parser);
    if (takes(parser, "+"))
        return parse_unary(parser);
    if (takes(parser, "-"))
        return define(parser, "-v%d", parse_unary(parser));
    if (takes(parser, "!"))
        return define(parser, "TRUTH(v%d == 0)", parse_unary(parser));
    if (takes(parser, "~"))
        return define(parser, "-trunc(v%d) - 1", parse_unary(parser));
    if (strspn(parser->next, DIGITS "."))
        return parse_number(parser);
    size_t length = strspn(parser->next, NAME_LETTERS);
    return length ? parse_name(parser, length) : fail(parser, "expected a number, a name or '('");
}

/* Every recursion that the text can repeat goes through here. */
static int descend(struct parser *parser, int (*parse)(struct parser *parser))
{
    int value = ++parser->depth > DEEPEST ? fail(parser, "this is nested too deeply") : parse(parser);
    parser->depth--;
    return value;
}

static int parse_unary(struct parser *parser)
{
    return descend(parser, parse_operand);
}

static const struct infix *next_infix(struct parser *parser)
{
    /* In C, a^2 would be an exclusive or, which nobody who types it here means. */
    if (sees(parser, "^") || sees(parser, "**"))
        fail(parser, "write a power as pow(x, y)");
    for (const struct infix *infix = INFIXES; infix < INFIXES + COUNT_OF(INFIXES); infix++)
        if (*parser->next == *infix->mark && sees(parser, infix->mark))
            return infix;
    return NULL;
}

static int parse_infixes(struct parser *parser, int least_precedence)
{
    int left = parse_unary(parser), previous = 0;
    for (const struct infix *infix; (infix = next_infix(parser)) && infix->precedence >= least_precedence;) {
        if (infix->precedence == COMPARISON && previous == COMPARISON)
            return fail(parser, "comparisons do not chain; write a < b && b < c");
        previous = infix->precedence;
        parser->next += strlen(infix->mark);
        int right = parse_infixes(parser, infix->precedence + 1);
        left = define(parser, infix->form, left, right);
    }
    return left;
}

static int parse_conditional(struct parser *parser)
{
    int condition = parse_infixes(parser, 0);
    if (!takes(parser, "?"))
        return condition;
    int chosen = descend(parser, parse_conditional);
    expect(parser, ":");
    int otherwise = descend(parser, parse_conditional);
    return define(parser, "SELECT(v%d, v%d, v%d)", otherwise, chosen, condition);
}

bool expression_mentions(const char *text, const char *name)
{
    for (size_t length; *text; text += MAX(length, 1))
        if (spells(text, length = strspn(text, NAME_LETTERS "."), name))
            return true;
    return false;
}

struct error *expression_translate(const char *text, const struct expression_inputs *inputs,
                                   struct statements *statements, int *result)
{
    if (strlen(text) > LONGEST_TEXT)
        return error_new(CLSCHED_INVALID, "the expression is longer than %d characters", LONGEST_TEXT);
    struct parser parser = {text, text, inputs, statements};
    *result = parse_conditional(&parser);
    if (*parser.next)
        fail(&parser, "expected an operator, or the end");
    return parser.error;
}
