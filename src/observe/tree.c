#include "observe/tree.h"

#include <errno.h>
#include <stdlib.h>

#include "base/cpus.h"
#include "base/path.h"
#include "base/pool.h"
#include "store/catalog.h"
#include "store/local.h"
#include "store/read.h"
#include "store/remote.h"

typedef struct {
    Tree *tree;
    bool claim, may_leave;
    size_t links;
    const char *link_target; /* of the first link on the way */
    Lookup result;
} Resolution;

/* A snapshot is REPOSITORY/snapshots/REVISION, and its files are links into REPOSITORY/blobs. */
static const char *find_repository(Arena *arena, const char *real_root)
{
    for (const char *path = real_root; strlen(path) > 1; path = path_dirname(arena, path)) {
        const char *parent = path_dirname(arena, path);
        const char *repository = path_dirname(arena, parent);
        if (text_is(path_basename(parent), "snapshots") && strstr(path_basename(repository), "s--"))
            return repository;
    }
    return NULL;
}

/* A repository's blob may itself be a link to one that the whole cache shares, CACHE/blobs/ab/ab12... */
static bool is_cached_blob(const Tree *tree, const char *real)
{
    if (!tree->repository)
        return false;
    const char *own = path_beneath(real, path_join(tree->arena, tree->repository, "blobs"));
    if (own)
        return !strchr(own, '/');
    const char *cache = path_dirname(tree->arena, tree->repository);
    const char *shared = path_beneath(real, path_join(tree->arena, cache, "blobs"));
    return shared && hex_run(shared) == 2 && shared[2] == '/' && !shared[3 + hex_run(shared + 3)];
}

void tree_open_store(Tree *tree, Arena *arena, const Options *options, Store *store)
{
    size_t workers = (size_t)min_u64(options->jobs ? options->jobs : cpus_available(), MOST_WORKERS);
    *tree = (Tree){
        .arena = arena,
        .facts = arena,
        .options = options,
        .store = store,
        .session = {.store = store, .arena = arena},
        .workers = store_workers_allowed(store, workers),
        .root = {.name = "", .kind = NODE_FOLDER},
        .real_root = store->real_root,
        .repository = store->is_remote ? NULL : find_repository(arena, store->real_root),
    };
}

int tree_open(Tree *tree, Arena *arena, const Options *options, const char *location)
{
    *tree = (Tree){0};
    if (is_url(location)) {
        const RemotePlace *place = remote_open_folder(options->network, location);
        if (place)
            tree_open_store(tree, arena, options, place->store);
        return place ? 0 : REMOTE_TROUBLE;
    }
    Store *store = NULL;
    int error = local_store_open(arena, location, &store);
    if (store)
        tree_open_store(tree, arena, options, store);
    return error;
}

void tree_close(Tree *tree)
{
    tree_stop_listing(tree);
    store_end_session(&tree->session);
    store_close(tree->store);
    *tree = (Tree){0};
}

int tree_measure(Tree *tree, const Node *file, uint64_t *size)
{
    StoreFile measured;
    int error = store_measure(&tree->session, file, &measured);
    store_fail_if_own_trouble(tree->arena, error);
    *size = measured.size;
    return error;
}

const uint8_t *tree_read_file(Tree *tree, const Node *file, Limit limit, size_t *length, Fault *fault)
{
    StoreFile open;
    int error = store_open(&tree->session, file, &open);
    uint8_t *bytes = NULL;
    if (!error && within_limit(fault, limit, open.size))
        bytes = arena_alloc(tree->arena, (size_t)open.size + 1, 1);
    if (bytes)
        error = store_read_at(&open, &(ReadRequest){{0, open.size}, bytes}, 1);
    *length = (size_t)open.size;
    store_close_file(&open);
    store_fail_if_own_trouble(tree->arena, error);
    if (error)
        fail(fault, FAULT_IO, "cannot read it: %s", error > 0 ? show_errno(error).text : "it changed meanwhile");
    return error ? NULL : bytes;
}

static Node *stop(Resolution *resolution, Presence presence, const char *detail)
{
    bool is_dangling = presence == PRESENCE_MISSING && resolution->link_target;
    resolution->result.presence = is_dangling ? PRESENCE_DANGLING : presence;
    resolution->result.detail = is_dangling || presence == PRESENCE_OUTSIDE ? resolution->link_target : detail;
    return NULL;
}

static Node *stop_on_error(Resolution *resolution, int error)
{
    if (error == ENOENT || error == ENOTDIR)
        return stop(resolution, PRESENCE_MISSING, NULL);
    store_fail_if_own_trouble(resolution->tree->arena, error);
    return stop(resolution, PRESENCE_UNREADABLE, text_clone(resolution->tree->arena, show_errno(error).text));
}

static int compare_name(const void *name, const void *node)
{
    return strcmp(name, ((const Node *)node)->name);
}

/* Manifests are usually sorted, so the name is most often the last one found, or the next. */
static Node *find_exact(Node *folder, const char *name)
{
    Node *child = NULL;
    for (size_t i = folder->last_found; !child && i < min_u64(folder->last_found + 2, folder->count); i++)
        child = text_is(name, folder->children[i].name) ? &folder->children[i] : NULL;
    if (!child && folder->count)
        child = bsearch(name, folder->children, folder->count, sizeof *child, compare_name);
    if (child)
        folder->last_found = (size_t)(child - folder->children);
    return child;
}

/* Two names that fold alike are no match for either. */
static Node *find_respelled(Arena *arena, Node *folder, const char *name)
{
    if (!folder->by_folded_name) {
        folder->by_folded_name = NEW(arena, Map);
        for (size_t i = 0; folder->by_folded_name && i < folder->count; i++) {
            const char *key = text_fold(arena, folder->children[i].name);
            map_put(arena, folder->by_folded_name, key,
                    map_get(folder->by_folded_name, key) ? folder : &folder->children[i]);
        }
    }
    Node *found = folder->by_folded_name ? map_get(folder->by_folded_name, text_fold(arena, name)) : NULL;
    return found == folder ? NULL : found;
}

static Node *find_child(Resolution *resolution, Node *folder, const char *name, bool may_respell)
{
    tree_list(resolution->tree, folder);
    if (folder->error)
        return stop(resolution, PRESENCE_UNREADABLE,
                    text_clone(resolution->tree->arena, show_errno(folder->error).text));
    Node *child = find_exact(folder, name);
    if (!child && may_respell) {
        child = find_respelled(resolution->tree->arena, folder, name);
        resolution->result.respelled |= child != NULL;
    }
    return child ? child : stop(resolution, PRESENCE_MISSING, NULL);
}

/* Without a listing, the store is asked for each file by name, and a folder on the way is taken to be there. */
static Node *ask_for_child(Resolution *resolution, Node *folder, const char *name, NodeKind kind)
{
    Tree *tree = resolution->tree;
    const char *path = path_join(tree->arena, node_path(tree->arena, folder), text_clone(tree->arena, name));
    Node *child = map_get(&tree->asked, path);
    if (child && child != &tree->root)
        return child;
    if (child && kind == NODE_FILE)
        return stop(resolution, PRESENCE_MISSING, NULL);
    child =
        arena_copy(tree->arena, &(Node){.name = path_basename(path), .parent = folder, .kind = kind}, 1, sizeof *child);
    uint64_t size;
    int error = child ? 0 : ENOMEM;
    if (child && kind == NODE_FILE)
        error = tree_measure(tree, child, &size);
    if (error == STORE_REPLACED)
        map_put(tree->arena, &tree->asked, path, &tree->root);
    if (error)
        return stop_on_error(resolution, error == STORE_REPLACED ? ENOENT : error);
    map_put(tree->arena, &tree->asked, path, child);
    child->next_asked = folder->first_asked;
    folder->first_asked = child;
    return child;
}

static const char *absolute_path(const Tree *tree, const Node *node)
{
    if (node->parent)
        return path_join(tree->arena, absolute_path(tree, node->parent), node->name);
    return node == &tree->root ? tree->real_root : node->name;
}

static Node *outside_folder(Resolution *resolution, const char *path)
{
    Tree *tree = resolution->tree;
    Node *folder = map_get(&tree->outside, path);
    if (folder)
        return folder;
    folder = arena_copy(tree->arena, &(Node){.name = path, .kind = NODE_FOLDER}, 1, sizeof *folder);
    if (!folder)
        return stop_on_error(resolution, ENOMEM);
    map_put(tree->arena, &tree->outside, path, folder);
    return folder;
}

static Node *descend(Resolution *resolution, Node *node, const char *path, char *spelling);

/* The system works out where such a path ends, which opens nothing. Only then is it allowed or not. */
static Node *leave_tree(Resolution *resolution, const char *absolute)
{
    Tree *tree = resolution->tree;
    char real[PATH_MAX];
    int error = tree->store->type->real_path ? tree->store->type->real_path(absolute, real) : ENOENT;
    if (error) {
        const char *inside = path_beneath(absolute, tree->real_root);
        bool was_allowed = resolution->may_leave || tree->repository || (inside && !strstr(inside, ".."));
        /* What lies outside is not given away, but a failing disk is no fact about it. */
        bool is_system_fault = error == EIO || error == ENOMEM || error == ESTALE;
        return was_allowed || is_system_fault ? stop_on_error(resolution, error)
                                              : stop(resolution, PRESENCE_OUTSIDE, NULL);
    }
    const char *inside = text_is(real, tree->real_root) ? "" : path_beneath(real, tree->real_root);
    if (inside)
        return descend(resolution, &tree->root, text_clone(tree->arena, inside), NULL);
    const char *folder_path = path_dirname(tree->arena, real);
    if (!resolution->may_leave && !is_cached_blob(tree, real))
        return stop(resolution, PRESENCE_OUTSIDE, NULL);
    Node *folder = outside_folder(resolution, folder_path);
    return folder ? descend(resolution, folder, text_clone(tree->arena, path_basename(real)), NULL) : NULL;
}

static Node *follow_link(Resolution *resolution, const Node *link)
{
    Tree *tree = resolution->tree;
    char target[PATH_MAX];
    if (++resolution->links > limit_value(LIMIT_LINKS))
        return stop(resolution, PRESENCE_UNREADABLE, "its links form a loop, or pass the link count limit");
    int error = tree->store->type->read_link(&tree->session, link, target);
    if (error)
        return stop_on_error(resolution, error);
    const char *path = path_normalise(tree->arena, text_clone(tree->arena, target), false);
    const char *outer_target = resolution->link_target;
    resolution->link_target = outer_target ? outer_target : path;
    Node *node = *path == '/' ? leave_tree(resolution, path) : descend(resolution, link->parent, path, NULL);
    resolution->link_target = outer_target;
    return node;
}

static void append_name(char path[PATH_MAX], const char *name)
{
    size_t length = strlen(path);
    size_t size = strlen(name) + 1;
    if (length + 1 + size > PATH_MAX)
        return;
    if (length)
        path[length++] = '/';
    memcpy(path + length, name, size);
}

/* `spelling` receives the names as found on disk; a link's own target must be spelt exactly. */
static Node *descend(Resolution *resolution, Node *node, const char *path, char *spelling)
{
    while (node && *path) {
        char name[NAME_MAX + 1] = {0};
        size_t length = span_until(path, '/');
        if (length > NAME_MAX || node->kind != NODE_FOLDER)
            return stop(resolution, PRESENCE_MISSING, NULL);
        bool climbs = text_is(memcpy(name, path, length), "..");
        if (climbs && !node->parent)
            return leave_tree(resolution,
                              path_join(resolution->tree->arena, absolute_path(resolution->tree, node), path));
        if (climbs)
            node = node->parent;
        else if (resolution->tree->store->lacks_listing)
            node = ask_for_child(resolution, node, name, path[length] ? NODE_FOLDER : NODE_FILE);
        else
            node = find_child(resolution, node, name, spelling != NULL);
        path += length + (path[length] == '/');
        if (!node)
            break;
        node->is_claimed |= resolution->claim;
        if (spelling)
            append_name(spelling, climbs ? name : node->name);
        if (node->kind == NODE_LINK)
            node = follow_link(resolution, node);
    }
    return node;
}

Lookup tree_resolve_named(Tree *tree, const char *path)
{
    Resolution resolution = {.tree = tree, .may_leave = true, .result = {.path = path}};
    resolution.result.node = leave_tree(&resolution, path);
    return resolution.result;
}

Lookup tree_resolve(Tree *tree, const char *path, bool claim)
{
    if (path_escapes(path))
        return (Lookup){.presence = PRESENCE_UNSAFE, .path = path};
    char spelling[PATH_MAX];
    spelling[0] = '\0';
    Resolution resolution = {.tree = tree, .claim = claim, .may_leave = tree->options->follow_symlinks};
    Node *node = descend(&resolution, &tree->root, path, spelling);
    Lookup result = resolution.result;
    result.node = node;
    result.respelled &= node != NULL;
    result.path = result.respelled ? text_clone(tree->arena, spelling) : path;
    return result;
}
