/* What tells the weights of one entry from those of another, for the checks across entries. */
#include "check/check.h"
#include "check/parameters.h"
#include "check/weights_keys.h"
#include "names/stem.h"
#include "names/step.h"

/* Fewer are no series in which one step could stand out. */
enum { SHORTEST_SERIES = 3 };

/* A file that failed its own checks has been reported, and is compared with nothing. */
static bool can_be_compared(const Checker *checker, const Model *model)
{
    EACH (const Part, part, &model->parts) {
        Trust trust = trust_in_file(checker, part->file);
        bool is_impostor = trust == TRUST_INTACT && part->file->content != CONTENT_OTHER;
        if ((role_holds_weights(part->role) || part->role == ROLE_DATA) && (trust == TRUST_NONE || is_impostor))
            return false;
    }
    return true;
}

static bool is_claimed_part(Arena *arena, const Binding *checkpoint, const Binding *binding)
{
    if (binding == checkpoint || binding->role == ROLE_SHARD || binding->role == ROLE_DATA)
        return !format_has(binding->name.format, FORMAT_NAMES_SHARDS);
    const char *path = binding->claim->path;
    return shard_number_in(path) && names_same_model(arena, checkpoint->claim->path, path);
}

/* Where no file is opened, the manifest alone says which files the model has. */
static Digest identity_as_claimed(const Checker *checker)
{
    Digest sum = {0};
    EACH (const Binding, binding, &checker->bound->files) {
        if (!is_claimed_part(checker->arena, checker->bound->checkpoint, binding))
            continue;
        if (!binding->claim->digest.known || (binding->file && *trust_of(checker, binding) == TRUST_NONE))
            return (Digest){0};
        add_to_identity(&sum, &binding->claim->digest);
    }
    return sum;
}

/* A shard that is an entry of its own says nothing about its model, unless the files are there to be put together. */
static bool is_lone_shard(const BoundEntry *bound)
{
    return bound->files.count == 1 && shard_number_in(bound->checkpoint->claim->path);
}

/* NULL for an entry that has only a part of a model, or a copy of one that another entry stands for. */
static const Model *own_model(const BoundEntry *bound)
{
    const Model *model = bound->model;
    if (!bound->checkpoint && bound->models.count)
        model = bound->models.items[0];
    model = model ? model_outermost(model) : NULL;
    if (!model || !model->lead)
        return NULL;
    bool leads = bound->checkpoint ? model->lead == bound->checkpoint->file : model->lead->lister == bound->entry;
    const Entry *has_original = model->original ? model->original->lead->lister : NULL;
    return leads && !model->whole && (!has_original || has_original == bound->entry) ? model : NULL;
}

static bool may_be_in_series(const Checker *checker, const Model *model)
{
    return checker->manifest->entries.count >= SHORTEST_SERIES &&
           (checker->result->step.known || step_in_name(checker->entry->name).known ||
            step_in_name(model->lead->path).known);
}

void record_identity(Checker *checker)
{
    checker->result->parameters = count_parameters(checker);
    const BoundEntry *bound = checker->bound;
    const Model *model = own_model(bound);
    Weights weights = {.format = "", .recorded_key = key_of_digest(&checker->entry->weights_sha256)};
    if (bound->skip)
        return;
    if (bound->checkpoint && !bound->checkpoint->file && !is_lone_shard(bound)) {
        Digest identity = identity_as_claimed(checker);
        weights.path = bound->checkpoint->claim->path;
        weights.files_key = key_of_digest(&identity);
        /* Such a model may be one whose weights alone do not tell it from another, as below. */
        if (name_has(bound->checkpoint->name, NAME_MARKS_MODEL))
            weights.recorded_key = 0;
    } else if (model && can_be_compared(checker, model)) {
        weights.path = model->lead->path;
        weights.format = format_of_weights(model) ? format_of_weights(model)->name : "";
        weights.files_key = key_of_digest(&model->identity);
    } else {
        return;
    }
    Arena *kept = checker->recorder->kept;
    /* Two such checkpoints are the same only if all their variables are, which their files show. */
    if (model && format_has(format_of_weights(model), FORMAT_LEAVES_MODEL_UNMARKED)) {
        weights.recorded_key = 0;
    } else if (model && model_is_sound(checker, model) && model->elements.known) {
        /* A trainer that lists its own checkpoints writes equal weights as equal files. */
        weights.tensors_key = checker->result->run.name ? 0 : key_of_tensors(model);
        Arena *lists = checker->options->tensor_lists ? checker->options->tensor_lists : kept;
        if (may_be_in_series(checker, model))
            list_tensors(lists, checker->recorder->report, model, &weights);
    }
    checker->result->weights = arena_copy(kept, &weights, 1, sizeof weights);
}
