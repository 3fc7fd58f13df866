/* What `create` knows of a folder while it sorts the files into drafts. */
#ifndef CKPTCHECK_ENGINE_GROUPING_H
#define CKPTCHECK_ENGINE_GROUPING_H

#include "engine/draft.h"

typedef struct {
    const char *path;
    Jobs models;
    Drafts drafts;
    Map drafts_by_stem, drafts_by_number;
} ModelGroup;

typedef struct {
    Plan *plan;
    Arena *arena;
    Fault *fault;
    Strings paths;
    Map folders_by_path;
    VEC(ModelGroup *) folders;
    Map taken; /* paths that have their place */
    Map names, shard_sets;
    Drafts *drafts;
} Grouping;

void add_member(Grouping *grouping, Draft *draft, Job *job, Role role);

/* The step or other count that sets a file apart from its series, as text; "" if there is none. */
const char *series_number(Arena *arena, const char *stem);

/* Gives the files that are no model to the named drafts, and reads them all (members.c). */
bool gather_members(Grouping *grouping);

#endif
