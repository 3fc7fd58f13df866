/* Which entries a run checks. */
#ifndef CKPTCHECK_ENGINE_SELECTION_H
#define CKPTCHECK_ENGINE_SELECTION_H

#include "engine/engine.h"
#include "model/facts.h"

/* For each entry, whether --only leaves it out. NULL if that was refused, or when out of memory. */
Skip *select_entries(ckptcheck_result *result, Arena *arena, const Options *options, const Manifest *manifest);

#endif
