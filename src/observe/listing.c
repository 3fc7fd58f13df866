/* Listing the tree's folders. */
#include <errno.h>

#include "base/pool.h"
#include "observe/job.h"
#include "observe/tree.h"

enum { FOLDERS_A_WORKER = 24 };

bool is_tool_folder(const char *name)
{
    return *name == '.' || text_is(name, "node_modules") || text_is(name, "__pycache__") ||
           text_is(name, "site-packages") || text_is(name, "__MACOSX");
}

typedef struct {
    const char *name;
    NodeKind kind;
} Child;

typedef struct {
    Arena *arena;
    Arena scratch; /* for the list while it grows */
    VEC(Child) children;
} Children;

static void add_child(void *context, const char *name, NodeKind kind)
{
    Children *found = context;
    PUSH(&found->scratch, &found->children, (Child){text_clone(found->arena, name), kind});
}

static int compare_children(const void *a, const void *b)
{
    return strcmp(((const Child *)a)->name, ((const Child *)b)->name);
}

static void list_folder(const Options *options, StoreSession *session, Node *folder)
{
    Children found = {.arena = session->arena};
    folder->is_listed = true;
    folder->error = options_are_cancelled(options) ? ECANCELED : store_list(session, folder, add_child, &found);
    store_fail_if_own_trouble(session->arena, folder->error);
    SORT(&found.children, compare_children);
    if (!folder->error)
        folder->children = NEW_ARRAY(session->arena, Node, found.children.count);
    folder->count = folder->children ? found.children.count : 0;
    for (size_t i = 0; i < folder->count; i++) {
        const Child *child = &found.children.items[i];
        folder->children[i] = (Node){.name = child->name, .parent = folder, .kind = child->kind};
    }
    arena_discard(&found.scratch, session->arena);
}

typedef struct {
    void (*side_work)(void *context);
    void *side_context;
    VEC(Node *) folders;
    JobContext workers[MOST_WORKERS];
} FolderBatch;

static void list_one(void *context, size_t worker, size_t index)
{
    FolderBatch *batch = context;
    if (!index && batch->side_work)
        batch->side_work(batch->side_context);
    list_folder(batch->workers[worker].options, &batch->workers[worker].session, batch->folders.items[index]);
}

static bool wants_listing(const Node *node)
{
    return node->kind == NODE_FOLDER && !node->is_listed && !is_tool_folder(node->name);
}

/* Returns false, having done nothing, if there is too little to share out. */
static bool list_children_of(Tree *tree, Node *parent, void (*side_work)(void *), void *side_context)
{
    size_t count = 0;
    for (size_t i = 0; i < parent->count; i++)
        count += wants_listing(&parent->children[i]);
    size_t workers = (size_t)min_u64(tree->workers, count / FOLDERS_A_WORKER);
    if (workers < 2)
        return false;
    FolderBatch batch = {.side_work = side_work, .side_context = side_context};
    RESERVE(tree->arena, &batch.folders, count);
    for (size_t i = 0; i < parent->count; i++)
        if (wants_listing(&parent->children[i]))
            PUSH(tree->arena, &batch.folders, &parent->children[i]);
    store_end_session(&tree->session);
    for (size_t i = 0; i < workers; i++)
        job_context_start(&batch.workers[i], tree->store, tree->options);
    pool_for_each(workers, batch.folders.count, list_one, &batch);
    for (size_t i = 0; i < workers; i++)
        job_context_end(&batch.workers[i], tree->arena);
    return batch.folders.count > 0;
}

void tree_list_during(Tree *tree, void (*work)(void *context), void *context)
{
    if (!list_children_of(tree, &tree->root, work, context))
        work(context);
}

void tree_list(Tree *tree, Node *folder)
{
    if (!folder->is_listed && folder->parent && !folder->parent->children_were_offered) {
        folder->parent->children_were_offered = true;
        list_children_of(tree, folder->parent, NULL, NULL);
    }
    if (!folder->is_listed)
        list_folder(tree->options, &tree->session, folder);
}
