/* One model in several formats or precisions: `model.safetensors`, `pytorch_model.bin`, `model.fp16.safetensors`. */
#include "layout/assembler.h"
#include "names/stem.h"

static bool bid(const Folder *folder)
{
    size_t models = 0;
    EACH (const FolderItem, item, folder)
        models += model_led_by(item) != NULL;
    return models > 1;
}

/* Full precision first, then the format that can say most. */
static bool says_more(Arena *arena, const Model *a, const Model *b)
{
    bool a_is_variant = names_variant(arena, a->lead->path);
    if (a_is_variant != names_variant(arena, b->lead->path))
        return !a_is_variant;
    return file_rank(a->lead) > file_rank(b->lead);
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    Arena *arena = assembler->arena;
    Map originals = {0};
    EACH (const FolderItem, item, folder) {
        Model *model = model_led_by(item);
        const char *stem = model ? plain_stem(arena, item->name) : NULL;
        const Model *original = stem ? map_get(&originals, stem) : NULL;
        if (model && (!original || says_more(arena, model, original)))
            map_put(arena, &originals, stem, model);
    }
    EACH (const FolderItem, item, folder) {
        Model *model = model_led_by(item);
        Model *original = model ? map_get(&originals, plain_stem(arena, item->name)) : NULL;
        if (original && original != model && PUSH(arena, &original->copies, model))
            model->original = original;
    }
}

const Layout layout_copies = {.name = "copies", .bid = bid, .assemble = assemble};
