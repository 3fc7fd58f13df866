#include "observe/signed_files.h"

#include "base/path.h"
#include "syntax/encoding.h"

/* At the top only, with all beneath them. */
static const char *const always_ignored[] = {".git", ".gitattributes", ".github", ".gitignore"};

typedef struct {
    const char *path;
    const char *unlistable;
    bool is_link;
} FoundPath;

typedef struct {
    Plan *plan;
    Map ignored;
    Map passed_through;   /* folders with a signed file beneath them, even if a link leads there */
    VEC(FoundPath) found; /* files, links to folders, and folders that cannot be listed */
    Strings excluded;
} FileWalk;

static void walk_folder(FileWalk *walk, Node *folder, const char *path, size_t depth);

static void walk_child(FileWalk *walk, Node *child, const char *path, size_t depth)
{
    Plan *plan = walk->plan;
    if (map_get(&walk->ignored, path))
        return;
    if (options_exclude(plan->options, path)) {
        PUSH(plan->arena, &walk->excluded, path);
        return;
    }
    Node *node = child->kind == NODE_LINK && map_get(&walk->passed_through, path)
                     ? tree_resolve(&plan->tree, path, false).node
                     : child;
    if (node && node->kind == NODE_FOLDER)
        walk_folder(walk, node, path, depth + 1);
    else
        PUSH(plan->arena, &walk->found, (FoundPath){.path = path, .is_link = child->kind == NODE_LINK});
}

static void walk_folder(FileWalk *walk, Node *folder, const char *path, size_t depth)
{
    Arena *arena = walk->plan->arena;
    if (depth > limit_value(LIMIT_DEPTH)) {
        PUSH(arena, &walk->found, (FoundPath){.path = path, .unlistable = "past the nesting depth limit"});
        return;
    }
    tree_list(&walk->plan->tree, folder);
    if (folder->error)
        PUSH(arena, &walk->found,
             (FoundPath){.path = path, .unlistable = text_clone(arena, show_errno(folder->error).text)});
    for (size_t i = 0; i < folder->count && !arena->failed; i++)
        walk_child(walk, &folder->children[i], path_join(arena, path, folder->children[i].name), depth);
}

static void walk_release(FileWalk *walk, const char *signature_path)
{
    for (size_t i = 0; i < COUNT_OF(always_ignored); i++)
        map_add(walk->plan->arena, &walk->ignored, always_ignored[i]);
    if (signature_path)
        map_add(walk->plan->arena, &walk->ignored, signature_path);
    walk_folder(walk, &walk->plan->tree.root, "", 0);
}

static bool is_empty_file(Plan *plan, const char *path)
{
    const Node *node = tree_resolve(&plan->tree, path, false).node;
    uint64_t size;
    return node && node->kind == NODE_FILE && tree_measure(&plan->tree, node, &size) == 0 && !size;
}

static void find_not_signed(Plan *plan, Signature *signature)
{
    const SignedList *list = signature->list;
    FileWalk walk = {.plan = plan};
    Map is_signed = {0};
    for (size_t i = 0; i < list->ignored.count; i++)
        map_add(plan->arena, &walk.ignored, list->ignored.items[i]);
    EACH (const SignedFile, file, &list->files) {
        map_add(plan->arena, &is_signed, file->path);
        const char *folder = path_dirname(plan->arena, file->path);
        while (*folder && map_add(plan->arena, &walk.passed_through, folder))
            folder = path_dirname(plan->arena, folder);
    }
    walk_release(&walk, signature->path_beneath);
    EACH (const FoundPath, found, &walk.found)
        if (!map_get(&is_signed, found->path) && !(list->is_sharded && is_empty_file(plan, found->path)))
            PUSH(plan->arena, &signature->not_signed, (Stray){.path = found->path, .unlistable = found->unlistable});
    for (size_t i = 0; i < walk.excluded.count; i++)
        if (!map_get(&is_signed, walk.excluded.items[i]))
            PUSH(plan->arena, &signature->excused, walk.excluded.items[i]);
}

static void request_file(Plan *plan, SignedFile *listed)
{
    /* A signature's names are exact. */
    if (tree_resolve(&plan->tree, listed->path, false).respelled)
        return;
    Job *job = map_get(&plan->jobs_by_path, listed->path);
    if (!job)
        job = plan_request(plan, listed->path, ROLE_DATA, false);
    if (!job)
        return;
    listed->file = &job->file;
    if (listed->shards.count) {
        job->range_digests = &listed->shards;
        plan_queue(plan, job);
    }
}

/* Where the list only serves as the manifest, the entries check all but the files that no one digest covers. */
static bool needs_shards_hashed(const Plan *plan, const SignedFile *listed)
{
    return listed->shards.count && plan->options->mode != MODE_QUICK && map_get(&plan->jobs_by_path, listed->path);
}

void plan_request_signed(Plan *plan)
{
    Signature *signature = plan->release->signature;
    if (!signature || !signature->list)
        return;
    EACH (SignedFile, listed, &signature->list->files)
        if (signature->state != SIGNATURE_UNCHECKED || needs_shards_hashed(plan, listed))
            request_file(plan, listed);
    if (signature->state == SIGNATURE_VALID && !signature->is_of_one_file)
        find_not_signed(plan, signature);
}

static bool add_to_sign(Plan *plan, SignedList *list, const FoundPath *found, Fault *fault)
{
    if (found->unlistable)
        return fail(fault, FAULT_IO, "cannot list the folder %.250s: %s", found->path, found->unlistable);
    if (!require_utf8(found->path, strlen(found->path), &(Fault){0}))
        return fail(fault, FAULT_MALFORMED,
                    "a signature cannot list %.250s: its name is not UTF-8; rename it, or pass --exclude", found->path);
    const Node *node = tree_resolve(&plan->tree, found->path, false).node;
    if (node && node->kind == NODE_FOLDER)
        return fail(fault, FAULT_MALFORMED,
                    "%.250s is a link to a folder, which a signature cannot cover; replace it with the folder, or pass "
                    "--exclude",
                    found->path);
    list->has_links |= found->is_link;
    return PUSH(plan->arena, &list->files, (SignedFile){.path = found->path});
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const SignedFile *)a)->path, ((const SignedFile *)b)->path);
}

SignedList *plan_list_to_sign(Plan *plan, const char *signature_path, Fault *fault)
{
    FileWalk walk = {.plan = plan};
    SignedList *list = NEW(plan->arena, SignedList);
    if (!list)
        return NULL;
    /* An older signature is no part of the release, even where the new one goes elsewhere. */
    map_add(plan->arena, &walk.ignored, SIGNATURE_NAME);
    walk_release(&walk, signature_path);
    EACH (const FoundPath, found, &walk.found)
        if (!add_to_sign(plan, list, found, fault))
            return NULL;
    SORT(&list->files, compare_paths);
    list->ignored = walk.excluded;
    for (size_t i = 0; i < COUNT_OF(always_ignored); i++)
        PUSH(plan->arena, &list->ignored, always_ignored[i]);
    PUSH(plan->arena, &list->ignored, SIGNATURE_NAME);
    if (signature_path && !text_is(signature_path, SIGNATURE_NAME))
        PUSH(plan->arena, &list->ignored, signature_path);
    strings_sort(&list->ignored);
    return plan->arena->failed ? NULL : list;
}

const char *plan_only_file(Plan *plan, const char *signature_path)
{
    FileWalk walk = {.plan = plan};
    walk_release(&walk, signature_path);
    return walk.found.count == 1 ? walk.found.items[0].path : NULL;
}
