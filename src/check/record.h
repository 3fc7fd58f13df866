/* Recording what a check finds, at its natural severity. */
#ifndef CKPTCHECK_CHECK_RECORD_H
#define CKPTCHECK_CHECK_RECORD_H

#include "base/text.h"
#include "model/report.h"

typedef struct {
    Arena *arena; /* freed after the checks; the report then copies the strings that it borrowed */
    Arena *kept;  /* the report's */
    const Options *options;
    Report *report;
    Finding spare;
} Recorder;

typedef enum { SEVERITY_AS_RULED, SEVERITY_ONLY_A_NOTE, SEVERITY_A_WARNING, SEVERITY_AN_ERROR } SeverityShift;

/* Where a finding belongs. The line is the manifest's. */
typedef struct {
    CheckId check;
    const char *path;
    uint32_t line;
    SeverityShift shift;
} Site;

/* A finding that is not filed anywhere. `result` is NULL for one about the whole release. */
Finding make_finding(const Recorder *recorder, const EntryResult *result, Site site, RuleId rule, const char *message);

/* These file a finding, and return it for the caller to complete. Never NULL. */
Finding *file_finding(Recorder *recorder, EntryResult *result, Finding finding);
Finding *record_finding(Recorder *recorder, EntryResult *result, Site site, RuleId rule, const char *format, ...)
    PRINTF_LIKE(5, 6);

void record_passed(Recorder *recorder, EntryResult *result, CheckId id, const char *detail);
void record_skipped(EntryResult *result, CheckId id, const char *why);

/* An error hides a file's later checks; an allowed finding must not, or they would never be made. */
static inline bool hides_the_rest(const Finding *finding)
{
    return finding->natural == SEVERITY_ERROR && !finding->allowed;
}

#endif
