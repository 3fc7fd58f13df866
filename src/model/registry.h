/* The results of many releases that were verified in one run. */
#ifndef CKPTCHECK_MODEL_REGISTRY_H
#define CKPTCHECK_MODEL_REGISTRY_H

#include "model/report.h"

typedef struct {
    const char *name;     /* its path from the one folder that was searched; otherwise `path` */
    const char *path;     /* what would verify it alone */
    const char *error;    /* why it could not be verified, or NULL */
    const Report *report; /* with an error, one that has failed and says only that */
    bool is_new;          /* in no baseline */
} ReleaseResult;

typedef struct {
    const char *title; /* the paths that were given */
    VEC(ReleaseResult) releases;
    Report *outside; /* what belongs to no release; it has no entries */

    /* Set by registry_add_up. */
    bool passed;
    size_t releases_passed, releases_unverified;
    Summary summary; /* of all the reports */
    uint64_t bytes_hashed;
} Registry;

/* Each release's report, then the one of what lies outside them, then NULL. */
const Report *registry_report(const Registry *registry, size_t index);

/* Call it once every report has been through the policy. */
void registry_add_up(Registry *registry);

#endif
