#include "observe/folders.h"

#include "base/path.h"
#include "names/classify.h"

static int compare_items(const void *a, const void *b)
{
    return strcmp(((const FolderItem *)a)->name, ((const FolderItem *)b)->name);
}

/* Where the store has no listing, a folder holds what has been asked for so far. */
static Folder *folder_of_asked(Arena *arena, const Node *node, const char *path)
{
    VEC(FolderItem) items = {0};
    for (const Node *child = node->first_asked; child; child = child->next_asked)
        PUSH(arena, &items, (FolderItem){.name = child->name, .is_folder = child->kind == NODE_FOLDER});
    SORT(&items, compare_items);
    return arena_copy(arena, &(Folder){.path = path, .items = items.items, .count = items.count}, 1, sizeof(Folder));
}

static Folder *list_folder(Plan *plan, const char *path)
{
    Node *node = tree_resolve(&plan->tree, path, false).node;
    if (!node || node->kind != NODE_FOLDER)
        return NULL;
    if (plan->tree.store->lacks_listing)
        return folder_of_asked(plan->arena, node, path);
    tree_list(&plan->tree, node);
    Folder *folder = node->error ? NULL : NEW(plan->arena, Folder);
    FolderItem *items = folder ? NEW_ARRAY(plan->arena, FolderItem, node->count) : NULL;
    if (!items)
        return NULL;
    for (size_t i = 0; i < node->count; i++)
        items[i] = (FolderItem){.name = node->children[i].name, .is_folder = node->children[i].kind == NODE_FOLDER};
    *folder = (Folder){.path = path, .items = items, .count = node->count};
    return folder;
}

Folder *plan_folder(Plan *plan, const char *path)
{
    Folder *folder = map_get(&plan->folders_by_path, path);
    if (folder)
        return folder;
    folder = list_folder(plan, path);
    if (!folder)
        return NULL;
    if (*path)
        folder->parent = plan_folder(plan, path_dirname(plan->arena, path));
    FolderItem *item = folder_item(folder->parent, path_basename(path));
    if (item && item->is_folder)
        item->folder = folder;
    map_put(plan->arena, &plan->folders_by_path, path, folder);
    PUSH(plan->arena, &plan->folders, folder);
    return folder;
}

static bool is_directly_in(const Folder *folder, const char *path, const char *name)
{
    size_t length = name > path ? (size_t)(name - path) - 1 : 0;
    return strlen(folder->path) == length && memcmp(folder->path, path, length) == 0;
}

void plan_enter_files(Plan *plan)
{
    for (; plan->jobs_entered < plan->jobs.count; plan->jobs_entered++) {
        File *file = &plan->jobs.items[plan->jobs_entered]->file;
        const Folder *folder = plan->jobs_entered ? plan->jobs.items[plan->jobs_entered - 1]->file.folder : NULL;
        const char *name = path_basename(file->path);
        if (!folder || !is_directly_in(folder, file->path, name))
            folder = plan_folder(plan, path_dirname(plan->arena, file->path));
        FolderItem *item = folder_item(folder, name);
        if (item)
            item->file = file;
        file->folder = folder;
    }
}

static void mark_listed_models(Plan *plan)
{
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const File *file = &plan->jobs.items[i]->file;
        Folder *folder = file->folder && file->listing && role_holds_weights(file->role)
                             ? map_get(&plan->folders_by_path, file->folder->path)
                             : NULL;
        if (folder)
            folder->has_listed_model = true;
    }
}

static bool holds_model(const Folder *folder)
{
    EACH (const FolderItem, item, folder)
        if (item->file && file_could_be_model(item->file))
            return true;
    return false;
}

static void request_documents(Plan *plan, const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        if (item->file || item->is_folder || !name_has(classify(item->name), NAME_LOADED_WITH_MODEL))
            continue;
        const char *path = path_join(plan->arena, folder->path, item->name);
        if (!options_exclude(plan->options, path))
            plan_request(plan, path, ROLE_UNSTATED, false);
    }
}

void plan_read_surroundings(Plan *plan)
{
    plan_enter_files(plan);
    mark_listed_models(plan);
    size_t asked_for = plan->jobs.count;
    for (size_t i = 0; i < plan->folders.count; i++)
        if (holds_model(plan->folders.items[i]))
            request_documents(plan, plan->folders.items[i]);
    if (plan->jobs.count > asked_for)
        plan_read(plan);
    plan_enter_files(plan);
}
