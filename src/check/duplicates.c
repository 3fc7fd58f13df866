/* Different steps or scales that share one set of weights. */
#include "base/map.h"
#include "check/across.h"
#include "names/scale.h"

enum { MOST_NAMED = 10 };

typedef VEC(EntryResult *) Group;

static Count step_of(const EntryResult *result)
{
    return result->step.known ? result->step : result->named_step;
}

static bool should_differ(const EntryResult *a, const EntryResult *b)
{
    Count a_step = step_of(a);
    Count b_step = step_of(b);
    if (a_step.known && b_step.known && a_step.value != b_step.value)
        return true;
    if (!a->scale || !b->scale || text_is_nocase(a->scale, b->scale))
        return false;
    /* A model with no step that copies one with a step is the final or best one, unless both are named for sizes. */
    return a_step.known == b_step.known || (scale_rank(a->scale).known && scale_rank(b->scale).known);
}

static bool are_neighbours(const RunPlace *a, const RunPlace *b)
{
    return a->name && b->name && text_is(a->name, b->name) && b->position == a->position + 1;
}

static void check_group(Recorder *recorder, const Group *group)
{
    const EntryResult *previous = group->items[0];
    EntryResult *second = NULL;
    Strings names = {0};
    bool all_neighbours = true;
    PUSH(recorder->arena, &names, previous->name);
    for (size_t i = 1; i < group->count; i++) {
        EntryResult *result = group->items[i];
        if (!should_differ(previous, result)) {
            previous = step_of(previous).known ? previous : result;
            continue;
        }
        all_neighbours &= are_neighbours(&previous->run, &result->run);
        second = second ? second : result;
        PUSH(recorder->arena, &names, result->name);
        previous = result;
    }
    if (!second)
        return;
    Site site = site_of_model(CHECK_MANIFEST, second);
    site.shift = all_neighbours ? SEVERITY_ONLY_A_NOTE : SEVERITY_AS_RULED;
    Finding *finding =
        record_finding(recorder, second, site, RULE_DUPLICATE_CHECKPOINT, "%s entries have the same weights: %s",
                       show_grouped(names.count).text, text_list(recorder->arena, &names, MOST_NAMED));
    if (all_neighbours)
        finding->hint = "this is normal if no update fell between these steps";
}

void check_duplicates(Recorder *recorder)
{
    Arena *arena = recorder->arena;
    Map by_weights = {0};
    VEC(Group *) groups = {0};
    EACH (EntryResult, result, &recorder->report->results) {
        const Digest *weights = &result->weights_files;
        if (!weights->known || result->run.is_final || (!step_of(result).known && !result->scale))
            continue;
        Group *group = map_get_bytes(&by_weights, weights->bytes, DIGEST_BYTES);
        if (!group && (group = NEW(arena, Group)) && PUSH(arena, &groups, group))
            map_put_bytes(arena, &by_weights, weights->bytes, DIGEST_BYTES, group);
        if (group)
            PUSH(arena, group, result);
    }
    for (size_t i = 0; i < groups.count; i++)
        if (groups.items[i]->count > 1)
            check_group(recorder, groups.items[i]);
}
