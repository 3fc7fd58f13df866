/* One way in which tensors are not what a config calls for. */
#ifndef CKPTCHECK_ARCHITECTURE_MISFIT_H
#define CKPTCHECK_ARCHITECTURE_MISFIT_H

#include "model/inventory.h"

/* In the order in which they are reported. */
typedef enum {
    MISFIT_INVALID,   /* `keys` make no size */
    MISFIT_FOREIGN,   /* the tensors are named otherwise; `expected`, if not NULL, is the model_type that they fit */
    MISFIT_PREFIX,    /* `expected` stands before the names, or inside them */
    MISFIT_FLATTENED, /* the tensor has lost its axes, or is empty */
    MISFIT_SHAPE,
    MISFIT_TOO_FEW, /* of the numbered children of `name` */
    MISFIT_TOO_MANY,
    MISFIT_MISSING,
    MISFIT_UNPLACED, /* the layers have a module that belongs to the model_type `expected` */
} MisfitKind;

typedef struct {
    MisfitKind kind;
    bool is_certain;
    const char *name;            /* of a tensor or a module */
    const Tensor *tensor;        /* NULL if it is absent */
    const char *expected;        /* a shape or a count */
    uint64_t found, first_index; /* how many children there are, and the first that is absent or one too many */
    const char *keys;            /* that call for it, with their values; may be "" */
    Strings key_names;
    uint32_t line; /* of the first key that the config states, or 0 */
    size_t times;
} Misfit;

typedef VEC(Misfit *) Misfits;

#endif
