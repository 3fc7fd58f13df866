/* Where a manifest's paths start. One root is inferred for the whole manifest. */
#include "base/path.h"
#include "observe/plan.h"
#include "store/local_path.h"
#include "store/remote.h"

/* The folder above, spelt as simply as stays true when links are involved. */
static const char *parent_of(Arena *arena, const char *folder)
{
    if (is_url(folder))
        return path_dirname(arena, folder);
    LocalStatus status;
    if (word_in(path_basename(folder), ". ..") || local_look(folder, KEEP_LINK, &status) || status.kind == NODE_LINK)
        return path_join(arena, folder, "..");
    const char *parent = path_dirname(arena, folder);
    return *parent ? parent : ".";
}

/* The longest run of the folder's own last names that the path starts with, as `b/models` for /a/b/models. */
static const char *shared_prefix(const char *real_folder, const char *path)
{
    for (const char *slash = real_folder; (slash = strchr(slash, '/')); slash++)
        if (slash[1] == *path && *path && path_beneath(path, slash + 1))
            return slash + 1;
    return NULL;
}

static bool is_here(Plan *plan, const Manifest *manifest, const FileClaim *claim)
{
    const char *folder = claim->folder ? claim->folder : manifest->traits.label_folder;
    Presence presence = tree_resolve(&plan->tree, claim->path, false).presence;
    /* A link that leads nowhere, or outside, is here all the same. */
    if (presence != PRESENCE_MISSING && presence != PRESENCE_UNSAFE)
        return true;
    return folder && tree_resolve(&plan->tree, path_join(plan->arena, folder, claim->path), false).node;
}

/* Every folder has a README and a licence of its own. */
static bool holds_listed_file(Plan *plan, const Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++)
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            if (!has_word_nocase(claim->path, "readme license licence") && is_here(plan, manifest, claim))
                return true;
    return false;
}

/* NULL if no path starts with the folder's name, or one that does is found beneath the folder all the same. */
static const char *prefix_from_above(Plan *plan, const Manifest *manifest)
{
    const char *prefix = NULL;
    for (size_t i = 0; i < manifest->entries.count; i++) {
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files) {
            const char *shared = shared_prefix(plan->tree.real_root, claim->path);
            if (shared && tree_resolve(&plan->tree, claim->path, false).node)
                return NULL;
            prefix = prefix ? prefix : shared;
        }
    }
    /* With models of its own here, a missing folder of the same name is only missing. */
    return prefix && !holds_listed_file(plan, manifest) ? prefix : NULL;
}

static bool reopen_above(Plan *plan, const char *names, Fault *fault)
{
    const char *root = plan->release->root;
    for (; names; names = strchr(names + 1, '/'))
        root = parent_of(plan->arena, root);
    plan_close(plan);
    return plan_open(plan, plan->arena, plan->options, root, fault);
}

/* A path that leaves one root leaves any. */
static bool has_path_to_look_for(const Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++)
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            if (!path_escapes(claim->path))
                return true;
    return false;
}

/* A manifest in artifacts/ or docs/ often has paths from the top of the repository, where its user stands. */
static bool try_current_folder(Plan *plan, const Manifest *manifest, Fault *fault)
{
    if (plan->options->mode == MODE_MANIFEST_ONLY || !has_path_to_look_for(manifest) ||
        holds_listed_file(plan, manifest))
        return true;
    Plan current = {0};
    bool is_root =
        plan_open(&current, plan->arena, plan->options, ".", &(Fault){0}) && holds_listed_file(&current, manifest);
    plan_close(&current);
    if (!is_root)
        return true;
    plan_close(plan);
    return plan_open(plan, plan->arena, plan->options, ".", fault);
}

static bool infer_root(Plan *plan, const Manifest *manifest, bool may_leave, Fault *fault)
{
    RootRule rule = manifest->traits.root_rule;
    if (rule == ROOT_RUN_FOLDER)
        return !may_leave || !text_is_nocase(path_basename(plan->tree.real_root), "run_logs") ||
               reopen_above(plan, "run_logs", fault);
    const char *prefix = rule == ROOT_MAYBE_ABOVE ? prefix_from_above(plan, manifest) : NULL;
    if (!may_leave || plan->tree.store->is_remote) {
        plan->dropped_prefix = prefix;
        return true;
    }
    if (prefix && !reopen_above(plan, prefix, fault))
        return false;
    return manifest->traits.has_blob || try_current_folder(plan, manifest, fault);
}

bool plan_place_manifest(Plan *plan, const char *path, Fault *fault)
{
    int error = plan_path_beneath_root(plan, path, &plan->manifest_path);
    /* An upload or a download has its own copy of the manifest, which is no stray. */
    bool is_copied = (is_url(path) || plan->tree.store->is_remote) && !plan->release->lacks_listing;
    if (!plan->manifest_path && is_copied && tree_resolve(&plan->tree, path_basename(path), false).node)
        plan->manifest_path = path_basename(path);
    return !error || fail(fault, FAULT_IO, "cannot resolve %.250s: %s", path, show_errno(error).text);
}

bool plan_open_for(Plan *plan, Arena *arena, const Options *options, const Manifest *manifest, const char *named_folder,
                   Fault *fault)
{
    /* The way from a named folder to its manifest belongs to the release, and could lead anywhere by now. */
    const char *folder = options->root ? options->root : named_folder;
    if (!folder)
        folder = path_dirname(arena, manifest->path);
    bool is_open = named_folder && !options->root;
    if (!is_open)
        plan_close(plan);
    if ((!is_open && !plan_open(plan, arena, options, *folder ? folder : ".", fault)) ||
        (!options->root && !infer_root(plan, manifest, !named_folder, fault)))
        return false;
    plan->release->root_was_inferred = !options->root;
    return plan_place_manifest(plan, manifest->path, fault);
}
