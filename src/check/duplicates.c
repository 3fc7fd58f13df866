/* Different steps or scales that share one set of weights: in equal files, in equal tensors, or by their record. */
#include "base/map.h"
#include "check/across.h"
#include "names/classify.h"
#include "names/scale.h"
#include "names/series.h"
#include "names/stem.h"

enum { MOST_NAMED = 10 };

typedef struct ComparedEntry ComparedEntry;

struct ComparedEntry {
    EntryResult *result;
    const char *scale;
    ComparedEntry *equal;       /* an earlier one with the same weights, or NULL */
    ComparedEntry *next, *last; /* of the group that it is the first of */
};

static bool are_equal(const Weights *a, const Weights *b)
{
    if (a->files_key && a->files_key == b->files_key)
        return true;
    /* A record may be out of date, so tensors that were read outrank it. */
    if (a->tensors_key && b->tensors_key)
        return a->tensors_key == b->tensors_key;
    return a->recorded_key && a->recorded_key == b->recorded_key;
}

/* What lies beside a series' main model, or is named for a part, may be frozen: a VAE, a teacher, a shared base. */
static bool may_be_frozen(Arena *arena, const Track *track, bool has_siblings)
{
    const Weights *first = track->steps.items[0]->weights;
    if (!has_siblings)
        return name_has(classify(first->path), NAME_SIDE_MODEL) && !track->steps.items[0]->scale &&
               text_is(track->steps.items[0]->name, first->path);
    bool ever_moves = false;
    for (size_t i = 1; i < track->steps.count; i++)
        ever_moves |= !are_equal(first, track->steps.items[i]->weights);
    return !ever_moves || strchr(track->name, '/') || !has_usual_stem(arena, first->path);
}

static bool *find_frozen(Arena *arena, const Report *report)
{
    bool *is_frozen = NEW_ARRAY(arena, bool, report->results.count);
    for (size_t i = 0; is_frozen && i < report->series.count; i++) {
        Tracks tracks = tracks_of(arena, report->series.items[i]);
        for (size_t at = 0; at < tracks.count && !arena->failed; at++) {
            const Track *track = tracks.items[at];
            bool is_exempt = may_be_frozen(arena, track, tracks.count > 1);
            for (size_t step = 0; step < track->steps.count; step++)
                is_frozen[track->steps.items[step] - report->results.items] = is_exempt;
        }
    }
    return is_frozen;
}

/* Where the manifest lists only files, a folder that is named for a size stands for a scale. */
static const char *scale_of(Arena *arena, const EntryResult *result)
{
    if (result->scale || result->series)
        return result->scale;
    const char *path = result->weights->path;
    const char *name = telling_name(arena, path);
    return scale_rank(name).known || (size_in_name(name).known && has_usual_stem(arena, path)) ? name : NULL;
}

static bool are_other_sizes(const char *a, const char *b)
{
    return size_in_name(a).known && size_in_name(b).known && size_in_name(a).value != size_in_name(b).value;
}

static bool steps_should_differ(const EntryResult *a, const EntryResult *b)
{
    if (!a->step.known || !b->step.known || a->step.value == b->step.value)
        return false;
    /* One series may start from a step of another. */
    return a->series == b->series || (a->step.value && b->step.value);
}

static bool should_differ(const ComparedEntry *first, const ComparedEntry *second)
{
    const EntryResult *a = first->result;
    const EntryResult *b = second->result;
    bool has_same_files = a->weights->files_key && a->weights->files_key == b->weights->files_key;
    /* A final or best model is often saved again, with the count at which the run ended. */
    if (!has_same_files && (names_a_tag(a->name) || names_a_tag(b->name)))
        return false;
    if (steps_should_differ(a, b) || (a->series && b->series && are_other_sizes(a->series->name, b->series->name)))
        return true;
    if (!first->scale || !second->scale || text_is_nocase(first->scale, second->scale))
        return false;
    if (scale_rank(first->scale).known && scale_rank(second->scale).known)
        return true;
    /* A model with no step that copies one with a step is the final one, and one in another format a conversion. */
    return a->step.known == b->step.known && (has_same_files || text_is(a->weights->format, b->weights->format));
}

/* A run may save twice between two updates, and a first update at a learning rate of 0 changes nothing. */
static bool may_lack_an_update(const EntryResult *a, const EntryResult *b)
{
    if (a->run.name && b->run.name)
        return text_is(a->run.name, b->run.name) && b->run.position == a->run.position + 1;
    return a->series == b->series && count_is(a->step, 0) && count_is(b->step, 1);
}

static void check_group(Recorder *recorder, const ComparedEntry *first)
{
    const ComparedEntry *previous = first;
    EntryResult *second = NULL;
    Strings names = {0};
    bool is_normal = true;
    bool is_by_files = true;
    PUSH(recorder->arena, &names, first->result->name);
    for (const ComparedEntry *candidate = first->next; candidate; candidate = candidate->next) {
        EntryResult *result = candidate->result;
        if (!should_differ(previous, candidate)) {
            bool says_more = !previous->result->step.known || names_a_tag(previous->result->name);
            previous = says_more ? candidate : previous;
            if (!second && names.count)
                names.items[0] = previous->result->name;
            continue;
        }
        is_normal &= may_lack_an_update(previous->result, result);
        is_by_files &= previous->result->weights->files_key == result->weights->files_key;
        second = second ? second : result;
        result->is_stale = true;
        PUSH(recorder->arena, &names, result->name);
        previous = candidate;
    }
    if (!second)
        return;
    Site site = site_of_model(CHECK_MANIFEST, second);
    site.shift = is_normal ? SEVERITY_ONLY_A_NOTE : SEVERITY_AS_RULED;
    Finding *finding =
        record_finding(recorder, second, site, RULE_DUPLICATE_CHECKPOINT, "%s entries have the same weights%s: %s",
                       show_grouped(names.count).text, is_by_files ? "" : ", in files that differ",
                       text_list(recorder->arena, &names, MOST_NAMED));
    if (is_normal)
        finding->hint = "this is normal if no update fell between these steps";
}

static ComparedEntry *first_equal(ComparedEntry *candidate)
{
    while (candidate->equal)
        candidate = candidate->equal;
    return candidate;
}

static void join_by_key(Arena *arena, Map *seen, const uint64_t *key, ComparedEntry *candidate)
{
    ComparedEntry *earlier = *key ? map_get_bytes(seen, key, sizeof *key) : NULL;
    if (*key && !earlier)
        map_put_bytes(arena, seen, key, sizeof *key, candidate);
    if (!earlier || !are_equal(earlier->result->weights, candidate->result->weights))
        return;
    ComparedEntry *a = first_equal(earlier);
    ComparedEntry *b = first_equal(candidate);
    if (a < b)
        b->equal = a;
    else if (b < a)
        a->equal = b;
}

void check_duplicates(Recorder *recorder)
{
    const Report *report = recorder->report;
    Arena scratch = {0};
    Map by_files = {0};
    Map by_tensors = {0};
    Map by_record = {0};
    VEC(ComparedEntry) candidates = {0};
    RESERVE(&scratch, &candidates, report->results.count);
    const bool *is_frozen = find_frozen(&scratch, report);
    for (size_t i = 0; i < report->results.count && !scratch.failed; i++) {
        EntryResult *result = &report->results.items[i];
        if (!result->weights || result->run.is_final || is_frozen[i])
            continue;
        const char *scale = scale_of(&scratch, result);
        if ((!scale && !result->step.known) ||
            !PUSH(&scratch, &candidates, (ComparedEntry){.result = result, .scale = scale}))
            continue;
        join_by_key(&scratch, &by_files, &result->weights->files_key, LAST(&candidates));
        join_by_key(&scratch, &by_tensors, &result->weights->tensors_key, LAST(&candidates));
        join_by_key(&scratch, &by_record, &result->weights->recorded_key, LAST(&candidates));
    }
    EACH (ComparedEntry, candidate, &candidates) {
        ComparedEntry *first = first_equal(candidate);
        if (first->last)
            first->last->next = candidate;
        first->last = candidate;
    }
    EACH (const ComparedEntry, candidate, &candidates)
        if (!candidate->equal && candidate->next)
            check_group(recorder, candidate);
    arena_discard(&scratch, recorder->arena);
}
