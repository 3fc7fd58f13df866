/* What lies beneath the root that no entry lists. */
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
} Walk;

static bool is_within_reach(const Walk *walk, const Node *folder)
{
    if (walk->reach == REACH_ALL || folder->is_claimed)
        return true;
    return !is_tool_folder(folder->name) && (walk->reach == REACH_RELEASE || folder->parent->is_claimed);
}

static const char *path_of(const Walk *walk, const Node *node)
{
    return node == walk->top ? walk->top_path : path_join(walk->plan->arena, path_of(walk, node->parent), node->name);
}

static void report(const Walk *walk, const Node *node)
{
    const char *path = path_of(walk, node);
    if (!options_exclude(walk->plan->options, path))
        walk->visit(walk->context, path, node);
}

static void walk_folder(const Walk *walk, Node *folder, size_t depth);

/* With --follow-symlinks, a folder outside is part of the release: once, and not if it holds the root. */
static bool walk_link(const Walk *walk, const Node *link, size_t depth)
{
    Plan *plan = walk->plan;
    if (!plan->options->follow_symlinks || !is_within_reach(walk, link))
        return false;
    Walk inner = *walk;
    inner.top_path = path_of(walk, link);
    Node *folder = tree_resolve(&plan->tree, inner.top_path, false).node;
    if (!folder || folder->kind != NODE_FOLDER)
        return false;
    const Node *top = folder;
    while (top->parent)
        top = top->parent;
    if (top == &plan->tree.root)
        return false;
    const char *root = plan->tree.real_root;
    const char *real = path_of(&(Walk){.plan = plan, .top = top, .top_path = top->name}, folder);
    if (text_is(real, root) || path_beneath(real, root) || path_beneath(root, real) ||
        !map_add(plan->arena, walk->entered, real))
        return false;
    inner.top = folder;
    walk_folder(&inner, folder, depth + 1);
    return true;
}

static void walk_folder(const Walk *walk, Node *folder, size_t depth)
{
    if (folder->is_unexamined)
        return;
    if (depth <= limit_value(LIMIT_DEPTH))
        tree_list(&walk->plan->tree, folder);
    if (!folder->is_listed || folder->error)
        report(walk, folder);
    for (size_t i = 0; i < folder->count; i++) {
        Node *child = &folder->children[i];
        if (text_is(child->name, ".git") || (child->kind == NODE_LINK && walk_link(walk, child, depth)))
            continue;
        if (child->kind == NODE_FOLDER && is_within_reach(walk, child))
            walk_folder(walk, child, depth + 1);
        else if (child->kind != NODE_FOLDER && !child->is_claimed)
            report(walk, child);
    }
}

void plan_walk(Plan *plan, Reach reach, StrayVisitor visit, void *context)
{
    plan->tree.root.is_claimed = true;
    walk_folder(&(Walk){plan, reach, visit, context, &plan->tree.root, "", &(Map){0}}, &plan->tree.root, 0);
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
            if (bound->skip || !binding->file || binding->file->presence != PRESENCE_MISSING || !claim->sha256.known)
                continue;
            wanted.count++;
            if (claim->bytes.known && !claim->bytes_are_vague)
                map_put_bytes(plan->arena, &wanted.sizes, &claim->bytes.value, sizeof claim->bytes.value, claim);
            else
                map_add(plan->arena, &wanted.extensions, path_extension(claim->path));
        }
    }
    return wanted;
}

static bool could_be_wanted(Plan *plan, Desk *desk, const Wanted *wanted, const char *path)
{
    Job job = {.node = tree_resolve(&plan->tree, path, false).node};
    Opened opened;
    if (!job.node || job.node->kind != NODE_FILE)
        return false;
    if (map_get(&wanted->extensions, path_extension(path)))
        return true;
    if (!wanted->sizes.count || !job_measure(desk, &job, &opened))
        return false;
    uint64_t size = (uint64_t)opened.status.st_size;
    return map_get_bytes(&wanted->sizes, &size, sizeof size) != NULL;
}

static void hash_suspects(Plan *plan)
{
    Wanted wanted = list_wanted(plan);
    Desk desk = {0};
    size_t left = wanted.count * MOST_SUSPECTS_A_FILE;
    EACH (const Stray, stray, &plan->release->strays) {
        if (left && could_be_wanted(plan, &desk, &wanted, stray->path)) {
            plan_request(plan, stray->path, ROLE_DATA, false);
            left--;
        }
    }
    folder_cache_close(&desk.cache);
    arena_discard(&desk.arena, plan->arena);
    if (wanted.count)
        plan_read(plan);
}

void plan_find_strays(Plan *plan, const Manifest *manifest)
{
    Reach reach = plan->options->complete ? REACH_ALL : manifest->owns_root ? REACH_RELEASE : REACH_NEARBY;
    plan_walk(plan, reach, add_stray, plan);
    if (plan->options->mode != MODE_QUICK)
        hash_suspects(plan);
}
