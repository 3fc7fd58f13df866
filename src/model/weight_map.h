/* Which shard an index puts each tensor in. As a document it would take twice the memory. */
#ifndef CKPTCHECK_MODEL_WEIGHT_MAP_H
#define CKPTCHECK_MODEL_WEIGHT_MAP_H

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    const char *shard; /* as the index writes it */
    uint32_t line;
    char name[];
} MappedTensor;

typedef struct {
    VEC(const MappedTensor *) tensors; /* by name, each once */
    uint32_t line;
} WeightMap;

/* The position of the tensor of that name, or the count if there is none. */
size_t weight_map_find(const WeightMap *map, const char *name);

#endif
