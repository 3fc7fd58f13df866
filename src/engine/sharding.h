/*
 * Dividing a manifest's entries: among the runs of `verify --shard`, each of which works out the same division by
 * itself, and within a run into batches, so that the facts of a large registry are never all in memory.
 */
#ifndef CKPTCHECK_ENGINE_SHARDING_H
#define CKPTCHECK_ENGINE_SHARDING_H

#include "observe/plan.h"

/* Positions in the manifest, in rising order. */
typedef VEC(size_t) Positions;
typedef VEC(Positions) Batches;

/* This run's entries. There is at least one batch, which may be empty; none when out of memory. */
Batches divide_entries(Plan *plan, const Manifest *manifest, bool may_batch);

#endif
