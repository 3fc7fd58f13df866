/* The models at a path, for the commands that need no manifest. */
#ifndef CKPTCHECK_ENGINE_MODELS_H
#define CKPTCHECK_ENGINE_MODELS_H

#include "engine/engine.h"
#include "model/model.h"
#include "observe/plan.h"

typedef struct {
    const char *name; /* the entry's, as `create` would call it */
    const Model *model;
} NamedModel;

typedef VEC(NamedModel) NamedModels;

/* Opens the plan at a folder, or beside one checkpoint. Finds at least one model, or refuses. Close the plan after. */
bool find_models(ckptcheck_result *result, Plan *plan, const Options *options, const char *path, NamedModels *found);

/* "base, large and 3 more" */
const char *list_models(Arena *arena, const NamedModels *models);

#endif
