#include "observe/read_files.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/crew.h"
#include "base/pool.h"
#include "observe/reading.h"
#include "observe/schedule.h"
#include "store/latency.h"

/* Large files wait open. Past this many, files are measured first and opened in their turn. */
enum { MOST_HELD_OPEN = 96 };

/* With fewer files, choosing a two-stream kernel takes longer than it saves. */
enum { FEWEST_TO_PAIR = 1000 };

/* Small files are examined a few at a time: system calls in between would leave that code cold for each. */
enum { MOST_LOADED = 16, LOADED_ALIGNMENT = 64 };

/* After that many small files, the next is taken to be one too, and is read before it is measured. */
enum { FEWEST_TO_GLANCE = 8 };

/* The first files show whether the store is slow. If it is, more threads than cores wait for the rest. */
enum { FIRST_FILES = 4, OPENERS_OF_A_SLOW_STORE = 16 };

typedef struct {
    Arena scratch;
    uint8_t *buffer; /* two chunks, which hold the loaded files */
    size_t buffer_used;
    LoadedFile loaded[MOST_LOADED];
    size_t loaded_count;
    size_t small_in_a_row;
    VEC(OpenJob) large;
    JobContext context;
} Opener;

typedef struct {
    Job *const *jobs;
    bool pairs;
    size_t most_held;
    atomic_size_t held;
    Opener *openers;
} Round;

static void put_aside(Opener *opener, OpenJob *open)
{
    if (!PUSH(&opener->scratch, &opener->large, *open))
        store_close_file(&open->file);
}

static void examine_loaded(const Round *round, Opener *opener)
{
    reading_examine(&opener->context, opener->loaded, opener->loaded_count, round->pairs);
    opener->loaded_count = opener->buffer_used = 0;
}

static void keep_loaded(const Round *round, Opener *opener, const OpenJob *open)
{
    opener->small_in_a_row++;
    opener->loaded[opener->loaded_count++] = (LoadedFile){*open, opener->buffer + opener->buffer_used};
    opener->buffer_used += ((size_t)open->file.size + LOADED_ALIGNMENT - 1) / LOADED_ALIGNMENT * LOADED_ALIGNMENT;
    if (opener->loaded_count == MOST_LOADED || opener->buffer_used > CHUNK_BYTES)
        examine_loaded(round, opener);
}

static uint8_t *new_buffer(Arena *arena, size_t chunks)
{
    uint8_t *memory = arena_alloc(arena, chunks * CHUNK_BYTES + CHUNK_ALIGNMENT, 1);
    return memory ? memory + -(uintptr_t)memory % CHUNK_ALIGNMENT : NULL;
}

/* That trusts the file's times, so it is only for one whose digest would show a torn read all the same. */
static bool may_glance(const Opener *opener, const Job *job)
{
    const JobContext *context = &opener->context;
    return opener->small_in_a_row >= FEWEST_TO_GLANCE && job->expected && context->options->mode != MODE_QUICK &&
           !store_is_slow(context->session.store);
}

static void meet_file(void *argument, size_t worker, size_t index)
{
    Round *round = argument;
    Opener *opener = &round->openers[worker];
    JobContext *context = &opener->context;
    Job *job = round->jobs[index];
    bool is_quick = context->options->mode == MODE_QUICK;
    OpenJob open;
    if (!opener->buffer)
        opener->buffer = new_buffer(&opener->scratch, 2);
    if (!opener->buffer || context->arena.failed)
        return;
    if (!is_quick && round->held >= round->most_held) {
        if (!job_measure(context, job, &open))
            return;
        if (!reading_is_whole(&open)) {
            put_aside(opener, &open);
            return;
        }
    }
    Glance glance = {.buffer = opener->buffer + opener->buffer_used, .room = CHUNK_BYTES};
    bool glances = may_glance(opener, job);
    bool is_open = glances ? job_open_and_read(context, job, &open, &glance) : job_open(context, job, &open);
    if (!is_open)
        return;
    if (!reading_is_whole(&open) || (glances && !glance.is_whole))
        opener->small_in_a_row = 0;
    if (reading_is_whole(&open)) {
        if (glance.is_whole || reading_load(context, &open, glance.buffer)) {
            store_close_file(&open.file);
            keep_loaded(round, opener, &open);
        }
    } else if (is_quick) {
        Reading reading;
        reading_start(context, &reading, &open);
        reading_finish(context, &reading);
    } else {
        if (round->held++ >= round->most_held)
            store_close_file(&open.file);
        put_aside(opener, &open);
    }
}

/* Threads beyond the workers get the handles that neither those nor the waiting files need. */
static size_t most_openers(const Tree *tree)
{
    if (tree->options->jobs || store_handles_left(tree->store, OPENERS_OF_A_SLOW_STORE) < MOST_HELD_OPEN)
        return tree->workers;
    return (size_t)max_u64(tree->workers, OPENERS_OF_A_SLOW_STORE);
}

/* Releases that are read side by side share the handles, and each keeps a few open beside its workers'. */
static size_t most_held(const Tree *tree, size_t openers)
{
    size_t sharers = (size_t)max_u64(crew_size(), 1);
    return (size_t)min_u64(store_handles_left(tree->store, openers + crew_size()), MOST_HELD_OPEN) / sharers;
}

static void meet_files(const Tree *tree, Round *round, size_t count)
{
    size_t openers = most_openers(tree);
    size_t first = openers > tree->workers && count > 2 * FIRST_FILES ? FIRST_FILES : 0;
    pool_for_each(tree->workers, first, meet_file, round);
    round->jobs += first;
    pool_for_each(store_is_slow(tree->store) ? openers : tree->workers, count - first, meet_file, round);
}

void read_files(Tree *tree, Job *const *jobs, size_t count)
{
    const Options *options = tree->options;
    size_t openers = most_openers(tree);
    Arena scratch = {0};
    Round round = {
        .jobs = jobs,
        .pairs =
            count >= FEWEST_TO_PAIR && options->mode != MODE_QUICK && !options->no_pairing && sha256_pair_gain() > 1,
        .most_held = most_held(tree, openers),
        .openers = NEW_ARRAY(&scratch, Opener, openers),
    };
    if (!round.openers) {
        arena_discard(&scratch, tree->facts);
        return;
    }
    tree_stop_listing(tree);
    store_end_session(&tree->session);
    for (size_t i = 0; i < openers; i++)
        job_context_start(&round.openers[i].context, tree->store, options);
    meet_files(tree, &round, count);

    Opener *first = round.openers;
    for (Opener *opener = first; opener < first + openers; opener++) {
        examine_loaded(&round, opener);
        job_context_end(&opener->context, tree->facts);
        for (size_t i = 0; opener != first && i < opener->large.count; i++)
            put_aside(first, &opener->large.items[i]);
    }
    if (first->large.count)
        schedule_files(tree, first->large.items, first->large.count);
    for (size_t i = 0; i < openers; i++)
        arena_discard(&round.openers[i].scratch, tree->facts);
    arena_discard(&scratch, tree->facts);
    store_fail_if_own_trouble(tree->facts, options_are_cancelled(options) ? ECANCELED : 0);
}
