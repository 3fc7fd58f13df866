/* Loading baselines, and saying why a manifest cannot be used. */
#ifndef CKPTCHECK_ENGINE_MANIFESTS_H
#define CKPTCHECK_ENGINE_MANIFESTS_H

#include "check/check.h"
#include "engine/engine.h"
#include "observe/discover.h"

void refuse_manifest(ckptcheck_result *result, const FoundManifest *found);

bool load_baselines(ckptcheck_result *result, Arena *arena, const Options *options, Manifests *baselines);

/* A file can only be compared with a baseline in the baseline's algorithm. */
unsigned algorithms_in(const Manifests *baselines);

#endif
