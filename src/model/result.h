/*
 * What became of one entry, as plain data: nothing here points into claims or facts. Zero means unverified: nothing
 * has passed until a check says so.
 */
#ifndef CKPTCHECK_MODEL_RESULT_H
#define CKPTCHECK_MODEL_RESULT_H

#include "model/column.h"
#include "model/digest.h"
#include "model/name_class.h"
#include "model/pieces.h"
#include "model/rule.h"
#include "model/weights.h"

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
    CheckId check;
    Severity natural;       /* as the check found it */
    Severity severity;      /* as the policy leaves it */
    bool allowed;           /* --allow waives it */
    bool stands_for_strays; /* a place that could hide one: it counts only where an unlisted file would fail the run */
    bool is_recorded;       /* the manifest says so, and this run could not look */
    bool is_kept;           /* its strings are the report's own */
    uint32_t line;
    const char *file; /* with `line`, the place to look; NULL if there is none */
    const char *cause, *entry, *path;
    const char *message, *expected, *found, *hint;
    ByteRanges ranges; /* where a file differs, by its pieces */
} Finding;

typedef VEC(Finding *) Findings;

/* In rising precedence: a check that passed for one file and was skipped for another is skipped. */
typedef enum { STATUS_NOT_APPLICABLE, STATUS_PASS, STATUS_SKIPPED, STATUS_WARN, STATUS_FAIL } Status;

/* Checks pass or skip; only the policy warns and fails. */
typedef struct {
    Status status;
    bool partly_passed;
    const char *detail;
} Check;

typedef enum { VERDICT_SKIPPED, VERDICT_PASS, VERDICT_FAIL } Verdict;

/* How far a file can be trusted; each check looks only at files that the one before still trusts. */
typedef enum {
    TRUST_NONE,
    TRUST_POINTER, /* an accepted stand-in */
    TRUST_INTACT,  /* no fault in its presence, size or digest */
    TRUST_SOUND,   /* and its content parsed */
} Trust;

typedef struct {
    const char *path;        /* beneath the root; NULL if the claim names no file and none was found */
    const char *listed_path; /* as the manifest spells it; NULL if it names only a folder */
    const char *format;
    Role role;
    Trust trust;
    uint32_t line, sha256_line; /* of the manifest */
    Count expected_bytes, bytes;
    const Digest *expected, *sha256; /* or NULL; one copy where they are equal */
    const Digest *other_digests;     /* as computed, by DigestAlgorithm; or NULL */
    bool lacks_digest;               /* none is declared, not even a malformed one */
    bool digest_matches;
    bool digest_is_listed; /* a server lists the declared one, and the file was not hashed */
    const Digest *pointee; /* what a Git LFS pointer points at, or NULL */
    uint64_t pointee_bytes;
    const Digest *weights_sha256; /* of its model, if that was taken from the files; or NULL */
} FileResult;

typedef enum { LEFT_OUT_BY_NOTHING, LEFT_OUT_BY_ONLY, LEFT_OUT_AS_ABSENT } LeftOut;

/* An entry's place in a training run that lists its own checkpoints. */
typedef struct {
    const char *name; /* NULL outside such a run */
    uint32_t position;
    bool is_final;
    bool is_copy; /* of a step that is listed too */
} RunPlace;

typedef struct Series Series;

typedef struct {
    const char *name;
    const char *source;       /* the file that its lines are in, where the manifest is several; or NULL */
    uint32_t position;        /* among the manifest's entries */
    uint32_t line, step_line; /* of the manifest */
    Verdict verdict;
    LeftOut left_out;
    bool is_verified;   /* its files were really held to something, which a pass needs */
    bool is_new;        /* in no baseline */
    bool is_stale;      /* it repeats weights of an earlier entry */
    bool step_is_named; /* only the name gives it */
    const char *scale;  /* these five as declared, or else as found */
    Count step;
    Real epoch;
    Count elements, bytes;
    Count parameters; /* the elements of a whole, unpacked model, which a name such as 7b can be held to */
    Weights *weights; /* of the model that it stands for, or NULL */
    const Series *series;
    RunPlace run;
    ColumnValues values;
    VEC(FileResult) files;
    Check checks[CHECK_COUNT];
    Findings findings;
} EntryResult;

typedef VEC(EntryResult *) Results;

const char *check_name(CheckId check);
const char *status_name(Status status);
const char *verdict_name(Verdict verdict);

/* What is declared for the file, and what was computed in an algorithm. Either may be unknown. */
const Digest *result_expected_digest(const FileResult *file);
const Digest *result_expected_sha256(const FileResult *file);
const Digest *result_digest(const FileResult *file, DigestAlgorithm algorithm);

/* Keeps copies of the two, so far as they say anything. */
void result_set_digests(Arena *arena, FileResult *file, const Digest *expected, const Digest *sha256);

/* The entry's first file of that role, or NULL. */
const FileResult *result_file(const EntryResult *result, Role role);

bool result_holds_weights(const EntryResult *result);
bool result_has_warning(const EntryResult *result);

/* NULL if the entry has no value in the column. */
const ColumnValue *result_value(const EntryResult *result, const Column *column);

static inline bool finding_fails(const Finding *finding, bool strict)
{
    return finding->severity == SEVERITY_ERROR || (strict && finding->severity == SEVERITY_WARNING);
}

#endif
