/* A finding that `create --allow` waived, as its manifest records it for the runs that cannot see it themselves. */
#ifndef CKPTCHECK_MODEL_WAIVED_H
#define CKPTCHECK_MODEL_WAIVED_H

#include "base/text.h"
#include "model/result.h"

typedef struct {
    const char *rule; /* its id, which may be that of a later version's rule */
    CheckId check;
    Severity severity; /* as the check found it */
    const char *message;
    const char *path, *cause, *expected, *found; /* each may be NULL */
    Digest sha256;                               /* of the file at `path` when it was found; may be unknown */
    Strings imports;                             /* those that it is about, which --allow-import can trust */
    uint32_t line;
} WaivedFinding;

typedef struct WaivedFindings {
    WaivedFinding *items;
    size_t count, capacity;
} WaivedFindings;

/* Whether it takes the weights of other entries to find it. */
static inline bool waived_needs_other_entries(const WaivedFinding *waived)
{
    return word_in(waived->rule, "duplicate-checkpoint weights-stale series-mismatch scale-implausible");
}

#endif
