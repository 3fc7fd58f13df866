/* Any checkpoint that no other layout has taken is a model by itself. */
#include "layout/assembler.h"

static void assemble(Assembler *assembler, const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        /* One that could not be read is still a model, of which nothing is known. */
        File *file = item->file;
        Model *model =
            file && !file->model && file_could_be_model(file) ? model_start(assembler, file, ROLE_CHECKPOINT) : NULL;
        if (model)
            model_finish(assembler, model);
    }
}

const Layout layout_single_file = {.name = "single file", .assemble = assemble};
