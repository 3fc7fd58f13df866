/* Tells a store that must be asked for each file by name which ones will be wanted, so that it can ask for many at
 * once. */
#ifndef CKPTCHECK_OBSERVE_EXPECT_FILES_H
#define CKPTCHECK_OBSERVE_EXPECT_FILES_H

#include "observe/plan.h"

void expect_claimed_files(Plan *plan, const Manifest *manifest);

#endif
