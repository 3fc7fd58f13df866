/* Observing and checking a manifest's entries, a batch at a time. */
#ifndef CKPTCHECK_ENGINE_BATCHES_H
#define CKPTCHECK_ENGINE_BATCHES_H

#include "check/check.h"
#include "observe/plan.h"

/* The results of the entries that this run has, in `arena` and ready for conclude_report. NULL when out of memory. */
Report *check_in_batches(Arena *arena, Plan *plan, const Manifest *manifest, const Manifests *baselines);

#endif
