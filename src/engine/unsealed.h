/* A release that has no manifest, under the one that `create` would write for it. */
#ifndef CKPTCHECK_ENGINE_UNSEALED_H
#define CKPTCHECK_ENGINE_UNSEALED_H

#include "draft/draft.h"

/* The claims that the document's very text makes. NULL on a fault, or when out of memory. */
Manifest *load_drafted(Arena *arena, const Draft *draft, const Doc *document, Fault *fault);
/*
 * Opens the plan at a folder, or beside one checkpoint, reads what is there, and returns entries that claim no size and
 * no digest. They are ready for plan_observe. Close the plan whether or not this succeeds.
 */
Manifest *open_unsealed(Plan *plan, Arena *arena, const Options *options, const char *path, Fault *fault);

/*
 * For checking a copy against the original: hashes the files that `create` would seal at `path`, returns a manifest of
 * their sizes and digests, and opens the plan at --root.
 */
Manifest *open_copy(Plan *plan, Arena *arena, const Options *options, const char *path, Fault *fault);

#endif
