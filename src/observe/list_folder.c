#include "observe/list_folder.h"

#include <errno.h>

#include "base/text.h"

bool is_tool_folder(const char *name)
{
    return *name == '.' || text_is(name, "node_modules") || text_is(name, "__pycache__") ||
           text_is(name, "site-packages") || text_is(name, "__MACOSX");
}

bool wants_listing(const Node *node)
{
    return node->kind == NODE_FOLDER && !node->is_listed && !is_tool_folder(node->name);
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

void list_children(const Options *options, StoreSession *session, Node *folder)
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
