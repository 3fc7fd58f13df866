/* A Core ML package, NAME.mlpackage, or the compiled model NAME.mlmodelc. */
#include "base/path.h"
#include "layout/whole_folder.h"

#define LIST_OF_ITEMS "Manifest.json"

static bool is_package(const Folder *folder)
{
    return text_is(path_extension(folder->path), "mlpackage");
}

/* The root has no name to go by. */
static bool bid(const Folder *folder)
{
    return is_package(folder) || (folder_item(folder, LIST_OF_ITEMS) && folder_item(folder, "Data")) ||
           text_is(path_extension(folder->path), "mlmodelc");
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    Model *model = gather_whole_folder(assembler, folder);
    if (!model)
        return;
    const char *path = path_join(assembler->arena, folder->path, LIST_OF_ITEMS);
    if (is_package(folder) && !folder_item(folder, LIST_OF_ITEMS) && !model_add_part(assembler, model, path, ROLE_DATA))
        model_add_flaw(assembler, model, RULE_PART_MISSING, path,
                       "%s is missing, and without it Core ML cannot open the package", path);
    model_finish(assembler, model);
}

const Layout layout_coreml = {.name = "Core ML", .bid = bid, .assemble = assemble};
