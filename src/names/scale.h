/* The scale that a name states. */
#ifndef CKPTCHECK_NAMES_SCALE_H
#define CKPTCHECK_NAMES_SCALE_H

#include "base/arena.h"
#include "base/number.h"

/* Orders the usual scale names (`tiny`, `base`, `7b`) by size; unknown for any other name. */
Real scale_rank(const char *name);
/* A model's telling name if that is a usual scale, or NULL. */
const char *scale_in_model_path(Arena *arena, const char *path);
/* Whether a stated scale fits a path that is named for one: `vit_base` fits `base/`, `6.7b` fits `7b/`. */
bool path_fits_scale(const char *path, const char *named, const char *stated);

#endif
