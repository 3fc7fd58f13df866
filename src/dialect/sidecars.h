/* Small manifests that each lie beside their file, joined into one. */
#ifndef CKPTCHECK_DIALECT_SIDECARS_H
#define CKPTCHECK_DIALECT_SIDECARS_H

#include "dialect/dialect.h"

typedef struct {
    const Manifest *manifest;
    const char *folder; /* beneath the root */
    const char *beside; /* the name of the file that it is named after, or NULL if there is none */
} Sidecar;

typedef VEC(Sidecar) Sidecars;

/* It takes the path and the dialect of the first, and each entry tells which it came from. */
Manifest *sidecars_join(Arena *arena, const Sidecars *sidecars, Fault *fault);

#endif
