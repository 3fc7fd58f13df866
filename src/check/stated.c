#include "check/stated.h"

static const RuleId mismatch_rules[2][TOPIC_COUNT] = {
    {RULE_CHECKPOINT_SCALE_MISMATCH, RULE_CHECKPOINT_STEP_MISMATCH, RULE_CHECKPOINT_EPOCH_MISMATCH},
    {RULE_CONFIG_SCALE_MISMATCH, RULE_CONFIG_STEP_MISMATCH, RULE_CONFIG_EPOCH_MISMATCH},
};

const char *given_key(const Options *options, Topic topic)
{
    return topic == TOPIC_SCALE ? options->scale_key : topic == TOPIC_STEP ? options->step_key : NULL;
}

static bool is_intact(const void *checker, const File *file)
{
    return trust_in_file(checker, file) >= TRUST_INTACT;
}

StatedValues believed_values(Checker *checker, Topic topic)
{
    StatedQuery query = {
        .topic = topic,
        .scales = &checker->manifest->scales,
        .config_key = given_key(checker->options, topic),
        .files_are_one_model = checker->manifest->traits.files_are_one_model,
        .believes = is_intact,
        .context = checker,
    };
    return stated_values(checker->arena, checker->bound, &query);
}

const char *show_stated(Checker *checker, Topic topic, const Doc *value)
{
    Count count = topic == TOPIC_SCALE ? (Count){0} : doc_count(value);
    return count.known ? grouped(checker, count.value) : text_format(checker->arena, "%.80s", value->text);
}

static const char *claim_key(Checker *checker, const char *what, const char *value)
{
    return text_format(checker->arena, "%s %s", what, text_fold(checker->arena, value));
}

/* A value that two entries declare points at neither. */
static void index_claim(Checker *checker, const Entry *entry, const char *what, const char *value)
{
    static const Entry several;
    const char *key = claim_key(checker, what, value);
    map_put(checker->arena, &checker->entries_by_claim, key,
            map_get(&checker->entries_by_claim, key) ? &several : entry);
}

void name_fitting_entry(Checker *checker, Finding *finding, const char *what, const char *value)
{
    bool is_new = map_add(checker->arena, &checker->entries_by_claim, "built");
    for (size_t i = 0; is_new && i < checker->manifest->entries.count; i++) {
        const Entry *entry = checker->manifest->entries.items[i];
        for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
            if (entry->stated[topic])
                index_claim(checker, entry, topic_name(topic), show_stated(checker, topic, entry->stated[topic]));
        if (entry->elements.known)
            index_claim(checker, entry, "elements", grouped(checker, entry->elements.value));
    }
    const Entry *fitting = map_get(&checker->entries_by_claim, claim_key(checker, what, value));
    if (fitting && fitting->name && fitting != checker->entry)
        finding->message = text_format(checker->arena, "%s; that fits the entry %s", finding->message, fitting->name);
}

void flag_mismatch(Checker *checker, Topic topic, const StatedValue *stated, const Doc *reference, const char *source)
{
    const char *expected = show_stated(checker, topic, reference);
    const char *found = show_stated(checker, topic, stated->statement.value);
    Site site = site_of_file(checker, stated->is_config ? CHECK_CONFIG : CHECK_CONTENTS, stated->file);
    site.shift = stated->is_of_other_model ? SEVERITY_ONLY_A_NOTE : SEVERITY_AS_RULED;
    site.line = reference == checker->entry->stated[topic] ? reference->line : site.line;
    Finding *finding = flag(checker, site, mismatch_rules[stated->is_config][topic], "%s states %s %s, but %s says %s",
                            stated->file->path, topic_name(topic), found, source, expected);
    finding->expected = expected;
    finding->found = stated->is_config ? text_format(checker->arena, "%s (%s, line %u)", found, stated->statement.key,
                                                     stated->statement.value->line)
                                       : text_format(checker->arena, "%s (%s)", found, stated->statement.key);
    if (stated->is_of_other_model)
        finding->hint = "this is normal if it is another model than the entry's own, or an earlier best";
    else if (topic != TOPIC_EPOCH)
        name_fitting_entry(checker, finding, topic_name(topic), found);
}
