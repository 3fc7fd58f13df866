/* What tells one model's weights from another's, small enough to keep for every entry and to send between machines. */
#ifndef CKPTCHECK_MODEL_WEIGHTS_H
#define CKPTCHECK_MODEL_WEIGHTS_H

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    const char *name, *shape;
    bool is_matrix; /* of floats, with more than one row and column: every update moves it */
} NamedShape;

/* The tensors of a model, sorted by name. The steps of a series share one. */
typedef struct {
    uint64_t key; /* of the names and shapes */
    VEC(NamedShape) tensors;
} Structure;

/* Keys and fingerprints are equal for equal things, and 0 where they are not known. */
typedef struct {
    const char *path, *format; /* of the file that stands for the model */
    uint64_t files_key;        /* of the digests of its files */
    uint64_t tensors_key;      /* of its tensors, in any container */
    uint64_t recorded_key;     /* of the manifest's weights_sha256 */

    /* Only for what may be a step of a series; the arrays follow the structure's order. */
    const Structure *structure;
    const uint64_t *fingerprints;
    const uint32_t *shard_numbers; /* NULL if there is only one file */
    Strings shards;
} Weights;

#endif
