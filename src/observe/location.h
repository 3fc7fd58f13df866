/* A path or a URL that the user gave. Only these, and never a manifest's paths, may lead to a server. */
#ifndef CKPTCHECK_OBSERVE_LOCATION_H
#define CKPTCHECK_OBSERVE_LOCATION_H

#include "base/limit.h"
#include "model/options.h"
#include "store/node.h"

typedef struct {
    const char *path; /* the one to show and to go on with: normalised, pinned to a commit, and without a query */
    NodeKind kind;
    bool is_pipe;
} Location;

/* Returns 0 or an errno. */
int location_look(Arena *arena, const Options *options, const char *given, Location *location);

/* The whole of the file at a Location's path, or NULL with a fault. */
const uint8_t *location_read_all(Arena *arena, const Options *options, const char *path, Limit limit, size_t *length,
                                 Fault *fault);

#endif
