/* What the Hub's API says of a repository, from its JSON. */
#ifndef CKPTCHECK_STORE_HUB_LISTING_H
#define CKPTCHECK_STORE_HUB_LISTING_H

#include "base/fault.h"
#include "model/digest.h"
#include "model/doc.h"
#include "model/revision.h"

typedef struct {
    const char *path;
    uint64_t size;
    Digest digest; /* unknown where the Hub masks it, as it does for those who may not read a gated repository */
    bool is_large; /* kept outside git, and served from another host */
} HubEntry;

typedef VEC(HubEntry) HubEntries;

/* The id of a commit in the arena, or NULL if the value is none. */
const char *hub_commit_of(Arena *arena, const Doc *value);

/* Adds the files of one page of a tree, copied into the arena. */
bool hub_read_tree(Arena *arena, const Doc *page, HubEntries *entries, Fault *fault);

/* Adds the branches, and the tags that are not named like one. */
bool hub_read_refs(Arena *arena, const Doc *refs, Revisions *revisions, Fault *fault);

#endif
