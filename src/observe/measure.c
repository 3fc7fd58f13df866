/* A worker keeps two measurements going, a chunk of each at a time, so that it can hash two streams at once. */
#include "observe/measure.h"

#include "base/pool.h"
#include "digest/sha256.h"
#include "model/element.h"
#include "observe/progress.h"
#include "observe/reopen.h"

/* A large strided tensor is read once for each block, so those get large blocks, and few workers to bound memory. */
enum { SMALL_BLOCK_BYTES = 256 << 10, LARGE_BLOCK_BYTES = 8 << 20, WORKERS_WITH_LARGE_BLOCKS = 2 };
enum { MOST_WORKERS_THAT_COMPARE = 16, MOST_SLOTS = 2 };

typedef struct {
    Reopened file;
    ElementReader reader;
    Sha256 hash;
} MeasureSide;

/* A measurement in progress. Two tensors are taken to be equal, and hashed once, until they prove to differ. */
typedef struct {
    Measurement *measurement; /* NULL while the slot is free */
    MeasureSide sides[2];
    uint64_t units_left;
    uint64_t units_counted; /* as progress, before it began again */
    bool is_differing;
    Difference difference;
    Fault fault;
} MeasureSlot;

typedef struct {
    Plan *const *plans;
    Measurement **measurements;
    size_t count, slots, block_bytes;
    _Atomic size_t next;
    _Atomic uint64_t bytes_done;
    uint64_t bytes_total;
    Progress progress;
    Arena *arenas; /* one a worker */
} MeasureRound;

typedef struct {
    Sha256Feed items[2 * MOST_SLOTS];
    size_t count;
} Feeds;

static const Tensor *either_tensor(const Measurement *measurement)
{
    return measurement->tensors[0] ? measurement->tensors[0] : measurement->tensors[1];
}

static bool is_pair(const Measurement *measurement)
{
    return measurement->tensors[0] && measurement->tensors[1];
}

static void give_up(MeasureSlot *slot, Arena *arena, size_t side)
{
    Measurement *measurement = slot->measurement;
    reopened_explain(&slot->sides[side].file, &slot->fault);
    measurement->fault = arena_copy(arena, &slot->fault, 1, sizeof slot->fault);
    measurement->faulty_path = measurement->tensors[side]->placement->path;
    slot->measurement = NULL;
}

static void begin(const MeasureRound *round, MeasureSlot *slot, Arena *arena, bool is_differing)
{
    const Measurement *measurement = slot->measurement;
    const Tensor *either = either_tensor(measurement);
    slot->units_left = either->elements ? either->bytes / either->dtype->unit_bytes : 0;
    slot->is_differing = is_differing;
    slot->difference = (Difference){0};
    slot->fault.kind = FAULT_NONE;
    for (size_t i = 0; i < 2 && slot->measurement; i++) {
        const Tensor *tensor = measurement->tensors[i];
        MeasureSide *side = &slot->sides[i];
        sha256_start(&side->hash);
        side->reader.work = measurement->work;
        if (!tensor || !tensor->elements)
            continue;
        if (reopen_file(&side->file, round->plans[i], tensor->placement->path, &slot->fault))
            elements_start(&side->reader, &side->file.file.source, tensor);
        else
            give_up(slot, arena, i);
    }
}

static void take_next(MeasureRound *round, MeasureSlot *slot, Arena *arena)
{
    while (!slot->measurement && !arena->failed) {
        size_t index = atomic_fetch_add(&round->next, 1);
        if (index >= round->count)
            return;
        Measurement *measurement = round->measurements[index];
        slot->measurement = measurement;
        slot->units_counted = 0;
        begin(round, slot, arena,
              is_pair(measurement) && measurement->tensors[0]->dtype != measurement->tensors[1]->dtype);
    }
}

static bool is_hashed(const MeasureSlot *slot, size_t side)
{
    return slot->measurement->tensors[side] && (side == 0 || slot->is_differing || !is_pair(slot->measurement));
}

static size_t units_in_chunk(const MeasureSlot *slot)
{
    uint64_t count = slot->units_left;
    for (size_t i = 0; i < 2; i++)
        if (slot->measurement->tensors[i])
            count = min_u64(count, ELEMENT_CHUNK_BYTES / slot->measurement->tensors[i]->dtype->unit_bytes);
    return (size_t)count;
}

static void take_in(MeasureSlot *slot, size_t index, const uint8_t *data, size_t count, Feeds *feeds)
{
    MeasureSide *side = &slot->sides[index];
    Tensor *tensor = slot->measurement->tensors[index];
    size_t length = count * tensor->dtype->unit_bytes;
    if (tensor->statistics)
        statistics_add(tensor->statistics, tensor->dtype, data, count);
    feeds->items[feeds->count++] = (Sha256Feed){&side->hash, data, length};
}

/* Reads the slot's next chunk, and leaves its hashing to the caller. */
static void advance(MeasureRound *round, MeasureSlot *slot, Arena *arena, Feeds *feeds)
{
    Tensor *const *tensors = slot->measurement->tensors;
    size_t count = units_in_chunk(slot);
    const uint8_t *data[2] = {NULL, NULL};
    for (size_t i = 0; i < 2; i++) {
        data[i] = tensors[i] ? elements_next(&slot->sides[i].reader, count) : NULL;
        if (tensors[i] && !data[i]) {
            give_up(slot, arena, i);
            return;
        }
    }
    if (data[0] && data[1] && slot->is_differing) {
        difference_add(&slot->difference, (const Dtype *[]){tensors[0]->dtype, tensors[1]->dtype}, data, count);
    } else if (data[0] && data[1] && memcmp(data[0], data[1], count * tensors[0]->dtype->unit_bytes) != 0) {
        slot->units_counted = tensors[0]->elements - slot->units_left;
        begin(round, slot, arena, true);
        return;
    }
    for (size_t i = 0; i < 2; i++)
        if (is_hashed(slot, i))
            take_in(slot, i, data[i], count, feeds);
    slot->units_left -= count;
    size_t counted = (size_t)min_u64(count, slot->units_counted);
    slot->units_counted -= counted;
    round->bytes_done += (count - counted) * either_tensor(slot->measurement)->dtype->unit_bytes;
}

static void finish(MeasureSlot *slot, Arena *arena)
{
    Measurement *measurement = slot->measurement;
    const Digest *digest = NULL;
    for (size_t i = 0; i < 2; i++) {
        if (is_hashed(slot, i)) {
            Digest own = sha256_finish(&slot->sides[i].hash);
            digest = arena_copy(arena, &own, 1, sizeof own);
        }
        if (measurement->tensors[i])
            measurement->tensors[i]->sha256 = digest;
    }
    if (slot->is_differing)
        measurement->difference = arena_copy(arena, &slot->difference, 1, sizeof slot->difference);
    slot->measurement = NULL;
}

static void hash_feeds(const Feeds *feeds, bool in_pairs)
{
    size_t i = 0;
    for (; in_pairs && i + 1 < feeds->count; i += 2)
        sha256_feed_pair(feeds->items[i], feeds->items[i + 1]);
    for (; i < feeds->count; i++)
        sha256_feed(feeds->items[i].hash, feeds->items[i].data, feeds->items[i].length);
}

/* Returns whether there was anything left to do. */
static bool step(MeasureRound *round, MeasureSlot *slots, Arena *arena)
{
    Feeds feeds = {0};
    bool is_busy = false;
    for (MeasureSlot *slot = slots; slot < slots + round->slots; slot++) {
        take_next(round, slot, arena);
        is_busy |= slot->measurement != NULL;
        if (slot->measurement && slot->units_left)
            advance(round, slot, arena, &feeds);
    }
    hash_feeds(&feeds, !round->plans[0]->options->no_pairing);
    for (MeasureSlot *slot = slots; slot < slots + round->slots; slot++)
        if (slot->measurement && !slot->units_left)
            finish(slot, arena);
    return is_busy;
}

static void work(void *context, size_t worker)
{
    MeasureRound *round = context;
    Arena *arena = &round->arenas[worker];
    Arena scratch = {0};
    StoreSession sessions[2];
    const Options *options = round->plans[0]->options;
    for (size_t i = 0; i < 2; i++)
        sessions[i] = (StoreSession){.store = round->plans[i] ? round->plans[i]->tree.store : NULL, .arena = &scratch};
    MeasureSlot *slots = NEW_ARRAY(&scratch, MeasureSlot, round->slots);
    for (size_t i = 0; slots && i < 2 * round->slots; i++) {
        MeasureSide *side = &slots[i / 2].sides[i % 2];
        side->file.session = &sessions[i % 2];
        side->reader =
            (ElementReader){.arena = &scratch, .fault = &slots[i / 2].fault, .block_bytes = round->block_bytes};
        const Store *store = sessions[i % 2].store;
        side->reader.reads_ahead = store && store->is_remote;
    }
    while (slots && !scratch.failed && !arena->failed && !options_are_cancelled(options) && step(round, slots, arena))
        progress_update(&round->progress, round->bytes_done, round->bytes_total);
    for (size_t i = 0; slots && i < 2 * round->slots; i++)
        reopened_close(&slots[i / 2].sides[i % 2].file);
    for (size_t i = 0; i < 2 && sessions[i].store; i++)
        store_end_session(&sessions[i]);
    arena_discard(&scratch, arena);
}

static void run_round(MeasureRound *round, Measurement **measurements, size_t count, size_t workers)
{
    Arena arenas[MOST_WORKERS] = {0};
    round->measurements = measurements;
    round->count = count;
    round->next = 0;
    round->arenas = arenas;
    workers = (size_t)min_u64(workers, count);
    /* With so few tensors, a worker that took two would leave another idle. */
    if (count < 2 * workers)
        round->slots = 1;
    if (count)
        pool_run(workers, work, round);
    for (size_t i = 0; i < workers; i++)
        arena_adopt(round->plans[0]->arena, &arenas[i]);
    round->arenas = NULL;
}

static bool needs_large_blocks(const Measurement *measurement)
{
    for (size_t i = 0; i < 2; i++) {
        const Tensor *tensor = measurement->tensors[i];
        if (tensor && tensor->bytes > SMALL_BLOCK_BYTES && tensor->placement && tensor->placement->strides)
            return true;
    }
    return false;
}

/* In the order of their files, which spares opening, seeking and inflating. */
static int compare_measurements(const void *a, const void *b)
{
    static const Placement nowhere = {.path = ""};
    const Measurement *pair[2] = {*(Measurement *const *)a, *(Measurement *const *)b};
    const Placement *x = either_tensor(pair[0])->placement ? either_tensor(pair[0])->placement : &nowhere;
    const Placement *y = either_tensor(pair[1])->placement ? either_tensor(pair[1])->placement : &nowhere;
    int order = needs_large_blocks(pair[0]) - needs_large_blocks(pair[1]);
    if (!order)
        order = text_compare_natural(x->path, y->path);
    if (!order)
        order = compare_u64(x->deflated.offset, y->deflated.offset);
    return order ? order : compare_u64(either_tensor(pair[0])->offset, either_tensor(pair[1])->offset);
}

static void recheck_files(Plan *plan, size_t side, const Measurements *measurements)
{
    Arena scratch = {0};
    Map faults = {0};
    for (size_t i = 0; i < measurements->count && !scratch.failed && !plan->arena->failed; i++) {
        Measurement *measurement = measurements->items[i];
        const Placement *placement = measurement->tensors[side] ? measurement->tensors[side]->placement : NULL;
        Fault *fault = placement ? map_get(&faults, placement->path) : NULL;
        if (placement && !fault && (fault = NEW(&scratch, Fault))) {
            recheck_reopened(plan, placement->path, fault);
            map_put(&scratch, &faults, placement->path, fault);
        }
        if (fault && fault->kind) {
            measurement->fault = arena_copy(plan->arena, fault, 1, sizeof *fault);
            measurement->faulty_path = placement->path;
        }
    }
    arena_discard(&scratch, plan->arena);
}

void measure_tensors(Plan *const plans[2], Measurements *measurements, bool with_statistics)
{
    MeasureRound round = {.plans = plans, .slots = MOST_SLOTS, .block_bytes = SMALL_BLOCK_BYTES};
    size_t plain = 0;
    for (size_t i = 0; i < measurements->count; i++) {
        Measurement *measurement = measurements->items[i];
        Tensor *tensor = measurement->tensors[0];
        plain += !needs_large_blocks(measurement);
        round.bytes_total = saturating_add(round.bytes_total, either_tensor(measurement)->bytes);
        if (with_statistics && elements_are_numbers(tensor->dtype))
            tensor->statistics = NEW(plans[0]->arena, Statistics);
    }
    if (!measurements->count || plans[0]->arena->failed)
        return;
    SORT(measurements, compare_measurements);
    size_t workers = plans[0]->tree.workers;
    /* The progress goes on from that of the first read. */
    for (size_t i = 0; i < plans[0]->jobs.count; i++)
        if (plans[0]->jobs.items[i]->file.found.sha256.known)
            round.bytes_done += plans[0]->jobs.items[i]->file.found.bytes;
    round.bytes_total = saturating_add(round.bytes_total, round.bytes_done);
    progress_begin(&round.progress, plans[0]->options, round.bytes_total);
    progress_update(&round.progress, round.bytes_done, round.bytes_total);
    run_round(&round, measurements->items, plain,
              plans[1] ? (size_t)min_u64(workers, MOST_WORKERS_THAT_COMPARE) : workers);
    round.slots = 1;
    round.block_bytes = LARGE_BLOCK_BYTES;
    run_round(&round, measurements->items + plain, measurements->count - plain,
              (size_t)min_u64(workers, WORKERS_WITH_LARGE_BLOCKS));
    progress_stop(&round.progress);
    if (!options_are_cancelled(plans[0]->options)) {
        recheck_files(plans[0], 0, measurements);
        if (plans[1])
            recheck_files(plans[1], 1, measurements);
    }
    if (options_are_cancelled(plans[0]->options))
        arena_fail(plans[0]->arena, "cancelled");
}
