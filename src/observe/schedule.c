/*
 * A section in progress is a lane: a ring of chunks that are read and checked, then hashed in order. A worker owns one
 * lane or two. It usually reads for itself one chunk at a time, so the chunk is still in cache when it is hashed; but
 * anyone may fill the ring of a lone lane, which takes everything except the hash off that core.
 *
 * One lock guards the scheduler and the lanes' counters. It is dropped around all reading and hashing.
 */
#include "observe/schedule.h"

#include <errno.h>
#include <stdlib.h>

#include "base/crew.h"
#include "base/pool.h"
#include "observe/load.h"
#include "observe/progress.h"
#include "observe/section.h"

enum { RING_BYTES_IN_ALL = 32 << 20, READ_AHEAD_BYTES_IN_ALL = 32 << 20, MOST_SLOTS = 16, CHUNKS_A_BURST = 16 };

/* More workers would hash faster than a network delivers, and would leave each too little memory for long requests. */
enum { REMOTE_READ_AHEAD_BYTES_IN_ALL = 64 << 20, MOST_REMOTE_WORKERS = 8 };

_Static_assert(MOST_SLOTS *CHUNK_BYTES <= CHUNK_LIFE_BYTES, "a chunk must last while it is in the ring");

/* A file that has been probed. It is in use while it has unfinished sections. */
typedef struct {
    Reading reading;
    size_t started, unfinished, count; /* of sections */
} ActiveFile;

typedef enum { LANE_UNUSED, LANE_PROBING, LANE_PARKED, LANE_ALONE, LANE_PAIRED } LaneState;

typedef struct {
    ActiveFile *file;
    Section section;
    uint8_t *ring;
    Chunk chunks[MOST_SLOTS];
    LaneState state;
    uint64_t unread, unhashed;
    size_t head, ready; /* the next slot to hash, and how many are filled from there */
    bool is_filling, is_awaited, has_failed;
} Lane;

typedef struct {
    Lane *lanes[2];
    size_t count;
    JobContext context;
} Worker;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Load load;
    size_t most_workers;
    bool is_in_crew; /* its workers then count in the load only once they have come */
    OpenJob *files;  /* those with the longest sections first */
    size_t file_count, next_file, unfinished, sleepers;
    Lane *lanes;        /* two a worker */
    ActiveFile *active; /* as many: a file is probed only when every other active one is in a lane */
    size_t slots;
    ReadAheadBudget read_ahead;
    Worker *workers;
    uint64_t bytes_total;
    Progress progress;
} Scheduler;

static size_t lane_count(const Scheduler *scheduler)
{
    return 2 * scheduler->most_workers;
}

static void wait_for_change(Scheduler *scheduler)
{
    scheduler->sleepers++;
    pthread_cond_wait(&scheduler->changed, &scheduler->lock);
    scheduler->sleepers--;
}

static void announce(Scheduler *scheduler)
{
    if (scheduler->sleepers)
        pthread_cond_broadcast(&scheduler->changed);
}

/* ---- Who has which section ---- */

/* The lane in that state with the most left, or NULL. */
static Lane *find_lane(const Scheduler *scheduler, LaneState state)
{
    Lane *found = NULL;
    for (Lane *lane = scheduler->lanes; lane < scheduler->lanes + lane_count(scheduler); lane++)
        if (lane->state == state && (!found || lane->unhashed > found->unhashed))
            found = lane;
    return found;
}

static ActiveFile *find_file_with_waiting_section(const Scheduler *scheduler)
{
    for (ActiveFile *file = scheduler->active; file < scheduler->active + lane_count(scheduler); file++)
        if (file->started < file->count)
            return file;
    return NULL;
}

/* The size of the largest waiting section, and its lane: a parked one, or an unused one for a new section. */
static uint64_t largest_waiting(const Scheduler *scheduler, Lane **lane)
{
    const ActiveFile *file = find_file_with_waiting_section(scheduler);
    Lane *unused = file || scheduler->next_file < scheduler->file_count ? find_lane(scheduler, LANE_UNUSED) : NULL;
    uint64_t new_size = 0;
    if (unused && file)
        new_size = file->reading.pass.sections[file->started].range.length;
    else if (unused)
        new_size = reading_longest_section(&scheduler->files[scheduler->next_file]);
    *lane = find_lane(scheduler, LANE_PARKED);
    if (*lane && (*lane)->unhashed >= new_size)
        return (*lane)->unhashed;
    *lane = unused;
    return new_size;
}

static void set_lanes(Scheduler *scheduler, Worker *worker, size_t count)
{
    scheduler->load.free_workers += !count;
    scheduler->load.free_workers -= !worker->count;
    worker->count = count;
    for (size_t i = 0; i < count; i++)
        worker->lanes[i]->state = count == 1 ? LANE_ALONE : LANE_PAIRED;
    announce(scheduler);
}

static void release_lane(Scheduler *scheduler, Worker *worker, size_t index, LaneState state)
{
    worker->lanes[index]->state = state;
    worker->lanes[index] = worker->lanes[worker->count - 1];
    scheduler->load.sections_waiting += state == LANE_PARKED;
    set_lanes(scheduler, worker, worker->count - 1);
}

/* Puts the sections of a file's pass in the queue. With none, the file is done. */
static void offer_sections(Scheduler *scheduler, ActiveFile *file, size_t count)
{
    uint64_t size = count ? file->reading.source.file.size : 0;
    file->started = 0;
    file->count = file->unfinished = count;
    scheduler->load.sections_waiting += count;
    scheduler->load.bytes_left += size;
    scheduler->bytes_total += size;
    scheduler->unfinished -= !count;
}

/* Returns the number of sections. */
static size_t probe_file(JobContext *context, Reading *reading, OpenJob *open)
{
    if (!open->file.is_open && !job_open(context, open->job, open))
        return 0;
    reading_start(context, reading, open);
    size_t count = reading->pass.section_count;
    if (!count)
        reading_finish(context, reading);
    return count;
}

/* The lane is held meanwhile only to bound the number of open files. */
static void start_file(Scheduler *scheduler, Worker *worker, Lane *lane)
{
    OpenJob *open = &scheduler->files[scheduler->next_file++];
    uint64_t measured = open->file.size;
    ActiveFile *file = scheduler->active;
    while (file->unfinished)
        file++;
    file->unfinished = 1;
    lane->state = LANE_PROBING;
    pthread_mutex_unlock(&scheduler->lock);
    size_t count = probe_file(&worker->context, &file->reading, open);
    pthread_mutex_lock(&scheduler->lock);
    scheduler->load.bytes_left -= measured;
    scheduler->bytes_total -= measured;
    offer_sections(scheduler, file, count);
    release_lane(scheduler, worker, worker->count - 1, LANE_UNUSED);
}

static void start_section(Scheduler *scheduler, Lane *lane, ActiveFile *file)
{
    uint8_t *ring = lane->ring ? lane->ring : aligned_alloc(CHUNK_ALIGNMENT, scheduler->slots * CHUNK_BYTES);
    *lane = (Lane){.file = file, .ring = ring, .state = lane->state, .has_failed = !ring};
    file_source_accept(&file->reading.source, ring ? 0 : ENOMEM);
    uint64_t size = file->reading.pass.sections[file->started].range.length;
    SectionTerms terms = {load_read_ahead_share(&scheduler->read_ahead, size), scheduler->load.pair_gain <= 1};
    section_start(&lane->section, &file->reading, file->started++, terms);
    lane->unread = lane->unhashed = size;
}

static void take_lane(Scheduler *scheduler, Worker *worker, Lane *lane)
{
    bool is_new = lane->state == LANE_UNUSED;
    scheduler->load.sections_waiting--;
    worker->lanes[worker->count] = lane;
    set_lanes(scheduler, worker, worker->count + 1);
    ActiveFile *file = is_new ? find_file_with_waiting_section(scheduler) : NULL;
    if (file)
        start_section(scheduler, lane, file);
    else if (is_new)
        start_file(scheduler, worker, lane);
}

static void finish_lane(Scheduler *scheduler, Worker *worker, size_t index)
{
    Lane *lane = worker->lanes[index];
    ActiveFile *file = lane->file;
    pthread_mutex_unlock(&scheduler->lock);
    section_finish(&lane->section);
    pthread_mutex_lock(&scheduler->lock);
    scheduler->load.bytes_left -= lane->unhashed;
    lane->unread = lane->unhashed = 0;
    if (file->unfinished > 1) {
        file->unfinished--;
    } else {
        pthread_mutex_unlock(&scheduler->lock);
        bool is_done = reading_finish(&worker->context, &file->reading);
        pthread_mutex_lock(&scheduler->lock);
        offer_sections(scheduler, file, is_done ? 0 : file->reading.pass.section_count);
    }
    release_lane(scheduler, worker, index, LANE_UNUSED);
}

/* Returns whether the worker's lanes changed. */
static bool rebalance(Scheduler *scheduler, Worker *worker)
{
    const Load *load = &scheduler->load;
    if (worker->count == 2) {
        bool hands_over = load->free_workers > load->sections_waiting;
        if (hands_over)
            release_lane(scheduler, worker, worker->lanes[0]->unhashed > worker->lanes[1]->unhashed, LANE_PARKED);
        return hands_over;
    }
    Lane *waiting = NULL;
    uint64_t waiting_size = load->sections_waiting ? largest_waiting(scheduler, &waiting) : 0;
    if (!waiting)
        return false;
    if (worker->count && !load_wants_pairing(load, worker->lanes[0]->unhashed)) {
        if (!load_wants_swap(load, worker->lanes[0]->unhashed, waiting_size))
            return false;
        release_lane(scheduler, worker, 0, LANE_PARKED);
    }
    take_lane(scheduler, worker, waiting);
    return true;
}

/* ---- Reading and hashing ---- */

static bool can_fill(const Scheduler *scheduler, const Lane *lane)
{
    return !lane->is_filling && !lane->has_failed && lane->unread && lane->ready < scheduler->slots;
}

static void fill(Scheduler *scheduler, Lane *lane)
{
    if (!lane->ready)
        lane->head = 0;
    size_t slot = (lane->head + lane->ready) % scheduler->slots;
    lane->is_filling = true;
    pthread_mutex_unlock(&scheduler->lock);
    bool is_read = section_read(&lane->section, lane->ring + slot * CHUNK_BYTES, &lane->chunks[slot]);
    if (is_read)
        section_consume(&lane->section, lane->chunks[slot]);
    pthread_mutex_lock(&scheduler->lock);
    lane->is_filling = false;
    lane->has_failed = !is_read;
    lane->unread -= is_read ? lane->chunks[slot].length : 0;
    lane->ready += is_read;
    if (lane->is_awaited)
        announce(scheduler);
}

static bool is_dominant(const Scheduler *scheduler, const Lane *lane)
{
    return lane->state == LANE_ALONE && load_is_dominated_by(&scheduler->load, lane->unhashed);
}

/* A free worker reads for any lone lane; a busy one only for a dominant one. */
static bool help(Scheduler *scheduler, const Worker *worker)
{
    if (worker->count && is_dominant(scheduler, worker->lanes[0]))
        return false;
    Lane *neediest = NULL;
    for (Lane *lane = scheduler->lanes; lane < scheduler->lanes + lane_count(scheduler); lane++)
        if (lane->state == LANE_ALONE && can_fill(scheduler, lane) && (!neediest || lane->ready < neediest->ready) &&
            (!worker->count || is_dominant(scheduler, lane)))
            neediest = lane;
    if (neediest)
        fill(scheduler, neediest);
    return neediest != NULL;
}

/* Returns whether each of the worker's lanes has a chunk to hash. */
static bool make_ready(Scheduler *scheduler, Worker *worker)
{
    for (size_t i = 0; i < worker->count; i++) {
        Lane *lane = worker->lanes[i];
        for (lane->is_awaited = true; !lane->ready && lane->is_filling;)
            wait_for_change(scheduler);
        lane->is_awaited = false;
        if (!lane->ready && can_fill(scheduler, lane))
            fill(scheduler, lane);
        if (!lane->ready) {
            finish_lane(scheduler, worker, i);
            return false;
        }
    }
    return true;
}

static void hash(const Worker *worker, const Chunk chunks[2])
{
    if (worker->count == 2)
        section_hash_pair(&worker->lanes[0]->section, chunks[0], &worker->lanes[1]->section, chunks[1]);
    else
        section_hash(&worker->lanes[0]->section, chunks[0]);
}

static void count_as_hashed(Scheduler *scheduler, Lane *lane, uint64_t bytes)
{
    lane->unhashed -= bytes;
    scheduler->load.bytes_left -= bytes;
    progress_update(&scheduler->progress, scheduler->bytes_total - scheduler->load.bytes_left, scheduler->bytes_total);
}

static void hash_from_rings(Scheduler *scheduler, Worker *worker)
{
    Chunk chunks[2] = {{0}};
    for (size_t i = 0; i < worker->count; i++)
        chunks[i] = worker->lanes[i]->chunks[worker->lanes[i]->head];
    pthread_mutex_unlock(&scheduler->lock);
    hash(worker, chunks);
    pthread_mutex_lock(&scheduler->lock);
    for (size_t i = 0; i < worker->count; i++) {
        Lane *lane = worker->lanes[i];
        count_as_hashed(scheduler, lane, chunks[i].length);
        lane->head = (lane->head + 1) % scheduler->slots;
        /* Waking a helper costs the hashing core time, so it is done once for half a ring. */
        if (--lane->ready == scheduler->slots / 2)
            announce(scheduler);
    }
}

/* Whether the worker can neither expect help nor is wanted to give it, and so need not take the lock for each chunk. */
static bool is_on_its_own(const Scheduler *scheduler, const Worker *worker)
{
    const Lane *longest = find_lane(scheduler, LANE_ALONE);
    bool is_alone = !scheduler->load.free_workers && !(longest && is_dominant(scheduler, longest));
    for (size_t i = 0; i < worker->count; i++)
        is_alone = is_alone && !worker->lanes[i]->ready && can_fill(scheduler, worker->lanes[i]);
    return is_alone;
}

/* The hash goes first: it is slow enough to hide the wait for memory, and leaves the chunk in cache for the rest. */
static void work_in_a_burst(Scheduler *scheduler, Worker *worker)
{
    uint64_t done[2] = {0};
    bool has_failed[2] = {false};
    for (size_t i = 0; i < worker->count; i++)
        worker->lanes[i]->is_filling = true;
    pthread_mutex_unlock(&scheduler->lock);
    bool goes_on = true;
    for (size_t turn = 0; goes_on && turn < CHUNKS_A_BURST; turn++) {
        Chunk chunks[2] = {{0}};
        for (size_t i = 0; i < worker->count; i++)
            has_failed[i] = !section_read(&worker->lanes[i]->section, worker->lanes[i]->ring, &chunks[i]);
        hash(worker, chunks);
        for (size_t i = 0; i < worker->count; i++) {
            if (!has_failed[i])
                section_consume(&worker->lanes[i]->section, chunks[i]);
            done[i] += chunks[i].length;
            goes_on = goes_on && !has_failed[i] && done[i] < worker->lanes[i]->unread;
        }
    }
    pthread_mutex_lock(&scheduler->lock);
    for (size_t i = 0; i < worker->count; i++) {
        Lane *lane = worker->lanes[i];
        lane->is_filling = false;
        lane->has_failed = has_failed[i];
        lane->unread -= done[i];
        count_as_hashed(scheduler, lane, done[i]);
    }
    announce(scheduler);
}

static void work(void *argument, size_t index)
{
    Scheduler *scheduler = argument;
    Worker *worker = &scheduler->workers[index];
    pthread_mutex_lock(&scheduler->lock);
    if (scheduler->is_in_crew && index) {
        scheduler->load.workers++;
        scheduler->load.free_workers++;
    }
    while (scheduler->unfinished) {
        if (rebalance(scheduler, worker) || help(scheduler, worker))
            continue;
        if (!worker->count)
            wait_for_change(scheduler);
        else if (is_on_its_own(scheduler, worker))
            work_in_a_burst(scheduler, worker);
        else if (make_ready(scheduler, worker))
            hash_from_rings(scheduler, worker);
    }
    pthread_mutex_unlock(&scheduler->lock);
}

/* ---- Setting out ---- */

static int compare_longest_first(const void *a, const void *b)
{
    return compare_u64(reading_longest_section(b), reading_longest_section(a));
}

static uint64_t expected_sections(const OpenJob *open)
{
    return open->file.size ? (open->file.size - 1) / reading_longest_section(open) + 1 : 1;
}

static Load first_load(const Tree *tree, const OpenJob *files, size_t count, size_t *most_workers)
{
    Load load = {.pair_gain = 1, .sections_waiting = count};
    uint64_t sections = 0;
    for (size_t i = 0; i < count; i++) {
        load.bytes_left += files[i].file.size;
        sections += expected_sections(&files[i]);
    }
    size_t workers = tree->store->is_remote ? (size_t)min_u64(tree->workers, MOST_REMOTE_WORKERS) : tree->workers;
    /* One worker to hash each section and one to read for it are all that can be used. A crew has better to do. */
    *most_workers = (size_t)min_u64(workers, crew_size() ? sections + 1 : 2 * sections);
    load.workers = load.free_workers = crew_size() ? 1 : *most_workers;
    if (sections > load.workers && !tree->options->no_pairing)
        load.pair_gain = sha256_pair_gain();
    return load;
}

/* The files are in order. */
static ReadAheadBudget read_ahead_budget(const Store *store, const OpenJob *files, size_t count, size_t lanes)
{
    ReadAheadBudget budget = {.bytes = store->is_remote ? REMOTE_READ_AHEAD_BYTES_IN_ALL : READ_AHEAD_BYTES_IN_ALL};
    budget.bytes /= (size_t)max_u64(crew_size(), 1);
    for (const OpenJob *open = files; open < files + count && budget.sections < lanes; open++) {
        uint64_t size = reading_longest_section(open);
        size_t sections = (size_t)min_u64(expected_sections(open), lanes - budget.sections);
        budget.sections += sections;
        budget.longest = max_u64(budget.longest, size);
        budget.together = saturating_add(budget.together, min_u64(saturating_mul(size, sections), open->file.size));
    }
    return budget;
}

static void run(Scheduler *scheduler, Tree *tree)
{
    size_t workers = scheduler->most_workers;
    for (size_t i = 0; i < workers; i++)
        job_context_start(&scheduler->workers[i].context, tree->store, tree->options);
    progress_begin(&scheduler->progress, tree->options, scheduler->bytes_total);
    pool_run(workers, work, scheduler);
    progress_stop(&scheduler->progress);
    for (size_t i = 0; i < lane_count(scheduler); i++)
        free(scheduler->lanes[i].ring);
    for (size_t i = 0; i < workers; i++)
        job_context_end(&scheduler->workers[i].context, tree->facts);
}

void schedule_files(Tree *tree, OpenJob *files, size_t count)
{
    vec_sort(files, count, sizeof *files, compare_longest_first);
    Arena scratch = {0};
    size_t workers;
    Load load = first_load(tree, files, count, &workers);
    size_t sharers = (size_t)max_u64(workers, crew_size()); /* of the memory for rings */
    Scheduler scheduler = {
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .load = load,
        .most_workers = workers,
        .is_in_crew = crew_size() > 0,
        .files = files,
        .file_count = count,
        .unfinished = count,
        .lanes = NEW_ARRAY(&scratch, Lane, 2 * workers),
        .active = NEW_ARRAY(&scratch, ActiveFile, 2 * workers),
        .slots = workers > 1 ? (size_t)min_u64(RING_BYTES_IN_ALL / CHUNK_BYTES / 2 / sharers, MOST_SLOTS) : 1,
        .read_ahead = read_ahead_budget(tree->store, files, count, 2 * workers),
        .workers = NEW_ARRAY(&scratch, Worker, workers),
        .bytes_total = load.bytes_left,
    };
    if (!scratch.failed && !tree->facts->failed)
        run(&scheduler, tree);
    for (size_t i = scheduler.next_file; i < count; i++)
        store_close_file(&files[i].file);
    pthread_cond_destroy(&scheduler.changed);
    pthread_mutex_destroy(&scheduler.lock);
    arena_discard(&scratch, tree->facts);
}
