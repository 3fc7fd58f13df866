/* The stages of `verify` for one release, whether it is alone or one of many. */
#ifndef CKPTCHECK_ENGINE_VERIFY_H
#define CKPTCHECK_ENGINE_VERIFY_H

#include "engine/engine.h"

/* Refuses options that no release could be verified with. */
bool accept_verify_options(ckptcheck_result *result, const Options *options);

/* All but the checks across entries and the policy. NULL if the result has an error, or its arena has failed. */
Report *verify_entries(ckptcheck_result *result, const char *path, const Options *options);

/* Those, after which the report is the result's. */
void verify_conclude(ckptcheck_result *result, const Options *options, Report *report);

#endif
