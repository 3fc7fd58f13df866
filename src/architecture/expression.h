/* The arithmetic that the table of architectures is written in: Python's, over the keys of a config. */
#ifndef CKPTCHECK_ARCHITECTURE_EXPRESSION_H
#define CKPTCHECK_ARCHITECTURE_EXPRESSION_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { VALUE_UNKNOWN, VALUE_NONE, VALUE_NUMBER, VALUE_TEXT, VALUE_LIST } ValueKind;

typedef struct {
    ValueKind kind;
    double number; /* or a list's length */
    const char *text;
    size_t text_length;
} Value;

static inline Value number_value(double number)
{
    return (Value){.kind = VALUE_NUMBER, .number = number};
}

typedef struct {
    Value (*look_up)(void *context, const char *key, size_t length);
    void *context;
    bool is_malformed; /* the text is no expression */
    bool divides_by_zero;
} Evaluation;

/* Evaluates the expression that the text starts with, and moves past it. What cannot be told is unknown. */
Value evaluate(Evaluation *evaluation, const char **text);

typedef enum { TRUTH_NO, TRUTH_YES, TRUTH_UNKNOWN } Truth;

Truth truth_of(Value value);

#endif
