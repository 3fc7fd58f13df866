/* Keras 3's sharded weights: model.weights.json maps each layer to one HDF5 file, or to a list of them. */
#include "base/path.h"
#include "layout/assembler.h"

#define MAP "model.weights.json"

static bool bid(const Folder *folder)
{
    return doc_is(doc_get(folder_document(folder, MAP), "weight_map"), DOC_MAP);
}

static void add_name(Arena *arena, Strings *names, Map *seen, const Doc *name)
{
    if (doc_is(name, DOC_TEXT) && *name->text && !strchr(name->text, '/') && map_add(arena, seen, name->text))
        PUSH(arena, names, name->text);
}

static Strings shard_names(Arena *arena, const Doc *weight_map)
{
    Strings names = {0};
    Map seen = {0};
    EACH_ITEM (layer, weight_map) {
        add_name(arena, &names, &seen, layer->value);
        EACH_ITEM (shard, layer->value)
            add_name(arena, &names, &seen, shard->value);
    }
    strings_sort(&names);
    return names;
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    Arena *arena = assembler->arena;
    Strings names = shard_names(arena, doc_get(folder_document(folder, MAP), "weight_map"));
    File *lead = NULL;
    for (size_t i = 0; i < names.count && !lead; i++)
        lead = untaken_file(folder_item(folder, names.items[i]));
    Model *model = lead ? model_start(assembler, lead, ROLE_CHECKPOINT) : NULL;
    if (!model)
        return;
    model_add_part(assembler, model, path_join(arena, folder->path, MAP), ROLE_COMPANION);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, folder->path, names.items[i]);
        if (!model_add_part(assembler, model, path, ROLE_CHECKPOINT))
            model_add_flaw(assembler, model, RULE_PART_MISSING, path, "%s is missing, and " MAP " names it", path);
    }
    model_finish(assembler, model);
}

const Layout layout_keras_shards = {.name = "Keras shards", .bid = bid, .assemble = assemble};
