#include "layout/whole_folder.h"

#include "base/limit.h"
#include "base/path.h"

typedef VEC(File *) FolderContents;

static void list_beneath(Assembler *assembler, const Folder *folder, size_t depth, FolderContents *contents)
{
    if (!folder || depth > limit_value(LIMIT_DEPTH))
        return;
    EACH (const FolderItem, item, folder)
        if (untaken_file(item))
            PUSH(assembler->arena, contents, item->file);
    EACH (const FolderItem, item, folder) {
        if (!item->is_folder)
            continue;
        const char *path = path_join(assembler->arena, folder->path, item->name);
        list_beneath(assembler, plan_folder(assembler->plan, path), depth + 1, contents);
    }
}

Model *gather_whole_folder(Assembler *assembler, const Folder *folder)
{
    FolderContents contents = {0};
    list_beneath(assembler, folder, 0, &contents);
    File *lead = NULL;
    for (size_t i = 0; i < contents.count && !lead; i++)
        if (contents.items[i]->inventory && contents.items[i]->inventory->unread)
            lead = contents.items[i];
    Model *model = lead ? model_start(assembler, lead, ROLE_CHECKPOINT) : NULL;
    if (!model)
        return NULL;
    model->beside = folder;
    model->folder = folder->path;
    model->fills_folder = true;
    for (size_t i = 0; i < contents.count; i++)
        model_add_part(assembler, model, contents.items[i]->path, ROLE_DATA);
    return model;
}
