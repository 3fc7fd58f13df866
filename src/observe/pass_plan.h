/* From what a probe asks for to the consumers that do it. */
#ifndef CKPTCHECK_OBSERVE_PASS_PLAN_H
#define CKPTCHECK_OBSERVE_PASS_PLAN_H

#include "model/inventory.h"
#include "observe/pass.h"

/* Sorts the plan's views, which must outlive the pass. */
void pass_add_plan(Pass *pass, PassPlan *plan, uint64_t file_size);

#endif
