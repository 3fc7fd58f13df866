/* From a folder with no manifest to the entries that one would have. It invents nothing that the files do not state. */
#ifndef CKPTCHECK_DRAFT_DRAFT_H
#define CKPTCHECK_DRAFT_DRAFT_H

#include "dialect/scales_writer.h"
#include "model/report.h"
#include "observe/plan.h"

typedef struct {
    SealedEntry sealed;
    const char *folder;
    const char *stem; /* of its model, where the folder holds several entries; otherwise "" */
    Count named_step;
    const char *named_scale;
} DraftEntry;

typedef VEC(DraftEntry *) DraftEntries;

typedef struct {
    DraftEntries entries;
    Strings left_out;    /* a folder that is left out whole ends in a slash */
    bool keeps_pointers; /* a Git LFS pointer stands for what the published manifest says of its path */
} Draft;

typedef struct {
    const char *only_file;     /* one checkpoint beneath the root, with the rest of its model; NULL for all */
    const Manifest *published; /* one that is being replaced, and must still hold as a baseline; or NULL */
} DraftScope;

/* Reads the release's files, assembles its models, and sorts both into entries. */
bool draft_release(Plan *plan, DraftScope scope, Draft *draft, Fault *fault);
/* The manifest's document, with whatever `old` holds that is not ours. `old` may be NULL. */
const Doc *draft_document(Arena *arena, const Draft *draft, const Doc *old);
/* Adds to each entry the findings that --allow waived in it. Returns whether there were any (waived.c). */
bool draft_record_waived(const Plan *plan, const Report *report, const Draft *draft);
/* Tells the entries that were loaded from that document what their names state. */
void draft_pass_on_names(const Draft *draft, const Manifest *manifest);

#endif
