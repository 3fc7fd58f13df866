#include "architecture/expression.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"

static const Value unknown = {0};

typedef enum { LEVEL_COMPARISON, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_POWER, LEVEL_OPERAND } Level;

typedef enum {
    EQUAL,
    UNEQUAL,
    AT_MOST,
    AT_LEAST,
    LESS,
    MORE,
    PLUS,
    MINUS,
    TIMES,
    QUOTIENT,
    RATIO,
    REMAINDER,
    POWER,
    OPERATOR_COUNT
} Operator;

/* An operator stands before any that its spelling starts with. */
static const struct {
    char text[3];
    Level level;
} operators[OPERATOR_COUNT] = {
    [EQUAL] = {"==", LEVEL_COMPARISON},
    [UNEQUAL] = {"!=", LEVEL_COMPARISON},
    [AT_MOST] = {"<=", LEVEL_COMPARISON},
    [AT_LEAST] = {">=", LEVEL_COMPARISON},
    [LESS] = {"<", LEVEL_COMPARISON},
    [MORE] = {">", LEVEL_COMPARISON},
    [PLUS] = {"+", LEVEL_SUM},
    [MINUS] = {"-", LEVEL_SUM},
    [TIMES] = {"*", LEVEL_PRODUCT},
    [QUOTIENT] = {"//", LEVEL_PRODUCT},
    [RATIO] = {"/", LEVEL_PRODUCT},
    [REMAINDER] = {"%", LEVEL_PRODUCT},
    [POWER] = {"^", LEVEL_POWER},
};

Truth truth_of(Value value)
{
    if (value.kind == VALUE_UNKNOWN)
        return TRUTH_UNKNOWN;
    return value.number != 0 || value.text_length ? TRUTH_YES : TRUTH_NO;
}

static double calculate(Operator sign, double a, double b)
{
    switch (sign) {
    case EQUAL:
        return a == b;
    case UNEQUAL:
        return a != b;
    case AT_MOST:
        return a <= b;
    case AT_LEAST:
        return a >= b;
    case LESS:
        return a < b;
    case MORE:
        return a > b;
    case PLUS:
        return a + b;
    case MINUS:
        return a - b;
    case TIMES:
        return a * b;
    case QUOTIENT:
        return floor(a / b);
    case RATIO:
        return a / b;
    case REMAINDER:
        return a - floor(a / b) * b;
    default:
        return pow(a, b);
    }
}

static Value apply_operator(Evaluation *evaluation, Operator sign, Value a, Value b)
{
    if ((sign == EQUAL || sign == UNEQUAL) && a.kind == VALUE_NONE && b.kind == VALUE_NUMBER)
        return number_value(sign == UNEQUAL);
    if (a.kind != VALUE_NUMBER || b.kind != VALUE_NUMBER)
        return unknown;
    if (b.number == 0 && (sign == QUOTIENT || sign == RATIO || sign == REMAINDER)) {
        evaluation->divides_by_zero = true;
        return unknown;
    }
    double result = calculate(sign, a.number, b.number);
    return isnan(result) ? unknown : number_value(result);
}

/* `min` and `max` also serve as "and" and "or". */
static Value extreme(bool is_max, Value a, Value b)
{
    if (a.kind == VALUE_UNKNOWN || b.kind == VALUE_UNKNOWN)
        return unknown;
    if (a.kind == VALUE_TEXT || b.kind == VALUE_TEXT)
        return unknown;
    return number_value(is_max ? fmax(a.number, b.number) : fmin(a.number, b.number));
}

static Value apply_function(Evaluation *evaluation, const char *call, Value a, Value b)
{
    bool is_number = a.kind == VALUE_NUMBER;
    Value result;
    if (starts_with(call, "min(") || starts_with(call, "max("))
        result = extreme(starts_with(call, "max("), a, b);
    else if (starts_with(call, "int("))
        result = is_number ? number_value(trunc(a.number)) : unknown;
    else if (starts_with(call, "ceil("))
        result = is_number ? number_value(ceil(a.number)) : unknown;
    else if (starts_with(call, "round("))
        result = is_number ? number_value(nearbyint(a.number)) : unknown;
    else if (starts_with(call, "not("))
        result = number_value(truth_of(a) == TRUTH_NO);
    else if (starts_with(call, "set("))
        result = number_value(a.kind != VALUE_NONE);
    else if (starts_with(call, "list("))
        result = (Value){.kind = VALUE_LIST, .number = a.number};
    else if (starts_with(call, "len("))
        result = a.kind == VALUE_NONE ? unknown : number_value(a.kind == VALUE_LIST ? a.number : 0);
    else if (starts_with(call, "differs("))
        result = number_value(a.kind != VALUE_NONE && (a.kind != VALUE_TEXT || a.text_length != b.text_length ||
                                                       !b.text || memcmp(a.text, b.text, a.text_length) != 0));
    else {
        evaluation->is_malformed = true;
        result = unknown;
    }
    return a.kind == VALUE_UNKNOWN ? unknown : result;
}

static bool skip(const char **text, char wanted)
{
    if (**text != wanted)
        return false;
    ++*text;
    return true;
}

static void expect(Evaluation *evaluation, const char **text, char wanted)
{
    if (!skip(text, wanted))
        evaluation->is_malformed = true;
}

static Value read_number(Evaluation *evaluation, const char **text)
{
    char digits[32] = "";
    size_t length = strspn(*text, "0123456789.");
    if ((*text)[length] == 'e')
        length += 1 + strspn(*text + length + 1, "+-");
    length += strspn(*text + length, "0123456789");
    memcpy(digits, *text, min_u64(length, sizeof digits - 1));
    *text += length;
    double number;
    Count whole;
    if (parse_decimal(digits, &number, &whole))
        return number_value(number);
    evaluation->is_malformed = true;
    return unknown;
}

static Value read_key_or_call(Evaluation *evaluation, const char **text)
{
    const char *name = *text;
    while (is_ascii_letter(**text) || is_ascii_digit(**text) || **text == '_' || **text == '.')
        ++*text;
    size_t length = (size_t)(*text - name);
    if (skip(text, '(')) {
        Value first = evaluate(evaluation, text);
        Value second = skip(text, ',') ? evaluate(evaluation, text) : unknown;
        expect(evaluation, text, ')');
        return length ? apply_function(evaluation, name, first, second) : first;
    }
    if (!length) {
        evaluation->is_malformed = true;
        return unknown;
    }
    if (length == strlen("none") && starts_with(name, "none"))
        return (Value){.kind = VALUE_NONE};
    return evaluation->look_up(evaluation->context, name, length);
}

static Value read_operand(Evaluation *evaluation, const char **text)
{
    if (skip(text, '?'))
        return unknown;
    if (is_ascii_digit(**text))
        return read_number(evaluation, text);
    if (!skip(text, '\''))
        return read_key_or_call(evaluation, text);
    Value value = {.kind = VALUE_TEXT, .text = *text, .text_length = span_until(*text, '\'')};
    *text += value.text_length;
    expect(evaluation, text, '\'');
    return value;
}

static Value read_level(Evaluation *evaluation, const char **text, Level level)
{
    if (level == LEVEL_OPERAND)
        return read_operand(evaluation, text);
    Value value = read_level(evaluation, text, level + 1);
    for (;;) {
        Operator sign = 0;
        while (sign < OPERATOR_COUNT && (operators[sign].level != level || !starts_with(*text, operators[sign].text)))
            sign++;
        if (sign == OPERATOR_COUNT)
            return value;
        *text += strlen(operators[sign].text);
        value = apply_operator(evaluation, sign, value, read_level(evaluation, text, level + 1));
    }
}

Value evaluate(Evaluation *evaluation, const char **text)
{
    return read_level(evaluation, text, LEVEL_COMPARISON);
}
