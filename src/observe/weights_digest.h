/* weights_sha256: one digest for the same named tensors in any container or sharding. docs/comparing.md defines it. */
#ifndef CKPTCHECK_OBSERVE_WEIGHTS_DIGEST_H
#define CKPTCHECK_OBSERVE_WEIGHTS_DIGEST_H

#include "model/model.h"
#include "observe/measure.h"

/* Why the model's weights cannot all be read and told apart by name, or NULL if they can. */
const char *why_weights_are_unreadable(Arena *arena, const Model *model);

/* How much work reading them may take. */
uint64_t weights_work_allowed(const Model *model);

/* Why the measurement failed, or NULL. */
const char *why_measurement_failed(Arena *arena, const Measurement *measurement);

/* A copy of the list, by the bytes of the names. */
Tensors tensors_by_name(Arena *arena, const Tensors *tensors);

/* Of tensors that are in that order, and have been measured. */
Digest weights_digest_of(const Tensors *sorted);

/* Reads the tensors of some of the plan's models again, and sets `weights_sha256` or `why_no_weights_sha256`. */
void observe_weights_digests(Plan *plan, const ModelList *wanted, bool with_statistics);

#endif
