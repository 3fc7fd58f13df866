#include "layout/tf_checkpoint.h"

#include "base/path.h"

#define DATA ".data-"

/* The length of PREFIX in the name of a data file, or 0. TensorFlow writes each number with five digits. */
static size_t prefix_length(const char *name)
{
    size_t length = strlen(name);
    size_t ending = strlen(DATA "00000-of-00001");
    if (length <= ending || !starts_with(name + length - ending, DATA))
        return 0;
    const char *numbers = name + length - ending + strlen(DATA);
    bool is_numbered = strspn(numbers, "0123456789") == 5 && starts_with(numbers + 5, "-of-") &&
                       strspn(numbers + 9, "0123456789") == 5;
    return is_numbered ? length - ending : 0;
}

/* With no index to go by, the data files are those that are named so. */
static void add_data_by_name(Assembler *assembler, Model *model, const Folder *folder, const char *prefix)
{
    EACH (const FolderItem, item, folder)
        if (starts_with(item->name, prefix) && prefix_length(item->name) == strlen(prefix))
            model_add_part(assembler, model, path_join(assembler->arena, folder->path, item->name), ROLE_DATA);
}

void add_tf_checkpoint(Assembler *assembler, Model *model, const Folder *folder, const char *prefix_path)
{
    const char *path = text_format(assembler->arena, "%s.index", prefix_path);
    if (!model_add_part(assembler, model, path, ROLE_CHECKPOINT))
        model_add_flaw(assembler, model, RULE_PART_MISSING, path,
                       "%s is missing, and without it TensorFlow cannot read the weights", path);
    const FolderItem *item = folder_item(folder, path_basename(path));
    const File *index = item ? item->file : NULL;
    /* Each file that the index names is also a claim, so its own check reports it if it is missing. */
    if (index && index->inventory && !index->damage && index->inventory->references.count) {
        EACH (const Reference, reference, &index->inventory->references)
            model_add_part(assembler, model, plan_reference_path(assembler->plan, index, reference), ROLE_DATA);
    } else if (folder) {
        add_data_by_name(assembler, model, folder, path_basename(prefix_path));
    }
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    Arena *arena = assembler->arena;
    EACH (const FolderItem, item, folder) {
        size_t length = prefix_length(item->name);
        if (!length || !untaken_file(item))
            continue;
        const char *prefix = text_copy(arena, item->name, length);
        const FolderItem *index = folder_item(folder, text_format(arena, "%s.index", prefix));
        /* The index names other data files, so this one is left over from an earlier save. */
        if (index && index->file && index->file->model)
            continue;
        File *lead = untaken_file(index);
        Model *model =
            lead ? model_start(assembler, lead, ROLE_CHECKPOINT) : model_start(assembler, item->file, ROLE_CHECKPOINT);
        if (!model)
            return;
        add_tf_checkpoint(assembler, model, folder, path_join(arena, folder->path, prefix));
        model_finish(assembler, model);
    }
}

const Layout layout_tf_checkpoint = {.name = "TensorFlow checkpoint", .assemble = assemble};
