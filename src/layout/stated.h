/* What the files of an entry state about scale, step and epoch, and which statement wins. */
#ifndef CKPTCHECK_LAYOUT_STATED_H
#define CKPTCHECK_LAYOUT_STATED_H

#include "model/model.h"

typedef struct {
    const File *file;
    Statement statement;
    bool is_config;
    bool is_of_other_model; /* which may have a history of its own */
} StatedValue;

typedef VEC(StatedValue) StatedValues;

typedef struct {
    Topic topic;
    const Map *scales;      /* the release's, folded */
    const char *config_key; /* the one place to look in a config, or NULL for the usual ones */
    bool files_are_one_model;
    /* Leaves out the files that cannot be believed; NULL to believe all that could be read. */
    bool (*believes)(const void *context, const File *file);
    const void *context;
} StatedQuery;

/* The checkpoints' first, then the configs'. */
StatedValues stated_values(Arena *arena, const BoundEntry *bound, const StatedQuery *query);

/* Whether the value would settle its topic, where nothing is declared. The first that does wins. */
static inline bool stated_value_decides(const StatedValue *value)
{
    return !value->is_of_other_model && !value->statement.only_confirms;
}

/* The winner, or NULL. */
const StatedValue *deciding_value(const StatedValues *values);

#endif
