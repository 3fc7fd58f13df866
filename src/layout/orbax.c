/* An Orbax checkpoint: a step's folder, with a folder for each item; or a single tree of arrays, saved by itself. */
#include "base/path.h"
#include "layout/whole_folder.h"

#define STEP_MARKER "_CHECKPOINT_METADATA"
#define DATABASE "manifest.ocdbt"
#define FIRST_PROCESS "ocdbt.process_0"

static bool bid(const Folder *folder)
{
    bool is_tree = folder_item(folder, "_METADATA") || folder_item(folder, FIRST_PROCESS);
    return (is_tree || folder_item(folder, STEP_MARKER)) && !folder_item(folder->parent, STEP_MARKER);
}

/* Each process writes a database of its own, and a restore reads only the one that they are merged into. */
static void require_database(Assembler *assembler, Model *model, const Folder *tree)
{
    if (!tree || !folder_item(tree, FIRST_PROCESS) || folder_item(tree, DATABASE))
        return;
    const char *path = path_join(assembler->arena, tree->path, DATABASE);
    if (!model_add_part(assembler, model, path, ROLE_DATA))
        model_add_flaw(assembler, model, RULE_PART_MISSING, path, "%s is missing, and without it Orbax finds no arrays",
                       path);
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    Model *model = gather_whole_folder(assembler, folder);
    if (!model)
        return;
    require_database(assembler, model, folder);
    EACH (const FolderItem, item, folder)
        if (item->is_folder)
            require_database(assembler, model,
                             plan_folder(assembler->plan, path_join(assembler->arena, folder->path, item->name)));
    model_finish(assembler, model);
}

const Layout layout_orbax = {.name = "Orbax", .bid = bid, .assemble = assemble};
