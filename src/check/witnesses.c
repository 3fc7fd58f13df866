/* What an entry's sound files state about scale, step and epoch. */
#include "check/check.h"
#include "names/stem.h"
#include "names/step.h"

const char *given_key(const Options *options, Topic topic)
{
    return topic == TOPIC_SCALE ? options->scale_key : topic == TOPIC_STEP ? options->step_key : NULL;
}

const Doc *sound_config(const Checker *checker, const Binding *binding)
{
    bool states = binding->role == ROLE_CONFIG || (binding->path && name_has(binding->name, NAME_TRAINER_STATE));
    return states && *trust_of(checker, binding) >= TRUST_INTACT ? binding->file->config : NULL;
}

bool is_part_of_model(const Checker *checker, const Binding *binding)
{
    const Binding *model = first_with_role(checker->bound, ROLE_CHECKPOINT);
    return model && (binding == model ||
                     (binding->role == ROLE_SHARD && (!binding->named_by || binding->named_by == model->file)));
}

bool is_same_model(const Checker *checker, const Binding *binding)
{
    const Binding *model = first_with_role(checker->bound, ROLE_CHECKPOINT);
    const char *path = binding->named_by ? binding->named_by->path : binding->path;
    return is_part_of_model(checker, binding) || (model && model->path && path && role_holds_weights(binding->role) &&
                                                  names_same_model(checker->arena, model->path, path));
}

/* Where the model is silent, as an export is, the first other checkpoint is taken for the one that it came from. */
static void promote_bystander(Witnesses *witnesses)
{
    const Binding *promoted = NULL;
    EACH (const Witness, witness, witnesses) {
        if (witness->statement.only_confirms)
            continue;
        if (!witness->is_bystander)
            return;
        if (!promoted && !name_has(witness->binding->name, NAME_SIDE_MODEL))
            promoted = witness->binding;
    }
    EACH (Witness, witness, witnesses)
        witness->is_bystander &= witness->binding != promoted;
}

static void add_witnesses(Checker *checker, Witnesses *witnesses, Witness witness, const Statements *statements)
{
    EACH (const Statement, statement, statements) {
        witness.statement = *statement;
        PUSH(checker->arena, witnesses, witness);
    }
}

Witnesses gather_witnesses(Checker *checker, Topic topic)
{
    Witnesses witnesses = {0};
    const Map *scales = &checker->manifest->scales;
    EACH (const Binding, binding, &checker->bound->files) {
        const Inventory *inventory = sound_inventory(checker, binding);
        Statements statements = {0};
        if (inventory && role_holds_weights(binding->role))
            inventory_statements(checker->arena, inventory, topic, scales, &statements);
        /* Every file of an ML-Agents step was saved at that step. */
        bool is_bystander = statements.count && !checker->entry->training && !is_same_model(checker, binding);
        add_witnesses(checker, &witnesses, (Witness){.binding = binding, .is_bystander = is_bystander}, &statements);
    }
    EACH (const Binding, binding, &checker->bound->files) {
        const Doc *config = sound_config(checker, binding);
        const char *key = binding->role == ROLE_CONFIG ? given_key(checker->options, topic) : NULL;
        Statements statements = {0};
        if (config && key)
            find_statements_at(checker->arena, config, key, &statements);
        else if (config)
            find_statements(checker->arena, config, topic, scales, &statements);
        EACH (Statement, statement, &statements)
            statement->only_confirms |= !entry_step(checker->entry).known && names_earlier_best(config);
        add_witnesses(checker, &witnesses, (Witness){.binding = binding, .is_config = true}, &statements);
    }
    promote_bystander(&witnesses);
    return witnesses;
}
