/* What lies beneath the root that no entry lists. */
#include "base/io.h"
#include "base/limit.h"
#include "base/path.h"
#include "names/classify.h"
#include "observe/plan.h"

/* Hashing strays only serves a hint, so it stops after this many for each missing file. */
enum { MOST_SUSPECTS_A_FILE = 8 };

typedef struct {
    Plan *plan;
    Reach reach;
    StrayVisitor visit;
    void *context;
    const Node *top; /* the root, or a folder outside that a link leads to */
    const char *top_path;
    Map *entered; /* the real paths of such folders */
} StraySearch;

static bool is_within_reach(const StraySearch *search, const Node *folder)
{
    if (search->reach == REACH_ALL || folder->is_claimed)
        return true;
    return !is_tool_folder(folder->name) && (search->reach == REACH_RELEASE || folder->parent->is_claimed);
}

static const char *path_of(const StraySearch *search, const Node *node)
{
    return node == search->top ? search->top_path
                               : path_join(search->plan->arena, path_of(search, node->parent), node->name);
}

static void report(const StraySearch *search, const Node *node)
{
    const char *path = path_of(search, node);
    if (!options_exclude(search->plan->options, path))
        search->visit(search->context, path, node);
}

static void walk_folder(const StraySearch *search, Node *folder, size_t depth);

/* With --follow-symlinks, a folder outside is part of the release: once, and not if it holds the root. */
static bool walk_link(const StraySearch *search, const Node *link, size_t depth)
{
    Plan *plan = search->plan;
    if (!plan->options->follow_symlinks || !is_within_reach(search, link))
        return false;
    StraySearch inner = *search;
    inner.top_path = path_of(search, link);
    Node *folder = tree_resolve(&plan->tree, inner.top_path, false).node;
    if (!folder || folder->kind != NODE_FOLDER)
        return false;
    const Node *top = folder;
    while (top->parent)
        top = top->parent;
    if (top == &plan->tree.root)
        return false;
    const char *root = plan->tree.real_root;
    const char *real = path_of(&(StraySearch){.plan = plan, .top = top, .top_path = top->name}, folder);
    if (text_is(real, root) || path_beneath(real, root) || path_beneath(root, real) ||
        !map_add(plan->arena, search->entered, real))
        return false;
    inner.top = folder;
    walk_folder(&inner, folder, depth + 1);
    return true;
}

static void walk_folder(const StraySearch *search, Node *folder, size_t depth)
{
    if (folder->is_unexamined)
        return;
    if (depth <= limit_value(LIMIT_DEPTH))
        tree_list(&search->plan->tree, folder);
    if (!folder->is_listed || folder->error)
        report(search, folder);
    for (size_t i = 0; i < folder->count; i++) {
        Node *child = &folder->children[i];
        if (text_is(child->name, ".git") || (child->kind == NODE_LINK && walk_link(search, child, depth)))
            continue;
        if (child->kind == NODE_FOLDER && is_within_reach(search, child))
            walk_folder(search, child, depth + 1);
        else if (child->kind != NODE_FOLDER && !child->is_claimed && !is_own_temporary_name(child->name))
            report(search, child);
    }
}

void plan_walk(Plan *plan, Reach reach, StrayVisitor visit, void *context)
{
    plan->tree.root.is_claimed = true;
    walk_folder(&(StraySearch){plan, reach, visit, context, &plan->tree.root, "", &(Map){0}}, &plan->tree.root, 0);
}

static void add_stray(void *context, const char *path, const Node *node)
{
    Plan *plan = context;
    Stray stray = {.path = path, .name = classify(path)};
    if (node->kind == NODE_FOLDER)
        stray.unlistable =
            node->error ? text_clone(plan->arena, show_errno(node->error).text) : "past the nesting depth limit";
    if (!plan->manifest_path || !text_is(path, plan->manifest_path))
        PUSH(plan->arena, &plan->release->strays, stray);
}

/* What is known of the missing files: sizes where declared, and otherwise extensions. */
typedef struct {
    Map sizes, extensions;
    size_t count;
} Wanted;

static Wanted list_wanted(Plan *plan)
{
    Wanted wanted = {0};
    EACH (const BoundEntry, bound, &plan->release->entries) {
        EACH (const Binding, binding, &bound->files) {
            const FileClaim *claim = binding->claim;
            if (bound->skip || !binding->file || binding->file->presence != PRESENCE_MISSING || !claim->digest.known)
                continue;
            wanted.count++;
            plan->algorithms |= 1U << claim->digest.algorithm;
            if (claim->bytes.known && !claim->bytes_are_vague)
                map_put_bytes(plan->arena, &wanted.sizes, &claim->bytes.value, sizeof claim->bytes.value, claim);
            else
                map_add(plan->arena, &wanted.extensions, path_extension(claim->path));
        }
    }
    return wanted;
}

static bool could_be_wanted(Plan *plan, const Wanted *wanted, const char *path)
{
    const Node *node = tree_resolve(&plan->tree, path, false).node;
    if (!node || node->kind != NODE_FILE)
        return false;
    if (map_get(&wanted->extensions, path_extension(path)))
        return true;
    uint64_t size;
    if (!wanted->sizes.count || tree_measure(&plan->tree, node, &size) != 0)
        return false;
    return map_get_bytes(&wanted->sizes, &size, sizeof size) != NULL;
}

static void hash_suspects(Plan *plan)
{
    Wanted wanted = list_wanted(plan);
    size_t left = wanted.count * MOST_SUSPECTS_A_FILE;
    EACH (const Stray, stray, &plan->release->strays) {
        if (left && could_be_wanted(plan, &wanted, stray->path)) {
            plan_request(plan, stray->path, ROLE_DATA, false);
            left--;
        }
    }
    if (wanted.count)
        plan_read(plan);
}

void plan_find_strays(Plan *plan, const Manifest *manifest)
{
    /* A search leaves all that is beneath a release to it. */
    bool owns_root = manifest->traits.owns_root || plan->options->recursive;
    Reach reach = plan->options->complete ? REACH_ALL : owns_root ? REACH_RELEASE : REACH_NEARBY;
    plan_walk(plan, reach, add_stray, plan);
    if (plan->options->mode != MODE_QUICK && plan->release->strays.count)
        hash_suspects(plan);
}
