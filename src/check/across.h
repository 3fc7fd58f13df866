/*
 * Checks across entries. They read only the report, never claims or facts, so they give the same findings for results
 * that were merged from several machines.
 */
#ifndef CKPTCHECK_CHECK_ACROSS_H
#define CKPTCHECK_CHECK_ACROSS_H

#include "check/record.h"

/* Runs them all, in this order, and applies the policy. A shard leaves them to the merge. */
void conclude_report(Arena *arena, const Options *options, Report *report);

void explain_swaps(Recorder *recorder);
void explain_mix_ups(Recorder *recorder);
void find_series(Recorder *recorder);
void check_expectations(Recorder *recorder);
void check_steps(Recorder *recorder);
void check_duplicates(Recorder *recorder);
void check_structures(Recorder *recorder);
void check_stale(Recorder *recorder);
void check_scales(Recorder *recorder);
void check_baselines(Recorder *recorder);
void check_unlisted(Recorder *recorder);
void check_undeclared(Recorder *recorder);
void check_allowances(Recorder *recorder);

/* Whether it matches a finding, or the run left out checks in which it might have. */
bool allowance_may_be_needed(const Allowance *allowance, const Report *report);
void note_unused_allowance(Recorder *recorder, const Allowance *allowance);

/* One model through the steps of a series. */
typedef struct {
    const char *name;
    Results steps;       /* each has weights */
    bool repeats_a_step; /* so the names hide several runs, and neighbours say nothing about each other */
} Track;

typedef VEC(Track *) Tracks;

Tracks tracks_of(Arena *arena, const Series *series);

/* Where the manifest gives the file's digest, or failing that lists it. */
static inline Site site_of_digest(CheckId check, const FileResult *file)
{
    return (Site){check, file->path, file->sha256_line ? file->sha256_line : file->line, SEVERITY_AS_RULED};
}

static inline Site site_of_model(CheckId check, const EntryResult *result)
{
    const FileResult *model = result_file(result, ROLE_CHECKPOINT);
    return model ? site_of_digest(check, model) : (Site){.check = check, .line = result->line};
}

#endif
