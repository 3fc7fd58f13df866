/* Keeps where each weight lies, from the plan of a pass, which does not outlive the reading. */
#ifndef CKPTCHECK_OBSERVE_PLACEMENT_H
#define CKPTCHECK_OBSERVE_PLACEMENT_H

#include "model/inventory.h"

void place_tensors(Arena *arena, const char *path, const PassPlan *plan);

#endif
