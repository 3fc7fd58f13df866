/* Whoever downloads a release goes by the manifest and the signature that were uploaded, which no manifest lists. */
#ifndef CKPTCHECK_OBSERVE_UPLOADED_SEALS_H
#define CKPTCHECK_OBSERVE_UPLOADED_SEALS_H

#include "observe/plan.h"

/* The plan's root is an upload of `folder`, where `manifest` was found. Does nothing if `folder` is NULL. */
void compare_uploaded_seals(Plan *plan, const char *folder, Manifest *manifest);

#endif
