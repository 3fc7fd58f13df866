/* The files that a signature covers, or is to cover. They are read in the same pass as those of the manifest. */
#ifndef CKPTCHECK_OBSERVE_SIGNED_FILES_H
#define CKPTCHECK_OBSERVE_SIGNED_FILES_H

#include "model/signature.h"
#include "observe/plan.h"

/* Asks for each file that the release's signature lists, and notes those that it does not. */
void plan_request_signed(Plan *plan);
/* Every file that a new signature must cover, in order, with no digest yet. NULL on a fault. */
SignedList *plan_list_to_sign(Plan *plan, const char *signature_path, Fault *fault);
/* The one file beside the signature, or NULL if there are more or none. */
const char *plan_only_file(Plan *plan, const char *signature_path);

#endif
