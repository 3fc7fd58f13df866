/* Layouts: the ways in which files make a model. Each bids on a folder's listing, and takes the files that it knows. */
#ifndef CKPTCHECK_LAYOUT_LAYOUT_H
#define CKPTCHECK_LAYOUT_LAYOUT_H

#include "model/model.h"
#include "observe/plan.h"

/* Assembles the files that the plan has read into `plan->release->models`. Does nothing the second time. */
void layout_assemble(Plan *plan);
/* Does that, then gives each entry its checkpoint, its config, its own model and those that it reports on (attach.c).
 */
void layout_release(Plan *plan);

#endif
