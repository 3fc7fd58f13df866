/* Findings, and everything else that a report shows. Zero means unverified: nothing has passed until a check says so.
 */
#ifndef CKPTCHECK_MODEL_REPORT_H
#define CKPTCHECK_MODEL_REPORT_H

#include "model/facts.h"
#include "model/options.h"

typedef enum {
    CHECK_MANIFEST,
    CHECK_FILES,
    CHECK_DIGEST,
    CHECK_CONFIG,
    CHECK_CONTENTS,
    CHECK_WEIGHTS,
    CHECK_BASELINE,
    CHECK_COUNT,
} CheckId;

typedef struct {
    RuleId rule;
    Severity severity;
    bool allowed;
    CheckId check;
    const char *cause, *entry, *path;
    const char *message, *expected, *found, *hint;
    const char *file; /* with `line`, the place to look; NULL if there is none */
    uint32_t line;
} Finding;

typedef VEC(Finding *) Findings;

/* In rising precedence: a check that passed for one file and was skipped for another is skipped. */
typedef enum { STATUS_NOT_APPLICABLE, STATUS_PASS, STATUS_SKIPPED, STATUS_WARN, STATUS_FAIL } Status;

typedef struct {
    Status status;
    bool partly_passed;
    const char *detail;
} Check;

typedef enum { VERDICT_SKIPPED, VERDICT_PASS, VERDICT_FAIL } Verdict;

/* How far a file can be trusted; each check looks only at files that the one before left standing. */
typedef enum {
    TRUST_NONE,
    TRUST_POINTER, /* an accepted stand-in */
    TRUST_INTACT,  /* no fault in its presence, size or digest */
    TRUST_SOUND,   /* and its content parsed */
} Trust;

typedef struct {
    const BoundEntry *bound;
    Verdict verdict;
    Findings findings;
    bool is_new; /* not in the baseline */
    Check checks[CHECK_COUNT];
    Trust *trust;     /* one for each of the entry's files */
    const Doc *scale; /* from here on: as declared, or else as found */
    Count step;
    Real epoch;
    Count elements, bytes;
} EntryResult;

typedef struct {
    size_t files, digests_declared, digests_matched;
    size_t entries[VERDICT_FAIL + 1];
    size_t findings[SEVERITY_ERROR + 1];
    uint64_t bytes_hashed;
} Summary;

typedef struct {
    bool passed;
    Mode mode;
    bool strict;
    const Manifest *manifest;
    const Manifest *baseline;
    const Release *release;
    VEC(EntryResult) results;
    Findings findings; /* errors first */
    Summary summary;
    bool is_draft;       /* `create` made the claims from the files and their names */
    const char *written; /* and wrote them here */
    bool has_replaced;   /* an older manifest, from which they differ by these */
    Strings changes;
} Report;

/* What `inspect` shows. */
typedef struct {
    const char *path;
    const File *file;
    Tensors tensors; /* with those of its shards, as are the imports */
    VEC(Import) imports;
    Findings findings; /* only those that kept it from being read */
} Inspection;

const char *check_name(CheckId check);
const char *status_name(Status status);
const char *verdict_name(Verdict verdict);

static inline bool finding_fails(const Finding *finding, bool strict)
{
    return finding->severity == SEVERITY_ERROR || (strict && finding->severity == SEVERITY_WARNING);
}

#endif
