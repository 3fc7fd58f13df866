#include "model/model.h"

const Model *model_outermost(const Model *model)
{
    while (model->whole && model->whole->lead == model->lead)
        model = model->whole;
    return model;
}

const File *model_document(const Model *model, const char *name)
{
    const FolderItem *item = folder_item(model->beside, name);
    return item ? item->file : NULL;
}

bool model_has_weights_in(const Model *model, const File *file)
{
    EACH (const Part, part, &model->parts)
        if (part->file == file && (role_holds_weights(part->role) || part->role == ROLE_DATA))
            return true;
    return false;
}

bool models_are_copies(const Model *a, const Model *b)
{
    return (a->original ? a->original : a) == (b->original ? b->original : b);
}

void add_to_identity(Digest *identity, const Digest *file)
{
    identity->known = true;
    for (size_t i = 0; i < DIGEST_BYTES; i++)
        identity->bytes[i] = (uint8_t)(identity->bytes[i] + file->bytes[i]);
}

Map model_index_tensors(Arena *arena, const Model *model)
{
    Map by_name = {0};
    map_reserve(arena, &by_name, model->tensors.count);
    for (size_t i = 0; i < model->tensors.count; i++)
        map_put(arena, &by_name, model->tensors.items[i]->name, model->tensors.items[i]);
    return by_name;
}
