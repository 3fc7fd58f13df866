/* Loaders disagree on whether a single file or an index of shards comes first, so neither stands for the folder. */
#include "diff/diff.h"
#include "names/stem.h"

static const Format *format_of_weights(const Model *model)
{
    EACH (const Part, part, &model->parts)
        if (part->file && part->file->inventory && part->file->inventory->tensors.count)
            return part->file->inventory->format;
    return NULL;
}

const Model *diff_find_rival(Arena *arena, const Model *model)
{
    const Format *own = format_of_weights(model);
    for (size_t i = 0; i < model->copies.count; i++) {
        const Model *copy = model->copies.items[i];
        const Format *theirs = format_of_weights(copy);
        bool is_as_likely = own && theirs && (theirs == own || theirs->rank > own->rank);
        if (is_as_likely && !names_variant(arena, copy->lead->path))
            return copy;
    }
    for (size_t i = 0; i < model->components.count; i++) {
        const Model *rival = diff_find_rival(arena, model->components.items[i]);
        if (rival)
            return rival;
    }
    return NULL;
}
