#include "engine/sharding.h"

#include <string.h>

#include "layout/units.h"

/* What it costs to open a file, as if it were that many bytes longer. */
enum { BYTES_TO_OPEN = 64 << 10 };

/* Up to the first, a run is one batch. Each batch goes through the top folder again, so there are never many. */
enum { MOST_UNBATCHED = 30000, SMALLEST_BATCH = 1500, MOST_BATCHES = 64 };

/* A unit of entries, or a shard, with the bytes that it has to read. */
typedef struct {
    uint64_t bytes;
    size_t index;
} Workload;

/* A declared size is the same on every machine, and needs no look at the file. */
static uint64_t bytes_of(Plan *plan, const FileClaim *claim)
{
    if (claim->bytes.known && !claim->bytes_are_vague)
        return claim->bytes.value;
    uint64_t size = 0;
    const Node *node =
        plan->options->mode == MODE_MANIFEST_ONLY ? NULL : tree_resolve(&plan->tree, claim->path, false).node;
    return node && node->kind == NODE_FILE && tree_measure(&plan->tree, node, &size) == 0 ? size : 0;
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const Workload *a = left;
    const Workload *b = right;
    return a->bytes != b->bytes ? compare_u64(b->bytes, a->bytes) : compare_u64(a->index, b->index);
}

static bool is_lighter(const Workload *a, const Workload *b)
{
    return a->bytes != b->bytes ? a->bytes < b->bytes : a->index < b->index;
}

/* The shards are a heap, the lightest first. Returns the one that took the bytes. */
static size_t add_to_lightest(Workload *shards, size_t count, uint64_t bytes)
{
    Workload loaded = {saturating_add(shards[0].bytes, bytes), shards[0].index};
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_lighter(&shards[child + 1], &shards[child]);
        if (!is_lighter(&shards[child], &loaded))
            break;
        shards[at] = shards[child];
    }
    shards[at] = loaded;
    return loaded.index;
}

static void weigh_units(Plan *plan, const Manifest *manifest, const size_t *unit_of, Workload *units)
{
    for (size_t i = 0; i < manifest->entries.count; i++) {
        Workload *unit = &units[unit_of[i]];
        units[i].index = i;
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            if (!plan->skips || !plan->skips[i])
                unit->bytes = saturating_add(unit->bytes, saturating_add(bytes_of(plan, claim), BYTES_TO_OPEN));
    }
}

/* By unit, whether another shard has it. The heaviest goes first, and each to the shard that has least so far. */
static const bool *find_units_elsewhere(Arena *arena, Plan *plan, const Manifest *manifest, const size_t *unit_of)
{
    RunShard shard = plan->options->shard;
    size_t count = manifest->entries.count;
    bool *is_elsewhere = NEW_ARRAY(arena, bool, count);
    if (!shard.count)
        return is_elsewhere;
    Workload *units = NEW_ARRAY(arena, Workload, count);
    Workload *shards = NEW_ARRAY(arena, Workload, shard.count);
    if (arena->failed)
        return NULL;
    weigh_units(plan, manifest, unit_of, units);
    vec_sort(units, count, sizeof *units, compare_heaviest_first);
    for (size_t i = 0; i < shard.count; i++)
        shards[i].index = i + 1;
    for (const Workload *unit = units; unit < units + count; unit++)
        is_elsewhere[unit->index] = add_to_lightest(shards, shard.count, unit->bytes) != shard.number;
    return is_elsewhere;
}

typedef struct {
    const char *path;
    size_t first_entry, entries;
} PlacedUnit;

static int compare_paths(const void *left, const void *right)
{
    const PlacedUnit *a = left;
    const PlacedUnit *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : compare_u64(a->first_entry, b->first_entry);
}

/* By unit, its batch. Units go in the order of their paths, so that a batch has few folders to look at. */
static const size_t *assign_batches(Arena *scratch, Plan *plan, const Manifest *manifest, const size_t *unit_of,
                                    size_t batch_size, Batches *batches)
{
    size_t count = manifest->entries.count;
    const bool *is_elsewhere = find_units_elsewhere(scratch, plan, manifest, unit_of);
    PlacedUnit *units = NEW_ARRAY(scratch, PlacedUnit, count);
    size_t *batch_of = NEW_ARRAY(scratch, size_t, count);
    if (scratch->failed || !PUSH(plan->arena, batches, (Positions){0}))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const Entry *entry = manifest->entries.items[i];
        units[i].path = entry->files.count ? entry->files.items[0].path : "";
        units[i].first_entry = i;
        units[unit_of[i]].entries += !is_elsewhere[unit_of[i]];
    }
    vec_sort(units, count, sizeof *units, compare_paths);
    size_t filled = 0;
    for (const PlacedUnit *unit = units; unit < units + count; unit++) {
        if (unit->entries && filled >= batch_size && PUSH(plan->arena, batches, (Positions){0}))
            filled = 0;
        filled += unit->entries;
        batch_of[unit->first_entry] = unit->entries ? batches->count - 1 : SIZE_MAX;
    }
    return batch_of;
}

static Batches fill_batches(Arena *scratch, Plan *plan, const Manifest *manifest, size_t batch_size)
{
    Batches batches = {0};
    const size_t *unit_of = group_into_units(scratch, manifest);
    const size_t *batch_of = unit_of ? assign_batches(scratch, plan, manifest, unit_of, batch_size, &batches) : NULL;
    for (size_t i = 0; batch_of && i < manifest->entries.count; i++)
        if (batch_of[unit_of[i]] != SIZE_MAX)
            PUSH(plan->arena, &batches.items[batch_of[unit_of[i]]], i);
    return batches;
}

Batches divide_entries(Plan *plan, const Manifest *manifest, bool may_batch)
{
    size_t count = manifest->entries.count;
    size_t batch_size =
        may_batch && count > MOST_UNBATCHED ? (size_t)max_u64(SMALLEST_BATCH, count / MOST_BATCHES) : SIZE_MAX;
    Batches batches = {0};
    if (plan->options->shard.count || batch_size < count) {
        Arena scratch = {0};
        batches = fill_batches(&scratch, plan, manifest, batch_size);
        arena_discard(&scratch, plan->arena);
    } else if (PUSH(plan->arena, &batches, (Positions){0})) {
        RESERVE(plan->arena, batches.items, count);
        for (size_t i = 0; i < count; i++)
            PUSH(plan->arena, batches.items, i);
    }
    return plan->arena->failed ? (Batches){0} : batches;
}
