/* Finds the series among the entries, and puts each together, in order of step. */
#include "names/series.h"

#include <math.h>

#include "base/map.h"
#include "base/path.h"
#include "check/across.h"
#include "names/stem.h"
#include "names/step.h"

typedef struct {
    const char *name;
    bool is_by_name;
    size_t first; /* where its first entry was listed */
    Real size;
    Series *series;
} Group;

typedef struct {
    size_t listed_at;
    Group *group; /* NULL outside a series */
    uint64_t step;
    const char *track;
} Placing;

typedef VEC(Placing) Placings;

/* A file's path as a name for its model, which is the same in any format or sharding. */
static const char *model_label(Arena *arena, const char *path)
{
    return path_join(arena, path_dirname(arena, path), plain_stem(arena, path));
}

static SeriesName find_in(Arena *arena, const char *name, Count step, Count *named)
{
    *named = step_in_name(name);
    step = named->known ? *named : step;
    return step.known ? series_in_name(arena, name, step.value) : (SeriesName){0};
}

/* The entry's name says it, or failing that the path of its model. */
static SeriesName name_series(Arena *arena, const EntryResult *result, Count *named)
{
    const FileResult *model = result_file(result, ROLE_CHECKPOINT);
    const FileResult *file = model ? model : result->files.count ? result->files.items : NULL;
    const char *path = file ? file->listed_path : NULL;
    SeriesName found = {0};
    if (!path || !text_is(path, result->name))
        found = find_in(arena, result->name, result->step, named);
    if (!found.pattern && path && (result->step.known || step_in_name(path).known))
        found = find_in(arena, model_label(arena, path), result->step, named);
    return found;
}

static Group *find_group(Arena *arena, Map *groups, Group wanted)
{
    Group *group = map_get(groups, wanted.name);
    if (group)
        return group;
    wanted.size = size_in_name(wanted.name);
    group = arena_copy(arena, &wanted, 1, sizeof wanted);
    if (group)
        map_put(arena, groups, group->name, group);
    return group;
}

static Placing place(Arena *arena, Map *groups, EntryResult *result, size_t index)
{
    Count named = {0};
    SeriesName name = result->run.name ? (SeriesName){0} : name_series(arena, result, &named);
    if (!result->step.known && named.known && result_holds_weights(result)) {
        result->step = named;
        result->step_is_named = true;
    }
    Count step = result->step.known ? result->step : named;
    Group wanted = {.name = name.pattern, .is_by_name = name.pattern != NULL, .first = index};
    if (!wanted.name)
        wanted.name = result->run.name ? result->run.name : result->scale;
    Placing placing = {.listed_at = index, .step = step.value, .track = name.rest ? name.rest : ""};
    if (wanted.name && step.known && !result->run.is_final)
        placing.group = find_group(arena, groups, wanted);
    return placing;
}

static int compare_by_series(const void *left, const void *right)
{
    const Placing *a = left;
    const Placing *b = right;
    double a_size = a->group->size.known ? a->group->size.value : INFINITY;
    double b_size = b->group->size.known ? b->group->size.value : INFINITY;
    if (a_size != b_size)
        return a_size < b_size ? -1 : 1;
    if (a->group != b->group)
        return compare_u64(a->group->first, b->group->first);
    return a->step != b->step ? compare_u64(a->step, b->step) : compare_u64(a->listed_at, b->listed_at);
}

static bool is_placed_by_name(const Placing *placing)
{
    return placing->group && placing->group->is_by_name;
}

/* The series come together where the first of them was listed; every other entry keeps its order. */
static Placings put_in_order(Arena *arena, const Placings *listed)
{
    Placings members = {0};
    RESERVE(arena, &members, listed->count);
    EACH (const Placing, placing, listed)
        if (is_placed_by_name(placing))
            PUSH(arena, &members, *placing);
    SORT(&members, compare_by_series);
    bool has_series = false;
    for (size_t i = 1; i < members.count; i++)
        has_series |=
            members.items[i].group == members.items[i - 1].group && members.items[i].step != members.items[i - 1].step;
    if (!has_series)
        return *listed;

    Placings ordered = {0};
    RESERVE(arena, &ordered, listed->count);
    EACH (const Placing, placing, listed) {
        if (!is_placed_by_name(placing)) {
            PUSH(arena, &ordered, *placing);
            continue;
        }
        EACH (const Placing, member, &members)
            PUSH(arena, &ordered, *member);
        members.count = 0;
    }
    return ordered;
}

/* In place, along the cycles of the permutation. */
static void move_results(EntryResult *results, Placings *ordered)
{
    for (size_t start = 0; start < ordered->count; start++) {
        if (ordered->items[start].listed_at == start)
            continue;
        EntryResult held = results[start];
        for (size_t at = start; ordered->items[at].listed_at != at;) {
            size_t from = ordered->items[at].listed_at;
            results[at] = from == start ? held : results[from];
            ordered->items[at].listed_at = at;
            at = from;
        }
    }
}

static void add_member(Recorder *recorder, const Placing *placing, EntryResult *result)
{
    Arena *kept = recorder->kept;
    Group *group = placing->group;
    if (!group->series) {
        const Series series = {.name = text_clone(kept, group->name), .is_by_name = group->is_by_name};
        group->series = arena_copy(kept, &series, 1, sizeof series);
        if (!group->series || !PUSH(kept, &recorder->report->series, group->series))
            return;
    }
    result->series = group->series;
    const char *track = result->weights && *placing->track ? text_clone(kept, placing->track) : "";
    PUSH(kept, &group->series->members, (SeriesMember){placing->step, result, track});
}

static int compare_members(const void *left, const void *right)
{
    const SeriesMember *a = left;
    const SeriesMember *b = right;
    return a->step != b->step ? compare_u64(a->step, b->step) : (a->result > b->result) - (a->result < b->result);
}

static void list_steps(Arena *arena, Series *series)
{
    SORT(&series->members, compare_members);
    EACH (const SeriesMember, member, &series->members)
        if (result_holds_weights(member->result) && (!series->steps.count || *LAST(&series->steps) != member->step))
            PUSH(arena, &series->steps, member->step);
}

void find_series(Recorder *recorder)
{
    Report *report = recorder->report;
    Arena scratch = {0};
    Map groups = {0};
    Placings listed = {0};
    RESERVE(&scratch, &listed, report->results.count);
    for (size_t i = 0; i < report->results.count; i++)
        PUSH(&scratch, &listed, place(&scratch, &groups, &report->results.items[i], i));
    Placings ordered = put_in_order(&scratch, &listed);
    if (!scratch.failed) {
        move_results(report->results.items, &ordered);
        for (size_t i = 0; i < ordered.count; i++)
            if (ordered.items[i].group)
                add_member(recorder, &ordered.items[i], &report->results.items[i]);
    }
    for (size_t i = 0; i < report->series.count; i++)
        list_steps(recorder->kept, report->series.items[i]);
    arena_discard(&scratch, recorder->arena);
}

Tracks tracks_of(Arena *arena, const Series *series)
{
    Tracks tracks = {0};
    Map by_name = {0};
    EACH (const SeriesMember, member, &series->members) {
        if (!member->result->weights)
            continue;
        Track *track = map_get(&by_name, member->track);
        if (!track && (track = NEW(arena, Track)) && PUSH(arena, &tracks, track))
            map_put(arena, &by_name, member->track, track);
        if (!track)
            break;
        track->name = member->track;
        track->repeats_a_step |= track->steps.count && (*LAST(&track->steps))->step.value == member->step;
        PUSH(arena, &track->steps, member->result);
    }
    return tracks;
}
