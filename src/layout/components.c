#include "layout/components.h"

#include "base/path.h"
#include "names/classify.h"
#include "names/stem.h"

static const File *index_of(const Model *whole)
{
    return whole->parts.items[0].file;
}

bool is_unparsed_document(const Folder *folder, const char *name)
{
    const File *file = untaken_file(folder_item(folder, name));
    return file && !file->config;
}

Model *whole_start(Assembler *assembler, File *index)
{
    Model *whole = model_start(assembler, index, ROLE_CONFIG);
    if (whole)
        whole->fills_folder = true;
    return whole;
}

/* What a file manager or Git leaves in a folder, or a model card, is nothing to load. */
static bool has_content(const Folder *folder)
{
    EACH (const FolderItem, item, folder)
        if (!name_has(classify(item->name), NAME_HIDDEN | NAME_MODEL_CARD))
            return true;
    return false;
}

const Folder *whole_require_folder(Assembler *assembler, Model *whole, const char *name)
{
    const char *path = path_join(assembler->arena, whole->folder, path_normalise(assembler->arena, name, false));
    if (*name == '/' || path_escapes(path)) {
        model_add_flaw(assembler, whole, RULE_PATH_UNSAFE, index_of(whole)->path,
                       "%s puts a component in %.200s, which leaves the release folder", index_of(whole)->path, name);
        return NULL;
    }
    const Folder *folder = plan_folder(assembler->plan, path);
    if (folder && has_content(folder))
        return folder;
    if ((folder && folder->count) || !is_listed_at_or_beneath(assembler, path))
        model_add_flaw(assembler, whole, RULE_PART_MISSING, path, "%s names the component %.200s, but the folder %s %s",
                       index_of(whole)->path, name, path, folder ? "is empty" : "is missing or cannot be listed");
    return NULL;
}

void whole_require_file(Assembler *assembler, Model *whole, const Folder *folder, const char *name)
{
    const char *path = path_join(assembler->arena, folder->path, name);
    if (!folder_item(folder, name) && !is_listed_at_or_beneath(assembler, path))
        model_add_flaw(assembler, whole, RULE_PART_MISSING, path,
                       "%s is missing, so that component of %s would not load", path, index_of(whole)->path);
}

void whole_require_weights(Assembler *assembler, Model *whole, const Folder *folder)
{
    if (folder_has_weights(folder) || folder->has_listed_model)
        return;
    model_add_flaw(assembler, whole, RULE_PART_MISSING, *folder->path ? folder->path : index_of(whole)->path,
                   "%s has %sno weights, so that component of %s would not load",
                   *folder->path ? folder->path : "the top folder",
                   folder_item(folder, "config.json") ? "a config and " : "", index_of(whole)->path);
}

static bool counts_before(Arena *arena, const Model *model, const Model *best)
{
    if (!best)
        return true;
    bool is_usual = has_usual_stem(arena, model->lead->path);
    return is_usual != has_usual_stem(arena, best->lead->path) ? is_usual
                                                               : file_rank(model->lead) > file_rank(best->lead);
}

/* A model answers for its own config, and a tokenizer for its files. */
static void add_settings(Arena *arena, Model *whole, const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        const File *file = item->file;
        if (file && file->presence == PRESENCE_READ && !file->model && name_has(file->name, NAME_DOCUMENT) &&
            !name_has(file->name, NAME_TOKENIZER | NAME_VOCABULARY))
            PUSH(arena, &whole->parts, (Part){file->path, ROLE_CONFIG, file});
    }
}

void whole_add_component(Assembler *assembler, Model *whole, const Folder *folder, const char *name)
{
    Model *best = NULL;
    EACH (const FolderItem, item, folder) {
        Model *model = model_led_by(item);
        if (!model || model == whole || model->whole)
            continue;
        model->whole = whole;
        model->component = name;
        if (!model->original && counts_before(assembler->arena, model, best))
            best = model;
    }
    if (best)
        PUSH(assembler->arena, &whole->components, best);
    else if (folder_has_weights(folder))
        PUSH(assembler->arena, &whole->parts, (Part){folder->path, ROLE_CHECKPOINT, NULL});
    else
        add_settings(assembler->arena, whole, folder);
}

static void name_tensors(Arena *arena, Model *whole)
{
    whole->tensors = (Tensors){0};
    for (size_t at = 0; at < whole->components.count; at++) {
        const Model *component = whole->components.items[at];
        for (size_t i = 0; i < component->tensors.count; i++) {
            Tensor *tensor = arena_copy(arena, component->tensors.items[i], 1, sizeof *tensor);
            if (!tensor)
                return;
            if (*component->component)
                tensor->name = text_format(arena, "%s.%s", component->component, tensor->name);
            PUSH(arena, &whole->tensors, tensor);
        }
    }
}

void whole_finish(Assembler *assembler, Model *whole, const Model *main)
{
    for (size_t i = 0; i < whole->components.count; i++)
        EACH (const Part, part, &whole->components.items[i]->parts)
            PUSH(assembler->arena, &whole->parts, *part);
    model_finish(assembler, whole);
    name_tensors(assembler->arena, whole);
    /* Each component is held to its own config. */
    whole->config = NULL;
    if (main)
        whole->lead = main->lead;
}
