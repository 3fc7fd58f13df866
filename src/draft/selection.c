/* Which files belong to a release: all but those of tools, logs, and what is edited or added after sealing. */
#include "base/path.h"
#include "draft/drafter.h"
#include "names/classify.h"
#include "names/stem.h"
#include "observe/folders.h"
#include "syntax/encoding.h"

enum { LARGEST_STEP_TRACKER = 1 << 20 };

typedef struct {
    const char *path;
    NameClass name;
} NamedPath;

typedef struct {
    Drafter *drafter;
    VEC(NamedPath) candidates;
    Map model_folders; /* those with a file beneath them that is named like a model */
    Map wanted;        /* paths that the published manifest lists */
} Selection;

static void note_path(void *context, const char *path, const Node *node)
{
    Selection *selection = context;
    Drafter *drafter = selection->drafter;
    Plan *plan = drafter->plan;
    if (node->kind == NODE_FOLDER) {
        fail(drafter->fault, FAULT_IO, "cannot list the folder %.250s: %s",
             path_join(drafter->arena, plan->release->root, path),
             node->error ? show_errno(node->error).text : "past the nesting depth limit");
        return;
    }
    if (text_is(path, "manifest.json") || (plan->manifest_path && text_is(path, plan->manifest_path)))
        return;
    if (text_is_nocase(path, "manifest.json") && plan->manifest_path && !plan->options->manifest_output)
        fail(drafter->fault, FAULT_MALFORMED,
             "%s is here, and verify could not choose between it and manifest.json; rename it to that, or move it away",
             path);
    NamedPath candidate = {path, classify(path)};
    PUSH(drafter->arena, &selection->candidates, candidate);
    if (!name_has(candidate.name, NAME_MODEL_ENDING | NAME_MARKS_MODEL))
        return;
    const char *folder = path_dirname(drafter->arena, path);
    while (*folder && map_add(drafter->arena, &selection->model_folders, folder))
        folder = path_dirname(drafter->arena, folder);
}

/* `runs` and `logs` hold checkpoints as often as they hold logs, so what is in one decides. */
static bool is_in_side_folder(const Selection *selection, const char *path)
{
    Arena *arena = selection->drafter->arena;
    for (const char *folder = path_dirname(arena, path); *folder; folder = path_dirname(arena, folder)) {
        const char *name = path_basename(folder);
        if (is_tool_folder(name) || (is_log_folder(name) && !map_get(&selection->model_folders, folder)))
            return true;
    }
    return false;
}

static bool is_asked_for(const Selection *selection, const char *path)
{
    const Strings *globs = &selection->drafter->plan->options->include;
    for (size_t i = 0; i < globs->count; i++)
        if (path_matches(path, globs->items[i]))
            return true;
    return map_get(&selection->wanted, path) != NULL;
}

static bool belongs(const Selection *selection, const NamedPath *candidate)
{
    NameClass name = candidate->name;
    if (is_asked_for(selection, candidate->path))
        return true;
    bool is_hidden = name_has(name, NAME_HIDDEN) && !name_has(name, NAME_LOADED_WITH_MODEL);
    if (is_hidden || is_in_side_folder(selection, candidate->path))
        return false;
    if (name_has(name, NAME_MODEL_ENDING))
        return true;
    /* A model card is edited, and a signature made, after the release is sealed. */
    bool is_added_later = !strchr(candidate->path, '/') && name_has(name, NAME_MODEL_CARD | NAME_SIGNATURE);
    return !is_added_later && !name_has(name, NAME_LOG | NAME_PARTIAL_DOWNLOAD);
}

/* A link to a folder elsewhere may hold a model that the walk cannot see, so it is taken for one, and refused. */
static Job *request_file(Plan *plan, const NamedPath *candidate)
{
    Lookup lookup = tree_resolve(&plan->tree, candidate->path, false);
    if (lookup.node && lookup.node->kind == NODE_FOLDER)
        return NULL;
    Role role = candidate->name.role;
    if (lookup.presence == PRESENCE_OUTSIDE && !*path_extension(candidate->path))
        role = ROLE_CHECKPOINT;
    else if (name_has(candidate->name, NAME_USUAL_CONFIG))
        role = ROLE_CONFIG;
    return plan_request(plan, candidate->path, role, false);
}

static void seal(Drafter *drafter, const File *file)
{
    if (map_add(drafter->arena, &drafter->is_sealed, file->path))
        PUSH(drafter->arena, &drafter->files, file);
}

static void note_published(Selection *selection, const Manifest *published)
{
    for (size_t i = 0; published && i < published->entries.count; i++)
        EACH (const FileClaim, claim, &published->entries.items[i]->files)
            map_add(selection->drafter->arena, &selection->wanted, claim->path);
}

static bool wants_tool_folders(const Drafter *drafter)
{
    const Manifest *published = drafter->scope.published;
    for (size_t i = 0; published && i < published->entries.count; i++)
        EACH (const FileClaim, claim, &published->entries.items[i]->files)
            if (*claim->path == '.' || strstr(claim->path, "/."))
                return true;
    return drafter->plan->options->include.count > 0;
}

/* The file, and the rest of a numbered set that it is in. What it names is read with it. */
static void select_one_model(Drafter *drafter, const char *path)
{
    Plan *plan = drafter->plan;
    Job *job = plan_request_named(plan, path_join(drafter->arena, plan->release->root, path), ROLE_CHECKPOINT);
    const Folder *folder = shard_number_in(path) ? plan_folder(plan, "") : NULL;
    for (size_t i = 0; folder && i < folder->count; i++) {
        const char *name = folder->items[i].name;
        if (shard_number_in(name) && text_is(model_stem(drafter->arena, name), model_stem(drafter->arena, path)))
            plan_request(plan, name, ROLE_UNSTATED, false);
    }
    plan_read(plan);
    for (size_t i = 0; job && i < plan->jobs.count; i++)
        if (plan->jobs.items[i] == job || plan->jobs.items[i]->file.presence == PRESENCE_READ)
            seal(drafter, &plan->jobs.items[i]->file);
}

static bool tracks_steps(const File *file)
{
    return name_has(file->name, NAME_STEP_TRACKER | NAME_MAY_TRACK_STEPS) && file->presence == PRESENCE_READ &&
           !file->inventory && file->found.bytes <= LARGEST_STEP_TRACKER;
}

bool select_files(Drafter *drafter)
{
    Plan *plan = drafter->plan;
    if (drafter->scope.only_file) {
        select_one_model(drafter, drafter->scope.only_file);
        return !drafter->arena->failed;
    }
    Selection selection = {.drafter = drafter};
    note_published(&selection, drafter->scope.published);
    plan_walk(plan, wants_tool_folders(drafter) ? REACH_ALL : REACH_RELEASE, note_path, &selection);
    if (drafter->fault->kind)
        return false;
    Jobs jobs = {0};
    EACH (const NamedPath, candidate, &selection.candidates) {
        Job *job = belongs(&selection, candidate) ? request_file(plan, candidate) : NULL;
        if (job)
            PUSH(drafter->arena, &jobs, job);
    }
    plan_read(plan);
    for (size_t i = 0; i < jobs.count; i++) {
        const File *file = &jobs.items[i]->file;
        if (!tracks_steps(file) || is_asked_for(&selection, file->path))
            seal(drafter, file);
    }
    return !drafter->arena->failed;
}

static void list_left_out(Drafter *drafter)
{
    Arena *arena = drafter->arena;
    const Plan *plan = drafter->plan;
    Map sealed_folders = {0};
    map_add(arena, &sealed_folders, "");
    for (size_t i = 0; i < drafter->files.count; i++)
        for (const Folder *at = drafter->files.items[i]->folder; at && map_add(arena, &sealed_folders, at->path);)
            at = at->parent;
    for (size_t i = 0; i < plan->folders.count; i++) {
        const Folder *folder = plan->folders.items[i];
        for (size_t at = 0; map_get(&sealed_folders, folder->path) && at < folder->count; at++) {
            const FolderItem *item = &folder->items[at];
            const char *path = item->file ? item->file->path : path_join(arena, folder->path, item->name);
            bool is_own = text_is(item->name, ".git") || (plan->manifest_path && text_is(path, plan->manifest_path));
            if (!is_own && !map_get(&drafter->is_sealed, path) && !map_get(&sealed_folders, path))
                PUSH(arena, &drafter->draft->left_out, item->is_folder ? text_format(arena, "%s/", path) : path);
        }
    }
    strings_sort(&drafter->draft->left_out);
}

bool complete_selection(Drafter *drafter)
{
    const Models *models = &drafter->plan->release->models;
    for (size_t i = 0; i < models->count; i++) {
        const Model *model = models->items[i];
        if (!map_get(&drafter->is_sealed, model->lead->path))
            continue;
        EACH (const Part, part, &model->parts)
            if (part->file)
                seal(drafter, part->file);
        if (drafter->scope.only_file && model->config)
            seal(drafter, model->config);
    }
    for (size_t i = 0; i < drafter->files.count; i++) {
        const char *path = drafter->files.items[i]->path;
        if (strchr(path, '\\') || !require_utf8(path, strlen(path), &(Fault){0}))
            return fail(
                drafter->fault, FAULT_MALFORMED,
                "a manifest cannot list %.250s: its name has a backslash or is not UTF-8; rename it, or pass --exclude",
                path);
    }
    if (!drafter->scope.only_file)
        list_left_out(drafter);
    return !drafter->arena->failed;
}
