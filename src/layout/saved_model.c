/* A SavedModel: a folder with saved_model.pb, a checkpoint in variables/, and the files in assets/ that it names. */
#include "base/path.h"
#include "layout/tf_checkpoint.h"

#define GRAPH "saved_model.pb"

static bool has_graph(const Folder *folder)
{
    return folder_item(folder, GRAPH) || folder_item(folder, "saved_model.pbtxt") ||
           folder_item(folder, "saved_model.cpb");
}

static bool bid(const Folder *folder)
{
    return has_graph(folder) || (folder_item(folder, "fingerprint.pb") && folder_item(folder, "variables"));
}

static void require_part(Assembler *assembler, Model *model, const char *name, Role role, const char *why)
{
    const char *path = path_join(assembler->arena, model->folder, name);
    if (!model_add_part(assembler, model, path, role))
        model_add_flaw(assembler, model, RULE_PART_MISSING, path, "%s is missing, and %s", path, why);
}

static void add_assets(Assembler *assembler, Model *model, const Doc *assets)
{
    Map seen = {0};
    EACH_ITEM (asset, assets) {
        const char *name = path_normalise(assembler->arena, asset->value->text, false);
        if (*name && !path_escapes(name) && map_add(assembler->arena, &seen, name))
            require_part(assembler, model, path_join(assembler->arena, "assets", name), ROLE_COMPANION,
                         GRAPH " names it");
    }
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    Arena *arena = assembler->arena;
    const char *variables_path = path_join(arena, folder->path, "variables");
    const Folder *variables = folder_item(folder, "variables") ? plan_folder(assembler->plan, variables_path) : NULL;
    const FolderItem *index = folder_item(variables, "variables.index");
    File *graph = untaken_file(folder_item(folder, GRAPH));
    File *lead = graph ? graph : untaken_file(index);
    Model *model = lead ? model_start(assembler, lead, ROLE_CHECKPOINT) : NULL;
    if (!model)
        return;
    model->beside = folder;
    model->folder = folder->path;
    model->fills_folder = true;
    if (!has_graph(folder))
        require_part(assembler, model, GRAPH, ROLE_COMPANION, "without it the folder is no SavedModel");

    const Doc *facts = graph && graph->inventory && !graph->damage ? graph->inventory->metadata : NULL;
    const Doc *has_variables = doc_get(facts, "has_variables");
    if (index || (has_variables && text_is(has_variables->text, "true")))
        add_tf_checkpoint(assembler, model, variables, path_join(arena, variables_path, "variables"));
    add_assets(assembler, model, doc_get(facts, "assets"));
    model_finish(assembler, model);
}

const Layout layout_saved_model = {.name = "SavedModel", .bid = bid, .assemble = assemble};
