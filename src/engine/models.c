#include "engine/models.h"

#include "base/path.h"
#include "draft/draft.h"
#include "observe/location.h"

enum { MOST_LISTED = 8 };

static const char *why_file_is_unread(const File *file)
{
    if (file->presence == PRESENCE_OUTSIDE)
        return "it is behind a link that leaves the folder; pass --follow-symlinks";
    return file->presence == PRESENCE_READ ? "it is no checkpoint of a known format" : "it is not there";
}

/* A file that could not be read might have been a model, or a part of one. */
static bool were_all_read(ckptcheck_result *result, const Plan *plan)
{
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const File *file = &plan->jobs.items[i]->file;
        if (file->presence != PRESENCE_UNREADABLE && file->presence != PRESENCE_CHANGED)
            continue;
        refuse(result, "cannot read %s: %s", path_join(plan->arena, plan->release->root, file->path), file->detail);
        return false;
    }
    return true;
}

bool find_models(ckptcheck_result *result, Plan *plan, const Options *options, const char *path, NamedModels *found)
{
    Arena *arena = &result->arena;
    Location location;
    int error = location_look(arena, options, path, &location);
    if (error) {
        refuse(result, "cannot open %s: %s", path, show_errno(error).text);
        return false;
    }
    const char *normal = location.path;
    DraftScope scope = {.only_file = location.kind == NODE_FOLDER ? NULL : path_basename(normal)};
    const char *root = scope.only_file ? path_dirname(arena, normal) : normal;
    Draft draft = {0};
    Fault fault = {0};
    if (!plan_open(plan, arena, options, *root ? root : ".", &fault) || !draft_release(plan, scope, &draft, &fault)) {
        refuse_for(result, NULL, &fault);
        return false;
    }
    if (!were_all_read(result, plan))
        return false;
    for (size_t i = 0; i < draft.entries.count; i++) {
        const SealedEntry *entry = &draft.entries.items[i]->sealed;
        if (!entry->model) {
            refuse(result, "cannot read %s: %s", path_join(arena, plan->release->root, entry->checkpoint->path),
                   why_file_is_unread(entry->checkpoint));
            return false;
        }
        PUSH(arena, found, (NamedModel){entry->name, entry->model});
    }
    if (!found->count)
        refuse(result, scope.only_file ? "%s is no checkpoint of a known format" : "the folder %s holds no checkpoint",
               path);
    return found->count && !arena->failed;
}

const char *list_models(Arena *arena, const NamedModels *models)
{
    Strings names = {0};
    EACH (const NamedModel, named, models)
        PUSH(arena, &names, named->name);
    return text_list(arena, &names, MOST_LISTED);
}
