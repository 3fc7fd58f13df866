/* What the reports of one sharded run must have in common. */
#ifndef CKPTCHECK_ENGINE_SHARD_RECORD_H
#define CKPTCHECK_ENGINE_SHARD_RECORD_H

#include "check/check.h"

void record_shard(Arena *arena, Report *report, const Options *options, const Manifest *manifest,
                  const Manifests *baselines);

#endif
