/* Which of the tree's folders are listed when, and by whom. */
#include "base/crew.h"
#include "base/pool.h"
#include "observe/job.h"
#include "observe/tree.h"

typedef struct {
    VEC(Node *) folders;
    JobContext workers[MOST_WORKERS];
} FolderBatch;

static void list_one(void *context, size_t worker, size_t index)
{
    FolderBatch *batch = context;
    list_children(batch->workers[worker].options, &batch->workers[worker].session, batch->folders.items[index]);
}

static size_t count_unlisted(const Node *parent)
{
    size_t count = 0;
    for (size_t i = 0; i < parent->count; i++)
        count += wants_listing(&parent->children[i]);
    return count;
}

static size_t workers_for(const Tree *tree, size_t folders)
{
    return (size_t)min_u64(tree->workers, folders / FOLDERS_A_WORKER);
}

/* Does nothing if there is too little to share out. */
static void list_in_parallel(Tree *tree, Node *parent)
{
    size_t count = count_unlisted(parent);
    size_t workers = workers_for(tree, count);
    if (workers < 2)
        return;
    tree_stop_listing(tree);
    FolderBatch batch = {0};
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
}

void tree_start_listing(Tree *tree)
{
    /* A crew's threads have other releases to work on. */
    size_t workers = tree->ahead || crew_size() ? 0 : workers_for(tree, count_unlisted(&tree->root));
    if (workers > 1)
        tree->ahead = list_ahead_start(tree->arena, tree->store, tree->options, &tree->root, workers - 1);
}

void tree_stop_listing(Tree *tree)
{
    if (tree->ahead)
        list_ahead_stop(tree->ahead, tree->arena);
    tree->ahead = NULL;
}

void tree_list(Tree *tree, Node *folder)
{
    Node *parent = folder->parent;
    if (tree->ahead && parent == &tree->root) {
        list_ahead_await(tree->ahead, &tree->session, folder);
    } else if (!folder->is_listed && parent && !parent->children_were_offered) {
        parent->children_were_offered = true;
        list_in_parallel(tree, parent);
    }
    if (!folder->is_listed)
        list_children(tree->options, &tree->session, folder);
}
