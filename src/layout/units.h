/* Which listed files may be parts of one model, by their names alone, before any is read. */
#ifndef CKPTCHECK_LAYOUT_UNITS_H
#define CKPTCHECK_LAYOUT_UNITS_H

#include "model/claims.h"

/*
 * For each entry, the first of those that must be checked on the same machine as it. When in doubt it keeps entries
 * together, which costs only balance. NULL when out of memory.
 */
size_t *group_into_units(Arena *arena, const Manifest *manifest);

#endif
