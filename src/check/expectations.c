/* What --expect, --expect-step, --scale-key and --step-key ask for. */
#include "check/check.h"

static void check_expected_entries(Checker *checker)
{
    const Strings *expected = &checker->options->expect;
    for (size_t i = 0; i < expected->count; i++)
        if (!map_get(&checker->manifest->by_name, expected->items[i]))
            flag(checker, (Site){0}, RULE_EXPECTATION_UNMET, "--expect names %s, which the manifest does not list",
                 expected->items[i]);
}

static void check_expected_step(Checker *checker)
{
    const EntryResult *result = checker->result;
    Count expected = checker->options->expect_step;
    /* An entry that has already failed may have no step for that reason alone. */
    if (!expected.known || count_is(result->step, expected.value) ||
        (!result->step.known && result->verdict == VERDICT_FAIL))
        return;
    const Doc *declared = checker->entry->stated[TOPIC_STEP];
    Site site = {.check = CHECK_MANIFEST, .line = declared ? declared->line : checker->entry->line};
    Finding *finding = flag(checker, site, RULE_EXPECTATION_UNMET, "%s is not at the step that --expect-step asks for",
                            checker->entry->name);
    finding->expected = grouped(checker, expected.value);
    finding->found = result->step.known ? grouped(checker, result->step.value) : "no step is declared or stated";
}

static void check_given_key(Checker *checker, Topic topic)
{
    const char *key = given_key(checker->options, topic);
    const Binding *binding = first_with_role(checker->bound, ROLE_CONFIG);
    if (!key || checker->options->mode == MODE_MANIFEST_ONLY || (binding && !sound_config(checker, binding)))
        return;
    if (!binding) {
        flag(checker, (Site){.check = CHECK_CONFIG, .line = checker->entry->line}, RULE_EXPECTATION_UNMET,
             "%s has no config in which to look for %s (--%s-key)", checker->entry->name, key, topic_name(topic));
        return;
    }
    Statements found = {0};
    find_statements_at(checker->arena, binding->file->config, key, &found);
    if (!found.count)
        flag(checker, site_of(CHECK_CONFIG, binding), RULE_EXPECTATION_UNMET, "%s has no value at %s (--%s-key)",
             binding->path, key, topic_name(topic));
}

void check_expectations(Checker *checker)
{
    const Options *options = checker->options;
    check_expected_entries(checker);
    bool has_model = false;
    EACH (EntryResult, result, &checker->report->results) {
        if (result->bound->skip || !first_with_role(result->bound, ROLE_CHECKPOINT))
            continue;
        has_model = true;
        focus_on(checker, result);
        check_expected_step(checker);
        check_given_key(checker, TOPIC_SCALE);
        check_given_key(checker, TOPIC_STEP);
    }
    if (!has_model && (options->expect_step.known || options->scale_key || options->step_key))
        flag(checker, (Site){0}, RULE_EXPECTATION_UNMET,
             "an option asks about a scale or a step, but no checked entry has a checkpoint");
}
