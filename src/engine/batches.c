#include "engine/batches.h"

#include "dialect/signed_list.h"
#include "engine/sharding.h"
#include "layout/layout.h"
#include "observe/expect_files.h"
#include "observe/saved_again.h"

static void observe_and_check(Checking *checking, Plan *plan, const Manifests *baselines, const Manifest *part,
                              const size_t *positions, bool is_last)
{
    plan_observe(plan, part);
    credit_matching_shards(part, plan->release->signature);
    layout_release(plan);
    if (!plan->arena->failed)
        observe_saved_again(plan, baselines->items, baselines->count);
    if (!plan->arena->failed)
        check_batch(checking, plan->release, positions, is_last);
}

/* The batch has a plan and an arena of its own, over the same folders. */
static void run_batch(Checking *checking, Plan *plan, const Manifests *baselines, const Positions *positions,
                      bool is_last)
{
    const Plan whole = *plan;
    Arena arena = {0};
    Manifest part = *checking->manifest;
    Skip *skips = NEW_ARRAY(&arena, Skip, positions->count);
    part.entries.count = 0;
    RESERVE(&arena, &part.entries, positions->count);
    for (size_t i = 0; !arena.failed && i < positions->count; i++) {
        PUSH(&arena, &part.entries, checking->manifest->entries.items[positions->items[i]]);
        skips[i] = whole.skips[positions->items[i]];
    }
    plan->arena = &arena;
    plan->skips = skips;
    plan->has_batches_to_come = !is_last;
    plan->release = arena_copy(&arena, whole.release, 1, sizeof *whole.release);
    if (!arena.failed)
        observe_and_check(checking, plan, baselines, &part, positions->items, is_last);
    const Tree tree = plan->tree;
    *plan = whole;
    plan->tree = tree;
    arena_discard(&arena, plan->arena);
}

static int compare_positions(const void *a, const void *b)
{
    return compare_u64(((const EntryResult *)a)->position, ((const EntryResult *)b)->position);
}

Report *check_in_batches(Arena *arena, Plan *plan, const Manifest *manifest, const Manifests *baselines)
{
    const Options *options = plan->options;
    const Signature *signature = plan->release->signature;
    /* Files that have been read already, or that a signature lists, belong to the one plan. */
    bool may_batch = !plan->jobs.count && !(signature && signature->list);
    expect_claimed_files(plan, manifest);
    Batches batches = divide_entries(plan, manifest, may_batch);
    size_t entries = 0;
    EACH (const Positions, positions, &batches)
        entries += positions->count;
    Checking checking = {.kept = arena, .options = options, .manifest = manifest, .is_draft = options->no_manifest};
    if (!batches.count || !check_start(&checking, baselines, entries))
        return NULL;

    if (batches.count == 1 && !options->shard.count) {
        observe_and_check(&checking, plan, baselines, manifest, NULL, true);
    } else {
        plan_note_claims(plan, manifest);
        for (size_t i = 0; i < batches.count && !plan->arena->failed && !arena->failed; i++)
            run_batch(&checking, plan, baselines, &batches.items[i], i + 1 == batches.count);
        SORT(&checking.report->results, compare_positions);
    }
    arena_discard(&checking.arena, arena);
    return plan->arena->failed || arena->failed ? NULL : checking.report;
}
