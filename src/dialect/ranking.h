/* The names that manifests are found under, gathered from the dialects' rows. */
#ifndef CKPTCHECK_DIALECT_RANKING_H
#define CKPTCHECK_DIALECT_RANKING_H

#include "dialect/dialect.h"

typedef struct {
    const char *path;
    ManifestRank rank;
} RankedPath;

typedef struct {
    Map globs_by_extension; /* a folder may hold a million names */
    VEC(RankedPath) nested; /* the few that lie in a folder, to be looked up */
} Ranking;

Ranking ranking_of_dialects(Arena *arena);

/* For a file's name, in any letter case. */
ManifestRank rank_of_name(const Ranking *ranking, const char *name);

#endif
