/* Steps that a series lacks: by its own rhythm, and by --expect-steps. */
#include "check/across.h"

enum { MOST_NAMED = 8 };

static int compare_steps(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Notes the step for the reports, and returns whether there is room for more. */
static bool add_missing(Recorder *recorder, Series *series, Strings *names, uint64_t step)
{
    PUSH(recorder->kept, &series->missing, step);
    PUSH(recorder->arena, names, text_clone(recorder->arena, show_plain(step).text));
    return names->count < MOST_MISSING_STEPS && !recorder->arena->failed;
}

static const char *list_missing(Arena *arena, const Strings *names)
{
    return text_format(arena, "step%s %s%s", plural(names->count), text_list(arena, names, MOST_NAMED),
                       names->count < MOST_MISSING_STEPS ? "" : ", at least");
}

/* The distance between most neighbours, or 0. The close steps with which many series start do not count against it. */
static uint64_t find_stride(Arena *arena, const Steps *steps)
{
    Steps distances = {0};
    RESERVE(arena, &distances, steps->count);
    for (size_t i = 1; i < steps->count; i++)
        PUSH(arena, &distances, steps->items[i] - steps->items[i - 1]);
    SORT(&distances, compare_steps);
    uint64_t stride = 0;
    size_t most = 1;
    for (size_t i = 0, run = 0; i < distances.count; i++) {
        run = i && distances.items[i] == distances.items[i - 1] ? run + 1 : 1;
        if (run > 1 && run >= most) {
            most = run;
            stride = distances.items[i];
        }
    }
    size_t counted = 0;
    for (size_t i = 1; i < steps->count; i++)
        counted += steps->items[i] > stride || steps->items[i] - steps->items[i - 1] == stride;
    return 2 * most > counted ? stride : 0;
}

/* A run that keeps its best step and its last few has one long leap, with the stride on one side only. */
static bool is_gap(const Steps *steps, size_t after, uint64_t stride)
{
    const uint64_t *at = &steps->items[after];
    uint64_t distance = at[0] - at[-1];
    bool is_regular_before = after >= 2 && at[-1] - at[-2] == stride;
    bool is_regular_after = after + 1 < steps->count && at[1] - at[0] == stride;
    if (distance == stride || distance % stride)
        return false;
    return distance / stride == 2 ? is_regular_before || is_regular_after : is_regular_before && is_regular_after;
}

static void check_gaps(Recorder *recorder, Series *series)
{
    const Steps *steps = &series->steps;
    uint64_t stride = find_stride(recorder->arena, steps);
    Strings names = {0};
    bool has_room = true;
    for (size_t i = 1; stride && has_room && i < steps->count; i++)
        for (uint64_t step = steps->items[i - 1] + stride;
             has_room && is_gap(steps, i, stride) && step < steps->items[i]; step += stride)
            has_room = add_missing(recorder, series, &names, step);
    if (names.count)
        record_finding(recorder, NULL, (Site){.path = series->name}, RULE_STEP_GAP,
                       "%s has a checkpoint every %s steps, but lacks %s", series->name, show_grouped(stride).text,
                       list_missing(recorder->arena, &names));
}

static void check_expected(Recorder *recorder, Series *series)
{
    Strings names = {0};
    bool has_room = true;
    EACH (const StepRange, range, &recorder->options->expect_steps) {
        for (uint64_t step = range->first; has_room; step += range->stride) {
            if (!steps_contain(&series->steps, step))
                has_room = add_missing(recorder, series, &names, step);
            if (range->last - step < range->stride)
                break;
        }
    }
    if (!names.count)
        return;
    Finding *finding = record_finding(recorder, NULL, (Site){.path = series->name}, RULE_EXPECTATION_UNMET,
                                      "%s lacks %s, which --expect-steps asks for", series->name,
                                      list_missing(recorder->arena, &names));
    finding->hint = "add the missing steps, or correct the option";
}

static bool is_selected(const Series *series)
{
    EACH (const SeriesMember, member, &series->members)
        if (member->result->left_out != LEFT_OUT_BY_ONLY && result_holds_weights(member->result))
            return true;
    return false;
}

/* Beside real series, a lone model with a step is their final one, and no series of its own. */
static bool is_lone_model(const Series *series)
{
    return !series->is_by_name && series->steps.count < 2;
}

void check_steps(Recorder *recorder)
{
    const Report *report = recorder->report;
    bool expects = recorder->options->expect_steps.count > 0;
    bool has_any = false;
    bool has_real_series = false;
    for (size_t i = 0; i < report->series.count; i++)
        has_real_series |= is_selected(report->series.items[i]) && !is_lone_model(report->series.items[i]);
    for (size_t i = 0; i < report->series.count; i++) {
        Series *series = report->series.items[i];
        if (!is_selected(series) || (has_real_series && is_lone_model(series)))
            continue;
        has_any = true;
        if (expects)
            check_expected(recorder, series);
        if (!series->missing.count)
            check_gaps(recorder, series);
        SORT(&series->missing, compare_steps);
    }
    if (expects && !has_any)
        record_finding(recorder, NULL, (Site){0}, RULE_EXPECTATION_UNMET,
                       "--expect-steps asks about a series, but no checked entry is a step of one");
}
