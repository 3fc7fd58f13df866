/* Each config has a value where --scale-key and --step-key say. */
#include "check/stated.h"

static void check_given_key(Checker *checker, Topic topic)
{
    const char *key = given_key(checker->options, topic);
    const Binding *binding = checker->bound->config;
    if (!key || (binding && !sound_document(checker, binding->file)))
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

void check_given_keys(Checker *checker)
{
    if (!checker->bound->checkpoint)
        return;
    check_given_key(checker, TOPIC_SCALE);
    check_given_key(checker, TOPIC_STEP);
}
