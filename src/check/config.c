/* Each config parses, and agrees with the config inside the checkpoint. claims.c holds it to the manifest. */
#include "base/path.h"
#include "check/stated.h"

enum { MOST_NAMED = 6 };

static bool check_parses(Checker *checker, const Binding *binding)
{
    const File *file = binding->file;
    Site site = site_of(CHECK_CONFIG, binding);
    bool is_lone_scalar = !doc_is_absent(file->config) && *file->config->text;
    bool is_other_language = *path_extension(binding->path) && !name_has(binding->name, NAME_CONFIG_ENDING) &&
                             file->content == CONTENT_OTHER;
    if (file->config && !is_lone_scalar) {
        if (file->wrapping)
            locate_in_file(checker,
                           flag(checker, site, RULE_MANIFEST_WRAPPED, "%s was read after removing %s", binding->path,
                                file->wrapping),
                           binding->path, 1);
        return true;
    }
    Finding *finding;
    if (file->inventory) {
        check_skipped(checker, CHECK_CONFIG, "it is a checkpoint or a pickle, and was checked as one");
        return false;
    }
    if (is_other_language) {
        check_skipped(checker, CHECK_CONFIG, "neither YAML nor JSON");
        finding = flag(checker, site, RULE_CONFIG_UNCONFIRMED, "%s is neither YAML nor JSON, so it was only hashed",
                       binding->path);
        finding->hint = "ship the config as YAML or JSON to have it compared";
    } else if (file->damage && file->damage->kind == FAULT_LIMIT) {
        finding = flag(checker, site, RULE_LIMIT_EXCEEDED, "%s was not read: %s", binding->path, file->damage->text);
    } else {
        finding = flag(checker, site, RULE_CONFIG_INVALID, "%s cannot be read: %s", binding->path,
                       file->damage ? file->damage->text : "it holds one lone value, not keys and values");
    }
    if (file->damage && file->damage->line && !is_other_language)
        locate_in_file(checker, finding, binding->path, file->damage->line);
    return false;
}

/* The model, or failing that its twin in a format that keeps a config. */
static const Binding *find_embedded(const Checker *checker)
{
    EACH (const Binding, binding, &checker->bound->files) {
        const Inventory *inventory = sound_inventory(checker, binding);
        const Model *model = inventory ? binding->file->model : NULL;
        if (model && inventory->config && checker->bound->model && models_are_copies(model, checker->bound->model))
            return binding;
    }
    return NULL;
}

/* Returns how many values the two configs have in common. */
static size_t compare_with_embedded(Checker *checker, const Binding *config)
{
    const Binding *model = find_embedded(checker);
    if (!model)
        return 0;
    Comparison comparison = {0};
    compare_configs(checker->arena, config->file->config, model->file->inventory->config, &comparison);
    if (comparison.differences.count)
        flag(checker, site_of(CHECK_CONFIG, config), RULE_CHECKPOINT_CONFIG_MISMATCH,
             "%s differs from the config inside %s: %s", config->path, model->path,
             text_list(checker->arena, &comparison.differences, MOST_NAMED));
    else if (comparison.compared)
        check_passed(checker, CHECK_CONFIG,
                     text_format(checker->arena, "%s value%s as in the checkpoint",
                                 grouped(checker, comparison.compared), plural(comparison.compared)));
    return comparison.compared;
}

/* Whether a config states something that a claim or a checkpoint states too. */
static bool is_compared_with_claims(Checker *checker)
{
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++) {
        StatedValues values = believed_values(checker, topic);
        const Doc *reference = checker->entry->stated[topic];
        EACH (const StatedValue, stated, &values) {
            const Statement *statement = &stated->statement;
            if (stated->is_config && reference &&
                (!statement->only_confirms || statements_agree(topic, reference, statement->value)))
                return true;
            if (!reference && stated_value_decides(stated))
                reference = statement->value;
        }
    }
    return false;
}

void check_config(Checker *checker)
{
    bool was_held_to_tensors = checker->result->checks[CHECK_CONFIG].status != STATUS_NOT_APPLICABLE;
    const Binding *config = NULL;
    size_t compared = 0;
    EACH (const Binding, binding, &checker->bound->files) {
        bool is_state = binding->role == ROLE_COMPANION && name_has(binding->name, NAME_TRAINER_STATE) &&
                        checker->bound->files.count > 1;
        if ((binding->role != ROLE_CONFIG && !is_state) ||
            !require_trust(checker, CHECK_CONFIG, binding, TRUST_INTACT) || !check_parses(checker, binding) || is_state)
            continue;
        config = binding;
        compared += compare_with_embedded(checker, binding);
    }
    if (!config || compared || was_held_to_tensors || checker->manifest->traits.config_is_of_run ||
        is_compared_with_claims(checker))
        return;
    check_skipped(checker, CHECK_CONFIG, "not stated");
    const Binding *model = checker->bound->checkpoint;
    if (!model || *trust_of(checker, model) >= TRUST_INTACT)
        flag(checker, site_of(CHECK_CONFIG, config), RULE_CONFIG_UNCONFIRMED,
             "%s states nothing that could be compared with the manifest or the checkpoint", config->path);
}
