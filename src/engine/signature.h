/* Finding a release's signature, and deciding what it is worth. One that is wrong is a finding, not a fault. */
#ifndef CKPTCHECK_ENGINE_SIGNATURE_H
#define CKPTCHECK_ENGINE_SIGNATURE_H

#include "model/signature.h"
#include "observe/plan.h"

static inline bool requires_signature(const Options *options)
{
    return options->public_key || options->ca;
}

/* Fails where a signature is required and files are to be left out. */
bool accept_signature_options(const Options *options, Fault *fault);

/* For a release with a manifest: sets its signature, unless it has none and none is required. */
bool open_signature(Plan *plan, Fault *fault);
/*
 * For one with no manifest: opens the plan, and returns the signature's list as one. `file` names the signature or the
 * one file that it is of, and is NULL for a folder. Returns NULL with no fault if there is none and none is required.
 */
const Manifest *open_by_signature(Plan *plan, Arena *arena, const Options *options, const char *folder,
                                  const char *file, Fault *fault);

#endif
