/* What tells the weights of one entry from those of another, for the checks across entries. */
#include "check/check.h"
#include "names/stem.h"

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
        if (!binding->claim->sha256.known || (binding->file && *trust_of(checker, binding) == TRUST_NONE))
            return (Digest){0};
        add_to_identity(&sum, &binding->claim->sha256);
    }
    return sum;
}

void record_identity(Checker *checker)
{
    const BoundEntry *bound = checker->bound;
    if (bound->skip || !bound->checkpoint)
        return;
    const Model *model = bound->model ? model_outermost(bound->model) : NULL;
    if (!bound->checkpoint->file)
        checker->result->weights_files = identity_as_claimed(checker);
    else if (model && model->lead == bound->checkpoint->file && !model->whole && can_be_compared(checker, model))
        checker->result->weights_files = model->identity;
}
