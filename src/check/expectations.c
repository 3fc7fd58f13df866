/* What --expect and --expect-step ask for. */
#include "base/path.h"
#include "check/across.h"
#include "names/stem.h"

/* A part of an entry counts too: a pipeline's `unet` may have been an entry of its own. */
static bool has_part(Arena *arena, const EntryResult *result, const char *name)
{
    Strings paths = {0};
    EACH (const FileResult, file, &result->files) {
        if (!role_holds_weights(file->role) || !file->listed_path)
            continue;
        if (path_is_in(file->listed_path, name))
            return true;
        PUSH(arena, &paths, file->listed_path);
    }
    return names_part_of_entry(arena, &paths, name);
}

static bool is_listed(Arena *arena, const Report *report, const char *name)
{
    EACH (const EntryResult, result, &report->results)
        if (text_is(result->name, name))
            return true;
    EACH (const EntryResult, result, &report->results)
        if (has_part(arena, result, name))
            return true;
    return false;
}

static void check_expected_entries(Recorder *recorder)
{
    const Strings *expected = &recorder->options->expect;
    for (size_t i = 0; i < expected->count; i++)
        if (!is_listed(recorder->arena, recorder->report, expected->items[i]))
            record_finding(recorder, NULL, (Site){0}, RULE_EXPECTATION_UNMET,
                           "--expect names %s, which the manifest does not list", expected->items[i]);
}

static bool has_hiding_fault(const EntryResult *result)
{
    for (size_t i = 0; i < result->findings.count; i++)
        if (hides_the_rest(result->findings.items[i]))
            return true;
    return false;
}

static void check_expected_step(Recorder *recorder, EntryResult *result)
{
    Count expected = recorder->options->expect_step;
    Count step = result->step;
    /* An entry with a fault may have no step for that reason alone. */
    if (!expected.known || count_is(step, expected.value) || (!step.known && has_hiding_fault(result)))
        return;
    Site site = {.check = CHECK_MANIFEST, .line = result->step_line};
    Finding *finding = record_finding(recorder, result, site, RULE_EXPECTATION_UNMET,
                                      "%s is not at the step that --expect-step asks for", result->name);
    finding->expected = text_clone(recorder->arena, show_grouped(expected.value).text);
    finding->found = step.known ? text_clone(recorder->arena, show_grouped(step.value).text)
                                : "no step is declared, stated or named";
}

void check_expectations(Recorder *recorder)
{
    const Options *options = recorder->options;
    check_expected_entries(recorder);
    if (!options->expect_step.known && !options->scale_key && !options->step_key)
        return;
    bool has_model = false;
    EACH (EntryResult, result, &recorder->report->results) {
        if (result->left_out || !result_file(result, ROLE_CHECKPOINT))
            continue;
        has_model = true;
        check_expected_step(recorder, result);
    }
    if (!has_model)
        record_finding(recorder, NULL, (Site){0}, RULE_EXPECTATION_UNMET,
                       "an option asks about a scale or a step, but no checked entry has a checkpoint");
}
