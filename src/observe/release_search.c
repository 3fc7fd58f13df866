#include "observe/release_search.h"

#include <errno.h>

#include "base/io.h"
#include "base/path.h"
#include "observe/location.h"
#include "observe/release_marks.h"
#include "store/local_path.h"
#include "store/remote.h"

/* The search of one folder and all beneath it. */
typedef struct {
    ReleaseSearch *search;
    Arena scratch;
    Tree tree;
    Ranking ranking;
    bool has_found; /* a release, even if an earlier path led to it */
} FolderSearch;

static FoundPlace keep_place(Arena *arena, FoundPlace found)
{
    const char *from_top = found.place.from_top;
    return (FoundPlace){{text_clone(arena, found.place.path), from_top ? text_clone(arena, from_top) : NULL},
                        text_clone(arena, found.real),
                        found.error ? text_clone(arena, found.error) : NULL};
}

static void add_once(Arena *arena, FoundPlaces *places, Map *by_real, FoundPlace found)
{
    if (!map_get(by_real, found.real) && PUSH(arena, places, keep_place(arena, found)))
        map_add(arena, by_real, LAST(places)->real);
}

static void add_release(FolderSearch *walk, FoundPlace found)
{
    ReleaseSearch *search = walk->search;
    add_once(search->arena, &search->releases, &search->releases_by_real, found);
    walk->has_found = true;
}

static void add_other(ReleaseSearch *search, FoundPlaces *places, FoundPlace found)
{
    add_once(search->arena, places, &search->others_by_real, found);
}

static FoundPlace place_of_child(Arena *arena, FoundPlace folder, const char *name)
{
    return (FoundPlace){{path_join(arena, folder.place.path, name), path_join(arena, folder.place.from_top, name)},
                        path_join(arena, folder.real, name),
                        NULL};
}

static bool is_excluded(const Options *options, FoundPlace found)
{
    for (size_t i = 0; i < options->exclude.count; i++)
        if (place_matches(&found.place, NULL, options->exclude.items[i]))
            return true;
    return false;
}

/* Only root may list the lost+found of a disk. */
static void add_unlistable(FolderSearch *walk, const Node *folder, FoundPlace found)
{
    if (text_is(folder->name, "lost+found")) {
        add_other(walk->search, &walk->search->hidden_folders, found);
        return;
    }
    found.error =
        text_format(&walk->scratch, "the folder %s may hold releases, and cannot be listed: %s", found.place.path,
                    folder->error ? show_errno(folder->error).text : "it is past the nesting depth limit");
    add_release(walk, found);
}

static void search_folder(FolderSearch *walk, Node *folder, FoundPlace found, bool is_in_release, size_t depth);

static void meet_child(FolderSearch *walk, Node *child, FoundPlace found, bool is_in_release, size_t depth)
{
    ReleaseSearch *search = walk->search;
    const Options *options = walk->tree.options;
    if (text_is(child->name, ".git") || is_own_temporary_name(child->name) || is_excluded(options, found))
        return;
    bool is_searched = !is_tool_folder(child->name) || (options->complete && !is_in_release);
    if (child->kind == NODE_FOLDER && is_searched)
        search_folder(walk, child, found, is_in_release, depth + 1);
    else if (child->kind == NODE_FOLDER && !is_in_release)
        add_other(search, &search->hidden_folders, found);
    else if (child->kind == NODE_LINK && is_searched && !is_in_release)
        PUSH(search->arena, &search->links, keep_place(search->arena, found));
    else if (!is_in_release)
        add_other(search, &search->files, found);
}

static void search_folder(FolderSearch *walk, Node *folder, FoundPlace found, bool is_in_release, size_t depth)
{
    ReleaseSearch *search = walk->search;
    if (depth <= limit_value(LIMIT_DEPTH))
        tree_list(&walk->tree, folder);
    if (!folder->is_listed || folder->error) {
        add_unlistable(walk, folder, found);
        return;
    }
    map_add(search->arena, &search->searched_by_real, text_clone(search->arena, found.real));
    FolderKind kind =
        judge_folder(&(MetFolder){&walk->tree, &walk->ranking, folder, found.place.path, found.real, is_in_release});
    if (kind == FOLDER_RELEASE)
        add_release(walk, found);
    else if (kind == FOLDER_WITH_LOOKALIKE && !is_in_release)
        add_other(search, &search->lookalikes, found);
    is_in_release |= kind == FOLDER_RELEASE;
    for (size_t i = 0; i < folder->count && !walk->scratch.failed; i++) {
        Node *child = &folder->children[i];
        if (child->kind == NODE_FOLDER || !is_in_release)
            meet_child(walk, child, place_of_child(&walk->scratch, found, child->name), is_in_release, depth);
    }
}

/* A repository is held to its listing, which covers all that it holds, unless it has manifests of its own. */
static void search_repository(FolderSearch *walk, FoundPlace top)
{
    search_folder(walk, &walk->tree.root, top, true, 0);
    if (walk->has_found)
        search_folder(walk, &walk->tree.root, top, false, 0);
    else
        add_release(walk, top);
}

/* Returns whether it holds a release. */
static bool search_from(ReleaseSearch *search, const Options *options, FoundPlace top)
{
    FolderSearch walk = {.search = search};
    walk.ranking = ranking_of_dialects(&walk.scratch);
    int error = tree_open(&walk.tree, &walk.scratch, options, top.place.path);
    store_fail_if_own_trouble(&walk.scratch, error);
    if (error)
        top.error = text_format(&walk.scratch, "cannot open the folder %s: %s", top.place.path, show_errno(error).text);
    /* Its own run says that HTTP has no listing. */
    if (error || walk.tree.store->lacks_listing)
        add_release(&walk, top);
    else if (walk.tree.store->catalog)
        search_repository(&walk, top);
    else
        search_folder(&walk, &walk.tree.root, top, false, 0);
    tree_close(&walk.tree);
    arena_discard(&walk.scratch, search->arena);
    return walk.has_found;
}

static void add_dead_end(ReleaseSearch *search, FoundPlace link, int error)
{
    if (error == ENOENT || error == ENOTDIR || error == ELOOP) {
        add_other(search, &search->broken_links, link);
        return;
    }
    link.error = text_format(search->arena, "the link %s may lead to releases, and cannot be followed: %s",
                             link.place.path, show_errno(error).text);
    add_once(search->arena, &search->releases, &search->releases_by_real, link);
}

static void follow_link(ReleaseSearch *search, const Options *options, const char *top, FoundPlace link)
{
    LocalStatus status;
    char real[PATH_MAX];
    int error = local_look(link.place.path, FOLLOW_LINK, &status);
    if (!error && status.kind == NODE_FOLDER)
        error = local_real_path(link.place.path, real);
    store_fail_if_own_trouble(search->arena, error);
    if (error) {
        add_dead_end(search, link, error);
        return;
    }
    if (status.kind != NODE_FOLDER) {
        add_other(search, &search->files, link);
        return;
    }
    bool holds_top = text_is(real, "/") || path_beneath(top, real);
    if (holds_top || map_get(&search->searched_by_real, real))
        return;
    if (options->follow_symlinks || path_beneath(real, top))
        search_from(search, options, (FoundPlace){link.place, real, NULL});
    else
        add_other(search, &search->leaving_links, link);
}

static const char *spell_plainly(Arena *arena, const char *given)
{
    if (is_url(given) || !*given)
        return given;
    const char *path = path_normalise(arena, given, false);
    return *path ? path : ".";
}

static int compare_paths(const void *a, const void *b)
{
    return text_compare_natural(((const FoundPlace *)a)->place.path, ((const FoundPlace *)b)->place.path);
}

/* It has a `from_top` only if it is a folder to search. */
static FoundPlace look_at(Arena *arena, const Options *options, const char *given)
{
    const char *path = spell_plainly(arena, given);
    FoundPlace found = {{path, NULL}, path, NULL};
    char real[PATH_MAX];
    int error = is_url(path) ? 0 : local_real_path(path, real);
    if (!is_url(path) && !error)
        found.real = text_clone(arena, real);
    /* Its own run says what is wrong with it; a pipe has no real path, and may be a manifest all the same. */
    if (!options->recursive)
        return found;
    Location location;
    if (!error)
        error = location_look(arena, options, given, &location);
    if (error) {
        found.error = text_format(arena, "no manifest or folder at %s: %s", given, show_errno(error).text);
        return found;
    }
    if (location.kind != NODE_FOLDER)
        return found;
    found.place.from_top = ".";
    /* The Hub's releases are then all of one commit. */
    if (is_url(given) && !remote_open(options->network, given)->store->lacks_listing)
        found.place.path = found.real = text_clone(arena, location.path);
    return found;
}

bool search_path(ReleaseSearch *search, const Options *options, const char *given)
{
    Arena *arena = search->arena;
    FoundPlace top = look_at(arena, options, given);
    if (!top.place.from_top) {
        add_once(arena, &search->releases, &search->releases_by_real, top);
        return true;
    }
    size_t first = search->releases.count;
    search->top = top.place.path;
    search->links.count = 0;
    bool has_found = search_from(search, options, top);
    /* Links come last, so that a release keeps its own name though `latest` leads to it too. */
    for (size_t i = 0; i < search->links.count && !arena->failed; i++)
        follow_link(search, options, top.real, search->links.items[i]);
    size_t count = search->releases.count - first;
    if (count)
        vec_sort(search->releases.items + first, count, sizeof(FoundPlace), compare_paths);
    return has_found || count;
}

void search_add_failure(ReleaseSearch *search, const char *given, const char *error)
{
    PUSH(search->arena, &search->releases, keep_place(search->arena, (FoundPlace){{given, NULL}, given, error}));
}
