/* Scale, step, epoch, element count and promised keys, against what the configs and the checkpoint state. */
#include "check/check.h"

static const RuleId mismatch_rules[2][TOPIC_COUNT] = {
    {RULE_CHECKPOINT_SCALE_MISMATCH, RULE_CHECKPOINT_STEP_MISMATCH, RULE_CHECKPOINT_EPOCH_MISMATCH},
    {RULE_CONFIG_SCALE_MISMATCH, RULE_CONFIG_STEP_MISMATCH, RULE_CONFIG_EPOCH_MISMATCH},
};

typedef struct {
    Checker *checker;
    Strings unconfirmed;
    uint32_t unconfirmed_line;
} Claims;

static const char *show_value(Checker *checker, Topic topic, const Doc *value)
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

static void name_fitting_entry(Checker *checker, Finding *finding, const char *what, const char *value)
{
    bool is_new = map_add(checker->arena, &checker->entries_by_claim, "built");
    for (size_t i = 0; is_new && i < checker->manifest->entries.count; i++) {
        const Entry *entry = checker->manifest->entries.items[i];
        for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
            if (entry->stated[topic])
                index_claim(checker, entry, topic_name(topic), show_value(checker, topic, entry->stated[topic]));
        if (entry->elements.known)
            index_claim(checker, entry, "elements", grouped(checker, entry->elements.value));
    }
    const Entry *fitting = map_get(&checker->entries_by_claim, claim_key(checker, what, value));
    if (fitting && fitting->name && fitting != checker->entry)
        finding->message = text_format(checker->arena, "%s; that fits the entry %s", finding->message, fitting->name);
}

void flag_mismatch(Checker *checker, Topic topic, const Witness *witness, const Doc *reference, const char *source)
{
    const Binding *binding = witness->binding;
    const char *expected = show_value(checker, topic, reference);
    const char *found = show_value(checker, topic, witness->statement.value);
    Site site = site_of(witness->is_config ? CHECK_CONFIG : CHECK_CONTENTS, binding);
    site.shift = witness->is_bystander ? SEVERITY_ONLY_A_NOTE : SEVERITY_AS_RULED;
    site.line = reference == checker->entry->stated[topic] ? reference->line : site.line;
    Finding *finding = flag(checker, site, mismatch_rules[witness->is_config][topic], "%s states %s %s, but %s says %s",
                            binding->path, topic_name(topic), found, source, expected);
    finding->expected = expected;
    finding->found = witness->is_config ? text_format(checker->arena, "%s (%s, line %u)", found, witness->statement.key,
                                                      witness->statement.value->line)
                                        : text_format(checker->arena, "%s (%s)", found, witness->statement.key);
    if (witness->is_bystander)
        finding->hint = "this is normal if it is another model than the entry's own, or an earlier best";
    else if (topic != TOPIC_EPOCH)
        name_fitting_entry(checker, finding, topic_name(topic), found);
}

static void leave_unconfirmed(Claims *claims, uint32_t line, const char *what)
{
    if (!claims->unconfirmed.count)
        claims->unconfirmed_line = line;
    PUSH(claims->checker->arena, &claims->unconfirmed, what);
}

static void show_found(EntryResult *result, Topic topic, const Doc *value)
{
    if (topic == TOPIC_SCALE)
        result->scale = doc_text(value);
    else if (topic == TOPIC_STEP)
        result->step = doc_count(value);
    else
        result->epoch = doc_real(value);
}

/* Where the manifest declares nothing, the first file to state a value sets it for the rest. */
static const Witness *check_topic(Claims *claims, Topic topic)
{
    Checker *checker = claims->checker;
    const Doc *declared = checker->entry->stated[topic];
    const Doc *reference = declared;
    const char *source = checker->is_draft ? (topic == TOPIC_SCALE ? "its name" : "the checkpoint") : "the manifest";
    const Binding *flagged = NULL;
    const Binding *noted = NULL;
    const Witness *confirming = NULL;
    Witnesses witnesses = gather_witnesses(checker, topic);
    EACH (const Witness, witness, &witnesses) {
        const Statement *statement = &witness->statement;
        bool agrees = reference && statements_agree(topic, reference, statement->value);
        bool is_source = !declared && confirming && confirming->binding == witness->binding;
        if (witness->is_bystander) {
            if (reference && !agrees && !statement->only_confirms && noted != witness->binding) {
                noted = witness->binding;
                flag_mismatch(checker, topic, witness, reference, source);
            }
        } else if (!reference && !statement->only_confirms) {
            reference = statement->value;
            source = witness->binding->path;
            confirming = witness;
            show_found(checker->result, topic, reference);
        } else if (agrees) {
            confirming = confirming ? confirming : witness;
            check_passed(checker, witness->is_config ? CHECK_CONFIG : CHECK_CONTENTS,
                         text_format(checker->arena, "%s confirmed", topic_name(topic)));
        } else if (!statement->only_confirms && (!is_source || witness->is_config) && flagged != witness->binding) {
            flagged = witness->binding;
            flag_mismatch(checker, topic, witness, reference, source);
        }
    }
    /* A scale that nothing states is only a name, and an ML-Agents step has its file's name for a witness. */
    if (declared && !confirming && !flagged && topic != TOPIC_SCALE && !checker->entry->training)
        leave_unconfirmed(
            claims, declared->line,
            text_format(checker->arena, "%s %s", topic_name(topic), show_value(checker, topic, declared)));
    return flagged ? NULL : confirming;
}

/* Sums the model's shards, if it has any. Unknown unless every part of it could be counted. */
static Count count_elements(const Checker *checker, uint64_t *tied)
{
    Count total = {0};
    *tied = 0;
    EACH (const Binding, binding, &checker->bound->files) {
        if (!is_part_of_model(checker, binding))
            continue;
        const Inventory *inventory = sound_inventory(checker, binding);
        if (!inventory_is_countable(inventory))
            return (Count){0};
        total = count_of(saturating_add(total.value, inventory->elements));
        *tied = saturating_add(*tied,
                               inventory->tied_elements.known ? inventory->tied_elements.value : inventory->elements);
    }
    return total;
}

static void check_elements(Claims *claims, const Binding *model)
{
    Checker *checker = claims->checker;
    Count declared = checker->entry->elements;
    uint64_t tied;
    Count counted = count_elements(checker, &tied);
    if (!declared.known) {
        checker->result->elements = counted;
    } else if (!counted.known) {
        leave_unconfirmed(claims, checker->entry->elements_line,
                          text_format(checker->arena, "%s elements", grouped(checker, declared.value)));
    } else if (declared.value == counted.value || declared.value == tied) {
        check_passed(checker, CHECK_CONTENTS,
                     tied == counted.value ? "element count confirmed"
                     : declared.value == min_u64(tied, counted.value)
                         ? "element count confirmed with tied weights counted once (deduplicated)"
                         : "element count confirmed with tied weights counted under each name");
    } else {
        Site site = {CHECK_CONTENTS, model->path, checker->entry->elements_line, SEVERITY_AS_RULED};
        const char *found = grouped(checker, counted.value);
        Finding *finding = flag(checker, site, RULE_ELEMENT_COUNT_MISMATCH,
                                "the weights in %s do not have the declared number of elements", model->path);
        finding->expected = grouped(checker, declared.value);
        finding->found = tied == counted.value
                             ? found
                             : text_format(checker->arena, "%s, or %s with tied weights counted the other way", found,
                                           grouped(checker, tied));
        name_fitting_entry(checker, finding, "elements", found);
    }
}

static void check_schema(Claims *claims, const Binding *model)
{
    Checker *checker = claims->checker;
    const Doc *schema = checker->manifest->schema;
    const Inventory *inventory = sound_inventory(checker, model);
    if (!schema || !inventory)
        return;
    /* Only a pickle has top-level keys. Elsewhere the tensors are the model, and metadata may hold the rest. */
    bool has_keys = format_has(inventory->format, FORMAT_HAS_KEYS) && !inventory->imports_are_partial;
    Map present = {0};
    for (size_t i = 0; i < inventory->keys.count; i++)
        map_add(checker->arena, &present, inventory->keys.items[i]);
    Strings absent = {0};
    EACH_ITEM (item, schema) {
        const char *key = item->key ? item->key : item->value->text;
        if (has_keys ? !map_get(&present, key)
                     : !doc_get(inventory->metadata, key) && !word_in(key, "model state_dict"))
            PUSH(checker->arena, &absent, key);
    }
    const char *keys = text_list(checker->arena, &absent, 8);
    if (!absent.count)
        check_passed(checker, CHECK_CONTENTS, "every promised key is there");
    else if (has_keys)
        flag(checker, (Site){CHECK_CONTENTS, model->path, schema->line, SEVERITY_AS_RULED},
             RULE_CHECKPOINT_SCHEMA_MISMATCH, "%s lacks what checkpoint_schema promises: %s", model->path, keys);
    else
        leave_unconfirmed(claims, schema->line, text_format(checker->arena, "checkpoint_schema (%s)", keys));
}

/* A file with a fault of its own might have confirmed the claim. */
static bool has_silenced_witness(const Checker *checker)
{
    EACH (const Binding, binding, &checker->bound->files) {
        bool might_state = role_holds_weights(binding->role) || binding->role == ROLE_CONFIG ||
                           (binding->path && name_has(binding->name, NAME_TRAINER_STATE));
        if (might_state && (*trust_of(checker, binding) < TRUST_INTACT || binding->file->damage ||
                            (binding->file->content != CONTENT_OTHER && !binding->file->config)))
            return true;
    }
    return false;
}

void check_claims(Checker *checker)
{
    const Binding *model = first_with_role(checker->bound, ROLE_CHECKPOINT);
    if (!model)
        return;
    Claims claims = {.checker = checker};
    const Witness *scale_witness = check_topic(&claims, TOPIC_SCALE);
    const Witness *step_witness = check_topic(&claims, TOPIC_STEP);
    check_topic(&claims, TOPIC_EPOCH);
    if (scale_witness)
        check_named_scale(checker, scale_witness);
    if (step_witness)
        check_named_step(checker, step_witness);
    check_elements(&claims, model);
    check_schema(&claims, model);
    if (!claims.unconfirmed.count)
        return;
    if (has_silenced_witness(checker))
        check_skipped(checker, CHECK_CONTENTS, "a file that might confirm the claims could not be read");
    else
        flag(checker, (Site){CHECK_CONTENTS, model->path, claims.unconfirmed_line, SEVERITY_AS_RULED},
             RULE_CLAIM_UNCONFIRMED, "nothing in the files of %s confirms %s", checker->entry->name,
             text_list(checker->arena, &claims.unconfirmed, 4));
}
