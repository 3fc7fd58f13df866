/* Writing a scales manifest, which is what `create` seals a release with. */
#ifndef CKPTCHECK_DIALECT_SCALES_WRITER_H
#define CKPTCHECK_DIALECT_SCALES_WRITER_H

#include "model/model.h"
#include "model/waived.h"

typedef struct {
    const File *file;
    Role role;
    bool is_common; /* it is the whole release's, and is listed here because it must be listed somewhere */
} SealedFile;

/* One entry to be. What is NULL or unknown is left out. */
typedef struct {
    const char *name;
    const Model *model;
    const File *checkpoint, *config;
    VEC(SealedFile) others;
    const char *scale; /* as the files state it */
    Count step;
    Real epoch;
    Count elements;
    WaivedFindings waived;
    /* It stays as the old manifest has it. It then has only `others`, to add or write anew, and paths to drop. */
    bool is_kept;
    Map dropped;
} SealedEntry;

typedef VEC(SealedEntry *) SealedEntries;

/* Whether the document can be replaced without losing anything: `path` is its file's. */
bool scales_can_replace(Arena *arena, const char *path, const Doc *old, Fault *fault);
/*
 * The whole manifest, with whatever `old` holds that is not ours. `old` may be NULL. With `keeps_pointers`, a Git LFS
 * pointer gets what `old` says of its path.
 */
const Doc *scales_write(Arena *arena, const SealedEntries *entries, const Doc *old, bool keeps_pointers);
/* One line for each entry added or removed and each field changed (scales_changes.c). */
Strings scales_changes(Arena *arena, const Doc *old, const Doc *new);
/* An entry's further files, by path (scales_changes.c). */
Map scales_files_by_path(Arena *arena, const Doc *record);

#endif
