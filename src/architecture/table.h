/*
 * What transformers builds for each model_type: table.txt, which scripts/make_architectures.py derives.
 *
 * It has one block for each type, in order and ended by an empty line. Only the block that is asked for is parsed.
 *
 *   type NAME
 *   version V                      starts an edition: what one version of transformers does
 *   section KEY TYPE               a part of the config that may hold any model_type, with the usual one
 *   key KEY DEFAULT ALIAS...       the default starts with `=` if it is computed from other keys
 *   part N                         rows that are used more than once
 *   class NAME,... BASE TRAIT...   one way in which these classes name their tensors; BASE is the base model's prefix
 *
 * Rows follow a part or a class, indented by one space for each level: a dotted name, then traits. `#` is any index.
 *
 *   ? or ~           the row is optional, or a copy of a tied tensor; otherwise it is there if its parent is
 *   [A,B]|[C,D]      a tensor of one of these shapes. `?` is any size, and [*] any shape
 *   count=E          how many numbered children it has
 *   part=N           its children
 *   model=KEY        a whole model, of the type that this section of the config names
 *   embedding        the input embedding
 *   doubt=E          if E holds, nothing is known here
 *   if=E             if E holds, the presence (`!` is required) or shapes that follow apply instead
 */
#ifndef CKPTCHECK_ARCHITECTURE_TABLE_H
#define CKPTCHECK_ARCHITECTURE_TABLE_H

#include "base/map.h"

typedef enum { ROW_UNSTATED, ROW_REQUIRED, ROW_COPY, ROW_OPTIONAL } RowPresence;

typedef struct {
    const char *condition;
    RowPresence presence;
    const char *shapes;
} RowCase;

typedef struct Row Row;
typedef VEC(Row *) Rows;

struct Row {
    const char *name; /* one part of a dotted name */
    size_t index;     /* among all the rows of its architecture */
    RowPresence presence;
    const char *shapes; /* NULL unless it is a tensor */
    const char *count;
    const char *section;
    bool is_embedding;
    Strings doubts;
    VEC(RowCase) cases;
    Rows children;
};

typedef struct {
    const char *name;
    const char *fallback; /* an expression; for a section, its usual model_type */
    bool is_computed;     /* from other keys, also when the config gives it as null */
    Strings aliases;
} TableKey;

typedef struct {
    Map keys; /* of TableKey */
    VEC(TableKey) sections;
} Edition;

typedef struct {
    const char *names; /* between spaces */
    const char *base_prefix;
    const Edition *edition;
    const Row *root;
} ModelClass;

typedef struct {
    const char *model_type;
    VEC(ModelClass) classes;
    size_t row_count;
} Architecture;

/* A block of the table, not yet parsed. */
typedef struct {
    const char *text;
    size_t length;
} TableBlock;

/* The block of a model_type; its text is NULL if there is none. */
TableBlock table_find(const char *model_type);

/* The block after this one, or after an empty one the first. Its text is NULL at the end. */
TableBlock table_next(TableBlock block);

/* NULL if the block is malformed, or the arena has failed. */
const Architecture *table_parse(Arena *arena, TableBlock block);

/* The child of that name, or NULL. */
const Row *row_child(const Row *row, const char *name, size_t length);

#endif
