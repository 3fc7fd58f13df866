/* A step whose tensors have other names or shapes than the rest of its series. */
#include "check/across.h"

/* Up to this, `step1` and `step2` may be the stages of a pipeline, each with a model of its own. */
enum { MOST_STAGES = 4, MOST_NAMED = 4 };

typedef struct {
    Strings reshaped, added, lacking;
} Differences;

static Differences compare_structures(Arena *arena, const Structure *odd, const Structure *usual)
{
    Differences found = {0};
    for (size_t i = 0, j = 0; i < odd->tensors.count || j < usual->tensors.count;) {
        const NamedShape *ours = i < odd->tensors.count ? &odd->tensors.items[i] : NULL;
        const NamedShape *theirs = j < usual->tensors.count ? &usual->tensors.items[j] : NULL;
        int order = ours && theirs ? strcmp(ours->name, theirs->name) : ours ? -1 : 1;
        if (ours && order < 0)
            PUSH(arena, &found.added, ours->name);
        else if (theirs && order > 0)
            PUSH(arena, &found.lacking, theirs->name);
        else if (ours && theirs && !text_is(ours->shape, theirs->shape))

            PUSH(arena, &found.reshaped,
                 found.reshaped.count < MOST_NAMED
                     ? text_format(arena, "%s (%s, not %s)", ours->name, ours->shape, theirs->shape)
                     : "");
        i += order <= 0;
        j += order >= 0;
    }
    return found;
}

static const char *describe(Arena *arena, const char *so_far, const char *what, const Strings *names)
{
    if (!names->count)
        return so_far;
    return text_format(arena, "%s%s%s %s", so_far, *so_far ? "; " : "", what, text_list(arena, names, MOST_NAMED));
}

static void flag_odd_step(Recorder *recorder, EntryResult *odd, const EntryResult *usual)
{
    Arena *arena = recorder->arena;
    Differences found = compare_structures(arena, odd->weights->structure, usual->weights->structure);
    /* Formats name tensors in their own ways, and differ in whether they hold tied copies. */
    if (!found.reshaped.count && !text_is(odd->weights->format, usual->weights->format))
        return;
    Finding *finding = record_finding(recorder, odd, site_of_model(CHECK_WEIGHTS, odd), RULE_SERIES_MISMATCH,
                                      "%s has other tensors than the rest of %s, such as %s", odd->name,
                                      odd->series->name, usual->name);
    finding->found = describe(arena, "", "other shapes in", &found.reshaped);
    finding->found = describe(arena, finding->found, "no", &found.lacking);
    finding->found = describe(arena, finding->found, "also", &found.added);
}

static uint64_t key_of(const EntryResult *result)
{
    return result->weights->structure->key;
}

/* A step with the structure that more than half of them have, or NULL. */
static const EntryResult *find_usual(const Results *steps)
{
    const EntryResult *candidate = NULL;
    size_t lead = 0;
    for (size_t i = 0; i < steps->count; i++) {
        candidate = lead ? candidate : steps->items[i];
        lead = key_of(steps->items[i]) == key_of(candidate) ? lead + 1 : lead - 1;
    }
    size_t votes = 0;
    for (size_t i = 0; i < steps->count; i++)
        votes += key_of(steps->items[i]) == key_of(candidate);
    return 2 * votes > steps->count ? candidate : NULL;
}

static void check_track(Recorder *recorder, const Track *track)
{
    Results steps = {0};
    for (size_t i = 0; i < track->steps.count; i++)
        if (track->steps.items[i]->weights->structure)
            PUSH(recorder->arena, &steps, track->steps.items[i]);
    if (!steps.count)
        return;
    const EntryResult *usual = find_usual(&steps);
    if (!usual || (*LAST(&steps))->step.value <= MOST_STAGES)
        return;
    size_t first = 0;
    size_t last = steps.count - 1;
    while (key_of(steps.items[first]) != key_of(usual))
        first++;
    while (key_of(steps.items[last]) != key_of(usual))
        last--;
    for (size_t i = 0; i < steps.count; i++) {
        /* A change that lasts from the start or to the end was meant: the model grew, or gained tokens. */
        bool lasts = (i < first && first > 1) || (i > last && last + 2 < steps.count);
        if (!lasts && key_of(steps.items[i]) != key_of(usual))
            flag_odd_step(recorder, steps.items[i], usual);
    }
}

void check_structures(Recorder *recorder)
{
    for (size_t i = 0; i < recorder->report->series.count; i++) {
        Tracks tracks = tracks_of(recorder->arena, recorder->report->series.items[i]);
        for (size_t at = 0; at < tracks.count; at++)
            if (!tracks.items[at]->repeats_a_step)
                check_track(recorder, tracks.items[at]);
    }
}
