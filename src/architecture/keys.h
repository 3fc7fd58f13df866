/* The keys of a config as transformers reads them: with their aliases, and their defaults where they are omitted. */
#ifndef CKPTCHECK_ARCHITECTURE_KEYS_H
#define CKPTCHECK_ARCHITECTURE_KEYS_H

#include "architecture/expression.h"
#include "architecture/table.h"
#include "model/doc.h"

typedef struct {
    Arena *arena;
    const Edition *edition;
    const Doc *config; /* with none, every key is unknown */
    const char *path;  /* of the config within its file: "" or, say, "text_config." */
} ConfigKeys;

typedef struct {
    const char *name; /* as the file spells it, from its top */
    const Doc *stated;
    Value value;
} UsedKey;

/* What the value of an expression rests on. */
typedef struct {
    VEC(UsedKey) keys;
    bool has_default;
    bool has_nested_default; /* an outer config may have defaults of its own for a section */
    bool is_invalid;         /* a size is text, or a divisor is zero */
} Grounds;

/* Evaluates the expression that the text starts with, and moves past it. `grounds` may be NULL. */
Value keys_evaluate(const ConfigKeys *keys, const char **text, Grounds *grounds);

Truth keys_test(const ConfigKeys *keys, const char *condition);

/* The model_type of a section: the one that it states, or the usual one. NULL if there is neither. */
const char *keys_section_type(const ConfigKeys *keys, const char *section);

/* "num_key_value_heads 8 and head_dim 128 (by default)" */
const char *grounds_describe(Arena *arena, const Grounds *grounds);

#endif
