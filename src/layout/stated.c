#include "layout/stated.h"

#include "names/step.h"

typedef struct {
    Arena *arena;
    const BoundEntry *bound;
    const StatedQuery *query;
    StatedValues values;
} Gathering;

static bool is_believed(const Gathering *gathering, const File *file)
{
    const StatedQuery *query = gathering->query;
    return file && file->presence == PRESENCE_READ && !file->damage &&
           (!query->believes || query->believes(query->context, file));
}

static void add_values(Gathering *gathering, StatedValue value, const Statements *statements)
{
    EACH (const Statement, statement, statements) {
        value.statement = *statement;
        PUSH(gathering->arena, &gathering->values, value);
    }
}

static bool is_of_own_model(const Gathering *gathering, const File *file)
{
    const Model *own = gathering->bound->model;
    return gathering->query->files_are_one_model || (own && file->model && models_are_copies(own, file->model));
}

static void read_checkpoint(Gathering *gathering, const File *file)
{
    if (!is_believed(gathering, file) || !file->inventory)
        return;
    Statements statements = {0};
    const StatedQuery *query = gathering->query;
    if (query->topic == TOPIC_STEP && file->model && file->model->step_key)
        find_statements_at(gathering->arena, file->inventory->metadata, file->model->step_key, &statements);
    if (!statements.count)
        inventory_statements(gathering->arena, file->inventory, query->topic, query->scales, &statements);
    add_values(gathering, (StatedValue){.file = file, .is_of_other_model = !is_of_own_model(gathering, file)},
               &statements);
}

static void read_document(Gathering *gathering, const File *file, const char *key)
{
    if (!is_believed(gathering, file) || !file->config)
        return;
    Statements statements = {0};
    if (key)
        find_statements_at(gathering->arena, file->config, key, &statements);
    else
        find_statements(gathering->arena, file->config, gathering->query->topic, gathering->query->scales, &statements);
    bool may_be_of_later_step = !entry_step(gathering->bound->entry).known && names_earlier_best(file->config);
    EACH (Statement, statement, &statements)
        statement->only_confirms |= may_be_of_later_step;
    add_values(gathering, (StatedValue){.file = file, .is_config = true}, &statements);
}

/* Where the model is silent, as an export is, the first other checkpoint is taken for the one that it came from. */
static void adopt_source_model(StatedValues *values)
{
    const File *source = NULL;
    EACH (const StatedValue, value, values)
        if (!source && !value->statement.only_confirms && !name_has(value->file->name, NAME_SIDE_MODEL))
            source = value->file;
    EACH (StatedValue, value, values)
        if (value->file == source)
            value->is_of_other_model = false;
}

static bool is_common(const Binding *binding)
{
    return binding->claim && binding->claim->is_common;
}

static bool is_listed_elsewhere(const BoundEntry *bound, const File *file)
{
    return file && file->lister != bound->entry;
}

StatedValues stated_values(Arena *arena, const BoundEntry *bound, const StatedQuery *query)
{
    Gathering gathering = {.arena = arena, .bound = bound, .query = query};
    const Model *model = bound->model && bound->model->lead == bound->checkpoint->file ? bound->model : NULL;
    bool lists_one_file = bound->entry->files.count == 1;
    bool lists_state = false;
    EACH (const Binding, binding, &bound->files)
        if (role_holds_weights(binding->role) && !is_common(binding))
            read_checkpoint(&gathering, binding->file);
    /* An entry that is one file speaks for the rest of its model. The shards of an index are bound to it already. */
    for (size_t i = 1; model && lists_one_file && i < model->parts.count; i++)
        if (model->parts.items[i].role == ROLE_CHECKPOINT && is_listed_elsewhere(bound, model->parts.items[i].file))
            read_checkpoint(&gathering, model->parts.items[i].file);
    EACH (const Binding, binding, &bound->files) {
        bool is_state = name_has(binding->name, NAME_TRAINER_STATE) && !is_common(binding);
        lists_state |= is_state;
        if (binding->role == ROLE_CONFIG || is_state)
            read_document(&gathering, binding->file, binding->role == ROLE_CONFIG ? query->config_key : NULL);
    }
    if (model && !lists_state)
        read_document(&gathering, model->state, NULL);
    if (!deciding_value(&gathering.values))
        adopt_source_model(&gathering.values);
    return gathering.values;
}

const StatedValue *deciding_value(const StatedValues *values)
{
    EACH (const StatedValue, value, values)
        if (stated_value_decides(value))
            return value;
    return NULL;
}
