/* Finding the file of a claim that names only a folder, or a tensor table's blob. */
#include "base/path.h"
#include "model/agreement.h"
#include "names/classify.h"
#include "observe/plan.h"
#include "store/local_path.h"

/* In rising order of trust. */
typedef enum { FIT_NONE, FIT_KIND, FIT_SIZE, FIT_USUAL_NAME } Fit;

typedef struct {
    Plan *plan;
    const FileClaim *claim;
    Strings best;
    Fit best_fit;
    Job *unmeasured; /* a file that could be the one, and whose size the system would not give */
} Search;

static bool has_declared_size(Search *search, const char *path)
{
    Plan *plan = search->plan;
    const FileClaim *claim = search->claim;
    const Node *node = tree_resolve(&plan->tree, path, false).node;
    if (!claim->bytes.known || !node || node->kind != NODE_FILE)
        return false;
    uint64_t size;
    int error = tree_measure(&plan->tree, node, &size);
    if (error > 0)
        search->unmeasured =
            plan_absent(plan, path, PRESENCE_UNREADABLE, text_clone(plan->arena, show_errno(error).text));
    return !error && size == claim->bytes.value;
}

static Fit fit_of(Search *search, const char *path)
{
    const FileClaim *claim = search->claim;
    NameClass name = classify(path);
    if (claim->locate == LOCATE_BLOB)
        return name_has(name, NAME_VAGUE_ENDING) ? FIT_KIND : FIT_NONE;
    bool is_config = claim->role == ROLE_CONFIG;
    /* A digest that has not even a folder to go by may be that of any model. */
    if (*claim->path && (name_has(name, is_config ? NAME_USUAL_CONFIG : NAME_USUAL_MODEL)))
        return FIT_USUAL_NAME;
    if (has_declared_size(search, path))
        return FIT_SIZE;
    bool could_be_config = name_has(name, NAME_CONFIG_ENDING) && name.role == ROLE_OTHER;
    return (is_config ? could_be_config : name.role == ROLE_CHECKPOINT) ? FIT_KIND : FIT_NONE;
}

static Lookup search_folder(Search *search, const char *folder)
{
    Plan *plan = search->plan;
    Lookup lookup = tree_resolve(&plan->tree, folder, false);
    if (!lookup.node || lookup.node->kind != NODE_FOLDER)
        return lookup;
    tree_list(&plan->tree, lookup.node);
    if (lookup.node->error)
        return (Lookup){.presence = PRESENCE_UNREADABLE,
                        .detail = text_clone(plan->arena, show_errno(lookup.node->error).text)};
    for (size_t i = 0; i < lookup.node->count; i++) {
        const Node *child = &lookup.node->children[i];
        const char *path = path_join(plan->arena, lookup.path, child->name);
        Fit fit = child->kind == NODE_FOLDER || *child->name == '.' ? FIT_NONE : fit_of(search, path);
        if (fit > search->best_fit) {
            search->best_fit = fit;
            search->best.count = 0;
        }
        if (fit && fit == search->best_fit)
            PUSH(plan->arena, &search->best, path);
    }
    return lookup;
}

static void add_candidate(Plan *plan, Jobs *candidates, Job *job)
{
    if (job)
        PUSH(plan->arena, candidates, job);
}

static void locate_blob(Search *search, Jobs *candidates)
{
    Plan *plan = search->plan;
    const char *path = search->claim->path;
    const char *given = plan->options->blob;
    const char *beside = plan->manifest_path ? path_dirname(plan->arena, plan->manifest_path) : "";
    if (given) {
        /* The user named it, so it may lie anywhere. A name that is not in the current folder is beneath the root. */
        LocalStatus status;
        add_candidate(plan, candidates,
                      local_look(given, FOLLOW_LINK, &status) == 0
                          ? plan_request_named(plan, given, ROLE_DATA)
                          : plan_request(plan, path_normalise(plan->arena, given, false), ROLE_DATA, false));
        return;
    }
    path = *path ? path_join(plan->arena, beside, path) : path;
    if (!*path || tree_resolve(&plan->tree, path, false).presence == PRESENCE_MISSING) {
        search_folder(search, beside);
        if (search->best.count > 1) {
            add_candidate(plan, candidates,
                          plan_absent(plan, NULL, PRESENCE_AMBIGUOUS, text_list(plan->arena, &search->best, 4)));
            return;
        }
        path = search->best.count ? search->best.items[0] : path;
    }
    if (*path)
        add_candidate(plan, candidates, plan_request(plan, path, ROLE_DATA, false));
}

void locate_candidates(Plan *plan, const FileClaim *claim, Jobs *candidates)
{
    Search search = {.plan = plan, .claim = claim};
    if (claim->locate == LOCATE_BLOB) {
        locate_blob(&search, candidates);
        return;
    }
    Lookup folder = search_folder(&search, claim->path);
    if (folder.presence == PRESENCE_UNOPENED || folder.presence == PRESENCE_MISSING) {
        Lookup nested = search_folder(&search, path_join(plan->arena, "checkpoints", claim->path));
        folder = nested.presence == PRESENCE_MISSING ? folder : nested;
    }
    if (!search.best.count && folder.presence > PRESENCE_MISSING)
        add_candidate(plan, candidates, plan_absent(plan, claim->path, folder.presence, folder.detail));

    /* Only those of the declared size need reading, if there are any. */
    Strings sized = {0};
    for (size_t i = 0; search.best.count > 1 && i < search.best.count; i++)
        if (has_declared_size(&search, search.best.items[i]))
            PUSH(plan->arena, &sized, search.best.items[i]);
    if (search.unmeasured) {
        add_candidate(plan, candidates, search.unmeasured);
        return;
    }
    const Strings *paths = sized.count ? &sized : &search.best;
    for (size_t i = 0; i < paths->count; i++)
        add_candidate(plan, candidates, plan_request(plan, paths->items[i], claim->role, false));
}

Job *locate_choose(Plan *plan, const FileClaim *claim, const Jobs *candidates)
{
    if (candidates->count <= 1)
        return candidates->count ? candidates->items[0] : plan_absent(plan, NULL, PRESENCE_MISSING, NULL);
    Strings paths = {0};
    for (size_t i = 0; i < candidates->count; i++) {
        const File *file = &candidates->items[i]->file;
        if (has_claimed_digest(claim, file, true))
            return candidates->items[i];
        PUSH(plan->arena, &paths, file->path);
    }
    return plan_absent(plan, NULL, PRESENCE_AMBIGUOUS, text_list(plan->arena, &paths, 4));
}
