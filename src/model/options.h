/* What the caller asked for, and the severity policy that follows from it. */
#ifndef CKPTCHECK_MODEL_OPTIONS_H
#define CKPTCHECK_MODEL_OPTIONS_H

#include <stdatomic.h>

#include "base/arena.h"
#include "base/number.h"
#include "ckptcheck/ckptcheck.h"
#include "model/rule.h"

typedef enum { MODE_FULL, MODE_QUICK, MODE_LFS_POINTERS, MODE_MANIFEST_ONLY } Mode;

/* Where a release, or anything else, lies in a run over many. */
typedef struct {
    const char *path;
    const char *from_top; /* from the folder that was searched; NULL if the path itself was given */
} RegistryPlace;

typedef struct {
    RuleId rule;
    const char *glob;           /* NULL for every path */
    const RegistryPlace *place; /* of the release that it is applied to, if that is one of many */
} Allowance;

typedef VEC(Allowance) Allowances;

typedef struct {
    uint64_t first, last, stride;
} StepRange;

typedef VEC(StepRange) StepRanges;

/* This run's part of the work, from 1. The count is 0 without --shard. */
typedef struct {
    size_t number, count;
} RunShard;

typedef struct {
    const char *name;
    const char *value; /* "" for a flag; NULL sets aside what a settings file says of the option */
} Setting;

typedef VEC(Setting) Settings;

/* All zeros is the default. The rows of options.def name these fields. */
typedef struct {
    Mode mode;
    const char *root, *blob, *scale_key, *step_key, *manifest_output, *settings_path;
    Strings only, expect, exclude, include, baselines, revisions;
    const char *public_key, *ca, *signature, *key, *certificate, *passphrase_file;
    Strings identities, trusted_imports;
    Count expect_step;
    StepRanges expect_steps;
    bool ignore_missing, complete, strict, follow_symlinks, force, no_manifest, no_pairing, accept_casts;
    bool recursive;
    bool records_pieces; /* set by create, and by no option */
    size_t jobs;
    RunShard shard;
    Settings settings; /* as they were given, after those of the file that count */
    Allowances allowed;
    bool denied[RULE_COUNT];
    ckptcheck_progress_fn progress;
    void *progress_context;
    ckptcheck_passphrase_fn ask_passphrase;
    void *passphrase_context;
    const atomic_bool *cancelled; /* or NULL */
    struct Network *network;      /* of the command that is running */

    /* Only for a release that is one of many. */
    const RegistryPlace *place;
    atomic_bool *only_has_matched; /* for each of `only`, in any release */
    struct Progress *run_progress;
    Arena *tensor_lists; /* for those of its series, which are freed once it has been checked */
} Options;

static inline bool options_are_cancelled(const Options *options)
{
    return options->cancelled && atomic_load_explicit(options->cancelled, memory_order_relaxed);
}

/* Only those about how files are reached and read. */
Options options_for_reading(const Options *options);

const char *mode_name(Mode mode);

/* Whether it is Python names between dots, as --allow-import takes them. */
bool is_dotted_name(const char *text);

/*
 * Whether the glob matches the place, or `path` within it unless that is NULL. It may start at the folder that was
 * searched or, if it has a slash, where the given path starts.
 */
bool place_matches(const RegistryPlace *place, const char *path, const char *glob);

Allowances allowances_at(Arena *arena, const Allowances *allowances, const RegistryPlace *place);

/* `path` and `entry` may be NULL. */
bool allowance_covers(const Allowance *allowance, RuleId rule, const char *path, const char *entry);

/* --allow outranks --deny, so that a rule can be denied in general and allowed for some paths. */
bool options_allow(const Options *options, RuleId rule, const char *path, const char *entry);
bool options_trust_import(const Options *options, const char *name);
bool options_exclude(const Options *options, const char *path);

#endif
