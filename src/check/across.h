/*
 * Checks across entries. They read only the report, never claims or facts, so they give the same findings for results
 * that were merged from several machines.
 */
#ifndef CKPTCHECK_CHECK_ACROSS_H
#define CKPTCHECK_CHECK_ACROSS_H

#include "check/record.h"

/* Runs them all, in this order. */
void check_across(Recorder *recorder);

void check_expectations(Recorder *recorder);
void check_duplicates(Recorder *recorder);
void check_baselines(Recorder *recorder);
void check_unlisted(Recorder *recorder);
void check_undeclared(Recorder *recorder);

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
