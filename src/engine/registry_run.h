/* Verifying the listed releases side by side, with the threads and files that one of them alone would have. */
#ifndef CKPTCHECK_ENGINE_REGISTRY_RUN_H
#define CKPTCHECK_ENGINE_REGISTRY_RUN_H

#include "engine/registry_list.h"

/*
 * Fills a result for each, which has a report or an error; or neither, if --only selects nothing in it. Their memory
 * passes to `kept`, as does trouble that ends the whole run.
 */
void run_releases(Arena *kept, const RegistryList *list, const Options *options, ckptcheck_result *results);

#endif
