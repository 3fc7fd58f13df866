/* Scale, step, epoch, element count and promised keys, against what the configs and the checkpoint state. */
#include "check/stated.h"

typedef struct {
    Checker *checker;
    Strings unconfirmed;
    uint32_t unconfirmed_line;
} Claims;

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
static const StatedValue *check_topic(Claims *claims, Topic topic)
{
    Checker *checker = claims->checker;
    const Doc *declared = checker->entry->stated[topic];
    const Doc *reference = declared;
    const char *source = checker->is_draft ? (topic == TOPIC_SCALE ? "its name" : "the checkpoint") : "the manifest";
    const File *flagged = NULL;
    const File *noted = NULL;
    const StatedValue *confirming = NULL;
    StatedValues values = believed_values(checker, topic);
    EACH (const StatedValue, stated, &values) {
        const Statement *statement = &stated->statement;
        bool agrees = reference && statements_agree(topic, reference, statement->value);
        bool is_source = !declared && confirming && confirming->file == stated->file;
        if (stated->is_of_other_model) {
            if (reference && !agrees && !statement->only_confirms && noted != stated->file) {
                noted = stated->file;
                flag_mismatch(checker, topic, stated, reference, source);
            }
        } else if (!reference && stated_value_decides(stated)) {
            reference = statement->value;
            source = stated->file->path;
            confirming = stated;
            show_found(checker->result, topic, reference);
        } else if (agrees) {
            confirming = confirming ? confirming : stated;
            check_passed(checker, stated->is_config ? CHECK_CONFIG : CHECK_CONTENTS,
                         text_format(checker->arena, "%s confirmed", topic_name(topic)));
        } else if (!statement->only_confirms && (!is_source || stated->is_config) && flagged != stated->file) {
            flagged = stated->file;
            flag_mismatch(checker, topic, stated, reference, source);
        }
    }
    /* A scale that nothing states is only a name, and a step that a trainer recorded needs no confirming. */
    if (declared && !confirming && !flagged && topic != TOPIC_SCALE &&
        !checker->manifest->traits.steps_need_no_confirming)
        leave_unconfirmed(
            claims, declared->line,
            text_format(checker->arena, "%s %s", topic_name(topic), show_stated(checker, topic, declared)));
    return flagged ? NULL : confirming;
}

/* One way of counting the entry's model; unknown unless every part that it takes in could be counted. */
typedef struct {
    Count elements, tied;
} Counted;

static Counted count_model(const Checker *checker, const Model *model)
{
    return model_is_sound(checker, model) ? (Counted){model->elements, model->tied_elements} : (Counted){0};
}

/* The checkpoint alone, where it is one of several files that each hold some of the weights. */
static Counted count_file(const Checker *checker)
{
    const Inventory *inventory = sound_inventory(checker, checker->bound->checkpoint);
    if (!inventory_is_countable(inventory) || format_has(inventory->format, FORMAT_NAMES_SHARDS))
        return (Counted){0};
    Count elements = count_of(inventory->elements);
    return (Counted){elements, inventory->tied_elements.known ? inventory->tied_elements : elements};
}

static bool counts_as(Counted counted, Count declared)
{
    return declared.known && (count_is(counted.elements, declared.value) || count_is(counted.tied, declared.value));
}

/* An entry that is one file of a larger model counts for that file. A manifest may declare any of the three counts. */
static Counted count_elements(const Checker *checker)
{
    const BoundEntry *bound = checker->bound;
    if (!bound->model)
        return (Counted){0};
    Counted whole = count_model(checker, model_outermost(bound->model));
    Counted own = bound->model->whole ? count_model(checker, bound->model) : whole;
    Counted file = count_file(checker);
    Count declared = checker->entry->elements;
    if (counts_as(whole, declared))
        return whole;
    if (counts_as(own, declared))
        return own;
    bool is_lone_file = !declared.known && bound->files.count == 1;
    return counts_as(file, declared) || (is_lone_file && file.elements.known) ? file : whole;
}

static void check_elements(Claims *claims, const Binding *model)
{
    Checker *checker = claims->checker;
    Count declared = checker->entry->elements;
    Counted ways = count_elements(checker);
    Count counted = ways.elements;
    uint64_t tied = ways.tied.value;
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
static bool has_unreadable_source(const Checker *checker)
{
    EACH (const Binding, binding, &checker->bound->files) {
        bool might_state = role_holds_weights(binding->role) || binding->role == ROLE_CONFIG ||
                           (binding->path && name_has(binding->name, NAME_TRAINER_STATE));
        if (might_state && (*trust_of(checker, binding) < TRUST_INTACT || binding->file->damage ||
                            (binding->file->content != CONTENT_OTHER && !binding->file->config)))
            return true;
    }
    const Model *model = checker->bound->model;
    return model && model->parts.count > 1 && !model_is_sound(checker, model);
}

void check_claims(Checker *checker)
{
    const Binding *model = checker->bound->checkpoint;
    if (!model)
        return;
    Claims claims = {.checker = checker};
    const StatedValue *stated_scale = check_topic(&claims, TOPIC_SCALE);
    const StatedValue *stated_step = check_topic(&claims, TOPIC_STEP);
    check_topic(&claims, TOPIC_EPOCH);
    if (stated_scale)
        check_named_scale(checker, stated_scale);
    if (stated_step)
        check_named_step(checker, stated_step);
    check_elements(&claims, model);
    check_schema(&claims, model);
    if (!claims.unconfirmed.count)
        return;
    if (has_unreadable_source(checker))
        check_skipped(checker, CHECK_CONTENTS, "a file that might confirm the claims could not be read");
    else
        flag(checker, (Site){CHECK_CONTENTS, model->path, claims.unconfirmed_line, SEVERITY_AS_RULED},
             RULE_CLAIM_UNCONFIRMED, "nothing in the files of %s confirms %s", checker->entry->name,
             text_list(checker->arena, &claims.unconfirmed, 4));
}
