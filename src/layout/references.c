/*
 * Models whose lead names its other files: a shard index, and a model with external data. Each file that is named is
 * also a claim, so its own check reports it if it is missing.
 */
#include "layout/assembler.h"

static void assemble_model(Assembler *assembler, File *lead)
{
    Model *model = model_start(assembler, lead, ROLE_CHECKPOINT);
    if (!model)
        return;
    EACH (const Reference, reference, &lead->inventory->references)
        model_add_part(assembler, model, plan_reference_path(assembler->plan, lead, reference),
                       reference->is_shard ? ROLE_SHARD : ROLE_DATA);
    model_finish(assembler, model);
}

static void assemble_with(Assembler *assembler, const Folder *folder, FormatTrait trait)
{
    EACH (const FolderItem, item, folder) {
        File *file = untaken_file(item);
        const Inventory *inventory = file && !file->damage ? file->inventory : NULL;
        if (inventory && inventory->references.count && format_has(inventory->format, trait))
            assemble_model(assembler, file);
    }
}

static void assemble_indexes(Assembler *assembler, const Folder *folder)
{
    assemble_with(assembler, folder, FORMAT_NAMES_SHARDS);
}

static void assemble_external_data(Assembler *assembler, const Folder *folder)
{
    assemble_with(assembler, folder, FORMAT_NAMES_DATA);
}

const Layout layout_shard_index = {.name = "shard index", .assemble = assemble_indexes};
const Layout layout_external_data = {.name = "external data", .assemble = assemble_external_data};
