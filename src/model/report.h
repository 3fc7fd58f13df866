/* The results of one release: all that a report shows, and all that the checks across entries may read. */
#ifndef CKPTCHECK_MODEL_REPORT_H
#define CKPTCHECK_MODEL_REPORT_H

#include "base/map.h"
#include "model/mix_up.h"
#include "model/options.h"
#include "model/result.h"
#include "model/revision.h"

enum { MOST_COLUMNS = 8, MOST_MISSING_STEPS = 1000 };

/* What a baseline says is published already. */
typedef struct {
    const char *path; /* of its folder, if `is_in_folder` */
    bool is_in_folder;
    Role role;
    Count bytes;
    Digest digest;
    const Digest *weights_sha256; /* of its entry, or NULL */
} PublishedFile;

typedef struct {
    const char *name;
    uint32_t line;
    VEC(PublishedFile) files;
} PublishedEntry;

typedef struct {
    const char *path;
    const char *label_folder; /* where the folders lie that its entries are named after, or NULL */
    VEC(PublishedEntry) entries;
} Baseline;

typedef VEC(uint64_t) Steps;

typedef struct {
    uint64_t step;
    EntryResult *result;
    const char *track; /* tells apart the models of one step, such as `actor` and `critic` */
} SeriesMember;

/* Entries that differ only in their step. */
struct Series {
    const char *name;
    bool is_by_name;           /* `name` is theirs with a `*` for the step; otherwise it is their scale, or their run */
    VEC(SeriesMember) members; /* by step; where a manifest lists single files, all that lie in a step's folder */
    Steps steps;               /* those that have a checkpoint */
    Steps missing;             /* up to MOST_MISSING_STEPS */
};

/* A path that no entry lists. */
typedef struct {
    const char *path;
    const char *unlistable; /* for a folder, why what it holds is not known */
    bool is_explained;      /* the finding of a missing file names it */
} UnlistedPath;

typedef struct {
    const char *what, *why;
} NotChecked;

typedef struct {
    uint64_t device, inode;
} FileId;

/* Its status is STATUS_NOT_APPLICABLE if there is none, and none is required. */
typedef struct {
    Status status;
    const char *path;
    const char *signer; /* NULL unless the signature itself holds; it needs no escaping */
    const char *detail;
} SignatureResult;

/* Which part of which run a report of `verify --shard` is. */
typedef struct {
    size_t number, count;
    size_t release_entries;
    Digest manifest_digest;
    Strings options; /* those that bear on the findings, as `name` or `name=value` */
} ShardRecord;

typedef struct {
    size_t files, digests_declared, digests_matched, digests_listed;
    size_t entries[VERDICT_FAIL + 1];
    size_t findings[SEVERITY_ERROR + 1];
} Summary;

typedef struct {
    Mode mode;
    const char *manifest_path, *dialect, *root;
    const char *label_folder; /* as a baseline's */
    Revisions revisions;      /* under --revisions; their strings live as long as the result */
    bool has_scales;
    bool drops_old_entries; /* the manifest's writer does, and leaves their files */
    Column columns[MOST_COLUMNS];
    size_t column_count;
    VEC(EntryResult) results;
    VEC(Series *) series;
    Findings release_findings; /* those that belong to no result */
    VEC(NotChecked) not_checked;
    VEC(UnlistedPath) unlisted;
    VEC(Baseline) baselines;
    VEC(FileId) inputs; /* the files that were opened, which no report may replace */
    Strings unopened;   /* listed paths that are not among those, and are the release's all the same */
    uint64_t bytes_hashed;
    VEC(const Structure *) structures;
    Map structures_by_key;
    VEC(FitCandidate) fit_candidates;
    VEC(ContradictedConfig) contradicted_configs;
    const ShardRecord *shard; /* NULL for a whole release */
    SignatureResult signature;
    bool is_outside_releases; /* it is of what a registry holds besides them, and has no entries */

    /* What the policy derives. */
    bool passed, strict;
    Findings findings; /* all of them, errors first */
    Summary summary;

    bool is_draft;       /* `create` made the claims from the files and their names */
    const char *written; /* and wrote them here */
    bool has_replaced;   /* an older manifest, from which they differ by these */
    Strings changes;
    Strings left_out;    /* paths that it does not seal */
    bool is_signing;     /* `written` is then the signature */
    bool lacks_manifest; /* the entries were made in the same way, and are written nowhere */
} Report;

/* The steps must be sorted. */
bool steps_contain(const Steps *steps, uint64_t step);

/* One step alone is no series to a reader. */
static inline bool series_is_shown(const Series *series)
{
    return series->steps.count > 1 || series->missing.count;
}

/* Files a copy of the finding under the result, or under the release for NULL. Returns NULL when out of memory. */
Finding *report_add_finding(Arena *arena, Report *report, EntryResult *result, const Finding *finding);

/* Sets the result's value in a column, which becomes one of the report's. */
void report_set_value(Arena *arena, Report *report, EntryResult *result, ColumnValue value);

void report_add_structure(Arena *arena, Report *report, const Structure *structure);

/*
 * These copy strings into the arena, so that whatever they were borrowed from can be freed: those of the results from
 * `first` on, those of the rest, and those that the checks across entries have added since.
 */
void report_keep_results(Arena *arena, Report *report, size_t first);
void report_keep_release(Arena *arena, Report *report);
void report_keep_findings(Arena *arena, Report *report);

#endif
