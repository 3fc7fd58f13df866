/* Models whose files are not the declared or published ones, and which may only have been saved again. */
#ifndef CKPTCHECK_OBSERVE_SAVED_AGAIN_H
#define CKPTCHECK_OBSERVE_SAVED_AGAIN_H

#include "observe/plan.h"

/* Takes their weights_sha256, where one is recorded to compare with. Only a run that will fail reads anything twice. */
void observe_saved_again(Plan *plan, const Manifest *const *baselines, size_t baseline_count);

#endif
