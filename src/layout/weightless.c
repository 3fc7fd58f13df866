/* A scale or a step that has lost its weights: its folder has a config as its neighbours have, and nothing to load. */
#include "base/path.h"
#include "layout/assembler.h"
#include "names/scale.h"
#include "names/step.h"

static bool is_named_for_a_model(const char *name)
{
    return scale_rank(name).known || step_in_name(name).known;
}

static const FolderItem *config_in(const Folder *folder)
{
    EACH (const FolderItem, item, folder)
        if (item->file && item->file->presence == PRESENCE_READ && name_has(item->file->name, NAME_USUAL_CONFIG))
            return item;
    return NULL;
}

/* Weights may lie in a folder further down, so only one that has none is known to be bare. */
static bool is_bare(const Folder *folder)
{
    EACH (const FolderItem, item, folder)
        if (item->is_folder || (item->file && (item->file->model || item->file->inventory)))
            return false;
    return !folder_has_weights(folder);
}

static bool bid(const Folder *folder)
{
    size_t named = 0;
    EACH (const FolderItem, item, folder)
        named += item->is_folder && is_named_for_a_model(item->name);
    return named > 0;
}

static const Folder *read_subfolder(const Assembler *assembler, const Folder *folder, const FolderItem *item)
{
    const char *path = item->is_folder ? path_join(assembler->arena, folder->path, item->name) : NULL;
    return path ? map_get(&assembler->plan->folders_by_path, path) : NULL;
}

static void add_weightless(Assembler *assembler, File *config, const Folder *neighbour)
{
    const char *path = config->folder->path;
    Model *model = model_start(assembler, config, ROLE_CONFIG);
    Flaw *flaw = model ? model_add_flaw(assembler, model, RULE_PART_MISSING, path,
                                        "%s has a %s and no weights, though %s has both", path,
                                        path_basename(config->path), neighbour->path)
                       : NULL;
    if (!flaw)
        return;
    flaw->is_only_implied = true;
    flaw->hint = "restore the weights, or delete the folder if it is no part of the release";
}

/* A folder of configs alone, such as `configs/base`, has no such neighbour. */
static void assemble(Assembler *assembler, const Folder *folder)
{
    const Folder *neighbour = NULL;
    VEC(const Folder *) bare = {0};
    EACH (const FolderItem, item, folder) {
        const Folder *inner = read_subfolder(assembler, folder, item);
        if (!inner || !config_in(inner))
            continue;
        if (!neighbour && folder_has_weights(inner))
            neighbour = inner;
        else if (is_named_for_a_model(item->name) && is_bare(inner))
            PUSH(assembler->arena, &bare, inner);
    }
    for (size_t i = 0; neighbour && i < bare.count; i++) {
        const FolderItem *config = config_in(bare.items[i]);
        /* An entry that declares the config says itself where its weights are. */
        bool is_declared = config->file->listing && config->file->listing->role == ROLE_CONFIG;
        if (folder_item(neighbour, config->name) && !bare.items[i]->has_listed_model && !is_declared)
            add_weightless(assembler, config->file, neighbour);
    }
}

const Layout layout_weightless = {.name = "weightless", .bid = bid, .assemble = assemble};
