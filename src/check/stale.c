/* Tensors that stand still for one step of a series, and move before and after it: a shard that was left over. */
#include "check/across.h"
#include "model/tensor_names.h"

enum { MOST_NAMED = 3, STEPS_FOR_A_PAUSE = 4 };

/* Of one tensor. */
typedef struct {
    size_t pauses; /* how often it stands still */
    size_t first_move, last_move;
} History;

/* Neighbouring steps of one structure. */
typedef struct {
    Recorder *recorder;
    EntryResult *const *steps;
    size_t count;
    const Structure *structure;
    History *histories;
    bool pauses_are_usual; /* matrices pause at many of the steps, so only a whole shard says anything */
} Sequence;

static uint64_t fingerprint(const Sequence *sequence, size_t step, size_t tensor)
{
    return sequence->steps[step]->weights->fingerprints[tensor];
}

/* These two compare a step with the one before. */
static bool stands_still(const Sequence *sequence, size_t step, size_t tensor)
{
    return fingerprint(sequence, step, tensor) &&
           fingerprint(sequence, step, tensor) == fingerprint(sequence, step - 1, tensor);
}

static bool moves(const Sequence *sequence, size_t step, size_t tensor)
{
    return fingerprint(sequence, step, tensor) && fingerprint(sequence, step - 1, tensor) &&
           !stands_still(sequence, step, tensor);
}

/* What pauses often is updated in turns, as a target network is, or by less than its type can show. */
static bool is_often(const Sequence *sequence, size_t pauses)
{
    return pauses > 1 && pauses * STEPS_FOR_A_PAUSE >= sequence->count;
}

static bool is_stale(const Sequence *sequence, size_t step, size_t tensor)
{
    return stands_still(sequence, step, tensor) && moves(sequence, step - 1, tensor) &&
           moves(sequence, step + 1, tensor) && !is_often(sequence, sequence->histories[tensor].pauses);
}

/* In a narrow type a vector of norms may round to the same values twice, and an expert may be given no token. */
static bool should_always_move(const NamedShape *tensor)
{
    return tensor->is_matrix && !name_has_word(tensor->name, "expert experts");
}

/* The shards that hold a stale tensor, and none that moved. */
static Strings stale_shards(const Sequence *sequence, size_t step)
{
    Arena *arena = sequence->recorder->arena;
    const Weights *weights = sequence->steps[step]->weights;
    Strings paths = {0};
    struct {
        bool has_stale, has_moved;
    } *shards = weights->shard_numbers ? arena_alloc(arena, weights->shards.count, sizeof *shards) : NULL;
    for (size_t i = 0; shards && i < sequence->structure->tensors.count; i++) {
        shards[weights->shard_numbers[i]].has_stale |= is_stale(sequence, step, i);
        shards[weights->shard_numbers[i]].has_moved |= moves(sequence, step, i);
    }
    for (size_t i = 0; shards && i < weights->shards.count; i++)
        if (shards[i].has_stale && !shards[i].has_moved)
            PUSH(arena, &paths, weights->shards.items[i]);
    return paths;
}

static void check_step(const Sequence *sequence, size_t step)
{
    Recorder *recorder = sequence->recorder;
    EntryResult *result = sequence->steps[step];
    Strings names = {0};
    bool has_matrix = false;
    for (size_t i = 0; i < sequence->structure->tensors.count; i++) {
        if (!is_stale(sequence, step, i))
            continue;
        has_matrix |= !sequence->pauses_are_usual && should_always_move(&sequence->structure->tensors.items[i]);
        PUSH(recorder->arena, &names, sequence->structure->tensors.items[i].name);
    }
    Strings shards = names.count ? stale_shards(sequence, step) : (Strings){0};
    if (!has_matrix && !shards.count)
        return;

    Site site = site_of_model(CHECK_WEIGHTS, result);
    site.path = shards.count ? shards.items[0] : site.path;
    site.shift = result->run.name ? SEVERITY_ONLY_A_NOTE : SEVERITY_AS_RULED;
    const char *what = shards.count ? text_list(recorder->arena, &shards, MOST_NAMED) : result->name;
    Finding *finding =
        record_finding(recorder, result, site, RULE_WEIGHTS_STALE,
                       "%s repeats %s of the model's %s tensors from step %s, which change before and after", what,
                       show_grouped(names.count).text, show_grouped(sequence->structure->tensors.count).text,
                       show_plain(sequence->steps[step - 1]->step.value).text);
    finding->found = text_list(recorder->arena, &names, MOST_NAMED);
    if (result->run.name)
        finding->hint = "this is normal if no update fell between these steps";
    result->is_stale = true;
}

/* Before its first move and after its last, a tensor is frozen rather than pausing. */
static bool has_pausing_matrix(const Sequence *sequence, size_t step)
{
    for (size_t i = 0; i < sequence->structure->tensors.count; i++) {
        const History *history = &sequence->histories[i];
        if (history->first_move < step && step < history->last_move && stands_still(sequence, step, i) &&
            should_always_move(&sequence->structure->tensors.items[i]))
            return true;
    }
    return false;
}

static void trace_histories(Sequence *sequence)
{
    for (size_t step = 1; step < sequence->count; step++) {
        for (size_t i = 0; i < sequence->structure->tensors.count; i++) {
            History *history = &sequence->histories[i];
            history->pauses += stands_still(sequence, step, i);
            if (!moves(sequence, step, i))
                continue;
            history->first_move = history->first_move ? history->first_move : step;
            history->last_move = step;
        }
    }
    size_t steps_with_a_pause = 0;
    for (size_t step = 1; step < sequence->count; step++)
        steps_with_a_pause += has_pausing_matrix(sequence, step);
    sequence->pauses_are_usual = is_often(sequence, steps_with_a_pause);
}

static void check_sequence(Sequence *sequence)
{
    Arena scratch = {0};
    sequence->histories = NEW_ARRAY(&scratch, History, sequence->structure->tensors.count);
    if (sequence->histories)
        trace_histories(sequence);
    /* A step that is stale already is a duplicate, and has been reported. */
    for (size_t step = 2; sequence->histories && step + 1 < sequence->count; step++)
        if (!sequence->steps[step]->is_stale)
            check_step(sequence, step);
    arena_discard(&scratch, sequence->recorder->arena);
}

static void check_track(Recorder *recorder, const Track *track)
{
    Results steps = {0};
    for (size_t i = 0; i < track->steps.count; i++)
        if (track->steps.items[i]->weights->fingerprints)
            PUSH(recorder->arena, &steps, track->steps.items[i]);
    for (size_t first = 0, end; first < steps.count; first = end) {
        const Structure *structure = steps.items[first]->weights->structure;
        for (end = first + 1; end < steps.count && steps.items[end]->weights->structure == structure;)
            end++;
        check_sequence(&(Sequence){recorder, steps.items + first, end - first, .structure = structure});
    }
}

void check_stale(Recorder *recorder)
{
    for (size_t i = 0; i < recorder->report->series.count; i++) {
        Tracks tracks = tracks_of(recorder->arena, recorder->report->series.items[i]);
        for (size_t at = 0; at < tracks.count; at++)
            if (!tracks.items[at]->repeats_a_step)
                check_track(recorder, tracks.items[at]);
    }
}
