/* Joins the JSON reports of `verify --shard` into the results that one run would have had before its last checks. */
#ifndef CKPTCHECK_MERGE_MERGE_H
#define CKPTCHECK_MERGE_MERGE_H

#include "base/fault.h"
#include "base/map.h"
#include "model/report.h"
#include "syntax/stream.h"

/* Start with the two arenas, and zeros. */
typedef struct {
    Arena *arena; /* freed afterwards; the report borrows strings from it until merge_finish */
    Arena *kept;  /* the report's */
    Report *report;
    ShardRecord first; /* to which every other is held */
    const char *first_path;
    const char **paths;    /* of each shard's report, once it has been added */
    EntryResult **entries; /* by position */
    Map unlisted;
} Merge;

/* These two fail with a fault, or when out of memory. `path` is for messages, and must outlive the merge. */
bool merge_add(Merge *merge, const char *path, Source *source, Fault *fault);
bool merge_finish(Merge *merge, Fault *fault);

#endif
