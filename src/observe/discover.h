/* Finding a folder's manifest, and loading it. */
#ifndef CKPTCHECK_OBSERVE_DISCOVER_H
#define CKPTCHECK_OBSERVE_DISCOVER_H

#include "observe/choice.h"
#include "observe/plan.h"

typedef struct {
    const char *path;
    const uint8_t *bytes;
    size_t length;
} ManifestFile;

/* `path` is a manifest or a folder. For a folder it opens `plan` there, for the caller to go on with or close. */
FoundManifest manifest_find(Plan *plan, Arena *arena, const Options *options, const char *path);

/* `path` must itself be a regular file: a link that has taken its place is not followed. */
bool manifest_fetch_regular(Arena *arena, const char *path, ManifestFile *file, Fault *fault);

#endif
