#include "observe/listed_manifest.h"

#include "base/path.h"
#include "dialect/dialect.h"
#include "dialect/ranking.h"
#include "names/classify.h"
#include "observe/revision_manifests.h"
#include "syntax/json.h"

#define DOWNLOAD_FOLDER ".cache/huggingface"
#define RECORD_ENDING ".metadata"

enum { MOST_NAMES_SHOWN = 4 };

static Loader start_manifest(Arena *arena, const char *path, const char *dialect, Fault *fault)
{
    Manifest manifest = {.path = path, .dialect = dialect, .traits = {.owns_root = true}};
    return (Loader){.arena = arena, .manifest = arena_copy(arena, &manifest, 1, sizeof manifest), .fault = fault};
}

static void add_file(Loader *loader, const char *path, Count bytes, Digest digest)
{
    Entry *entry = loader_entry(loader, path, 0);
    if (entry)
        loader_claim(loader, entry, (FileClaim){.path = path, .bytes = bytes, .digest = digest});
}

static Manifest *finish_manifest(const Loader *loader)
{
    if (loader->arena->failed || loader->fault->kind)
        return NULL;
    note_steps_in_paths(loader->arena, loader->manifest);
    SORT(&loader->manifest->entries, compare_entries_by_step);
    return loader->manifest;
}

/* ---- Listings ---- */

static Map paths_named(Arena *arena, const Manifest *manifest)
{
    Map named = {0};
    for (size_t i = 0; i < manifest->entries.count; i++) {
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files) {
            const char *folder = claim->folder ? claim->folder : manifest->traits.label_folder;
            map_add(arena, &named, claim->path);
            if (folder)
                map_add(arena, &named, path_join(arena, folder, claim->path));
            if (claim->likelier_path)
                map_add(arena, &named, claim->likelier_path);
        }
    }
    return named;
}

/* The folder that an upload came from lacks what the Hub adds, and may keep its manifest elsewhere. */
static bool is_excused(Tree *copy, const char *path, const char *manifest_path)
{
    if (options_exclude(copy->options, path))
        return true;
    bool may_be_absent = name_has(classify(path), NAME_GIT_SETTINGS) || (manifest_path && text_is(path, manifest_path));
    return may_be_absent && tree_resolve(copy, path, false).presence == PRESENCE_MISSING;
}

static void add_listed_files(Loader *loader, const Tree *tree)
{
    Arena *arena = loader->arena;
    const Catalog *catalog = tree->store->catalog;
    Tree copy = {0};
    /* A root that cannot be opened is refused when its turn comes. */
    bool has_copy = tree->options->root && !tree_open(&copy, arena, tree->options, tree->options->root);
    const char *manifest_path = path_beneath(loader->manifest->path, tree->real_root);
    Map named = paths_named(arena, loader->manifest);
    EACH (const CatalogFile, file, &catalog->files) {
        if (map_get(&named, file->path) || (has_copy && is_excused(&copy, file->path, manifest_path)))
            continue;
        bool is_new = !map_get(&loader->manifest->by_name, file->path);
        add_file(loader, file->path, count_of(file->size), file->advertised ? *file->advertised : (Digest){0});
        if (is_new && manifest_path && !arena->failed && !loader->fault->kind)
            (*LAST(&loader->manifest->entries))->source = tree->real_root;
    }
    tree_close(&copy);
}

static void note_inner_manifests(Loader *loader, const Catalog *catalog)
{
    Ranking ranking = ranking_of_dialects(loader->arena);
    Strings paths = {0};
    EACH (const CatalogFile, file, &catalog->files)
        if (strchr(file->path, '/') && rank_of_name(&ranking, path_basename(file->path)) <= RANK_COMMON)
            PUSH(loader->arena, &paths, file->path);
    if (paths.count)
        loader_leave_unchecked(loader, text_list(loader->arena, &paths, MOST_NAMES_SHOWN),
                               "a manifest in a folder below is used only with --recursive", 0);
}

Manifest *manifest_of_catalog(Tree *tree, const char *path, Fault *fault)
{
    Loader loader = start_manifest(tree->arena, path, "hub-listing", fault);
    if (!loader.manifest)
        return NULL;
    const Catalog *catalog = tree->store->catalog;
    loader.manifest->revisions = catalog->revisions;
    loader.manifest->traits.promises_weights = catalog->is_for_models && !tree->options->root;
    if (!catalog->revisions.count)
        note_inner_manifests(&loader, catalog);
    add_revision_manifests(&loader, tree, &loader.manifest->revisions);
    add_listed_files(&loader, tree);
    return finish_manifest(&loader);
}

static bool names_each_file(const Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++)
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            if (claim->locate == LOCATE_IN_FOLDER || claim->locate == LOCATE_BLOB)
                return false;
    return true;
}

bool manifest_add_listed_files(Tree *tree, Manifest *manifest, Fault *fault)
{
    if (names_each_file(manifest))
        add_listed_files(&(Loader){.arena = tree->arena, .manifest = manifest, .fault = fault}, tree);
    return !fault->kind && !tree->arena->failed;
}

Strings catalog_files_left_out(Arena *arena, const Catalog *catalog, const Manifest *manifest)
{
    Map named = paths_named(arena, manifest);
    const char *own_path = path_beneath(manifest->path, catalog->store.real_root);
    if (own_path)
        map_add(arena, &named, own_path);
    Strings paths = {0};
    EACH (const CatalogFile, file, &catalog->files)
        if (!map_get(&named, file->path))
            PUSH(arena, &paths, file->path);
    return paths;
}

/* ---- Downloads ---- */

typedef struct {
    Tree *tree;
    Arena *arena;
    Loader loader;
    const char *commit; /* of the first record */
    bool has_several_commits;
    Map interrupted; /* the tags of files whose download began and did not end */
} LocalCopy;

/* A file's tag is its SHA-256 if it is large, and its git id if not. */
static Digest digest_of_tag(const char *tag)
{
    Digest digest = digest_parse_git(tag);
    return digest.known ? digest : digest_parse(tag);
}

/* The tag is one of the parts of such a name, between dots. */
static void note_if_incomplete(LocalCopy *download, const char *name)
{
    if (!ends_with_nocase(name, ".incomplete"))
        return;
    for (const char *part = name; part; part = strchr(part + 1, '.')) {
        part += *part == '.';
        map_add(download->arena, &download->interrupted, text_copy(download->arena, part, hex_run(part)));
    }
}

/* Its lines are the commit, the tag and a time. */
static void read_record(LocalCopy *download, const char *record_path, const char *path)
{
    Arena *arena = download->arena;
    const Node *node = tree_resolve(download->tree, record_path, false).node;
    size_t length = 0;
    Fault fault = {0};
    const uint8_t *bytes =
        node && node->kind == NODE_FILE ? tree_read_file(download->tree, node, LIMIT_KEY_BYTES, &length, &fault) : NULL;
    const char *text = bytes ? text_copy(arena, (const char *)bytes, length) : "";
    const char *commit = text_copy(arena, text, strcspn(text, "\r\n"));
    text += strlen(commit);
    text += strspn(text, "\r\n");
    Digest digest = digest_of_tag(text_copy(arena, text, strcspn(text, "\r\n")));
    add_file(&download->loader, path, (Count){0}, digest);
    if (!digest.known || !digest_parse_git(commit).known)
        return;
    download->has_several_commits |= download->commit && !text_is(commit, download->commit);
    download->commit = commit;
}

/* A snapshot's file is a link to a blob that is named by its tag. That blob may be a link to one that is not. */
static void read_link(LocalCopy *download, const Node *link, const char *path)
{
    char target[PATH_MAX];
    Tree *tree = download->tree;
    int error = tree->store->type->read_link(&tree->session, link, target);
    store_fail_if_own_trouble(download->arena, error);
    bool is_to_blob = !error && text_is(path_basename(path_dirname(download->arena, target)), "blobs");
    Digest digest = is_to_blob ? digest_of_tag(path_basename(target)) : (Digest){0};
    if (digest.known || error)
        add_file(&download->loader, path, (Count){0}, digest);
}

/* `records` is the path of the folder that they start at, or NULL in a snapshot. */
static void read_folder(LocalCopy *download, Node *folder, const char *records, const char *path, size_t depth)
{
    Arena *arena = download->arena;
    tree_list(download->tree, folder);
    if (folder->error)
        loader_leave_unchecked(&download->loader, text_format(arena, "%s/", path), "its records cannot be listed", 0);
    for (Node *child = folder->children; child && child < folder->children + folder->count; child++) {
        const char *below = path_join(arena, path, child->name);
        note_if_incomplete(download, child->name);
        if (child->kind == NODE_FOLDER && within_limit(download->loader.fault, LIMIT_DEPTH, depth))
            read_folder(download, child, records, below, depth + 1);
        else if (!records && child->kind == NODE_LINK)
            read_link(download, child, below);
        else if (records && ends_with_nocase(child->name, RECORD_ENDING) && !text_is(child->name, RECORD_ENDING))
            read_record(download, path_join(arena, records, below),
                        text_copy(arena, below, strlen(below) - strlen(RECORD_ENDING)));
    }
}

/* The files of the whole commit, which huggingface_hub 1.22 and later keep. NULL if they are not known. */
static const Doc *files_of_commit(const LocalCopy *download, const char *owner)
{
    if (!download->commit || download->has_several_commits)
        return NULL;
    Arena *arena = download->arena;
    const char *path = text_format(arena, "%s/trees/%s.json", owner, download->commit);
    const Node *node =
        (*path == '/' ? tree_resolve_named(download->tree, path) : tree_resolve(download->tree, path, false)).node;
    size_t length = 0;
    Fault fault = {0};
    const uint8_t *bytes = node && node->kind == NODE_FILE
                               ? tree_read_file(download->tree, node, LIMIT_MANIFEST_BYTES, &length, &fault)
                               : NULL;
    const Doc *doc = bytes ? json_parse(arena, (const char *)bytes, length, true, &fault) : NULL;
    const Doc *files = doc_get(doc, "files");
    return count_is(doc_count(doc_get(doc, "format_version")), 1) && doc_is(files, DOC_MAP) ? files : NULL;
}

/* A file that was never asked for is no fault, since downloads may be filtered; one that was begun is. */
static void compare_with_commit(LocalCopy *download, const Doc *files)
{
    Loader *loader = &download->loader;
    Strings absent = {0};
    EACH_ITEM (item, files) {
        const char *large = doc_text(doc_get(item->value, "lfs_sha256"));
        const char *tag = large ? large : doc_text(doc_get(item->value, "blob_id"));
        Digest digest = digest_of_tag(tag);
        Count bytes = doc_count(doc_get(item->value, "size"));
        Entry *entry = map_get(&loader->manifest->by_name, item->key);
        if (entry && entry->files.count && digest_equal(&entry->files.items[0].digest, &digest))
            entry->files.items[0].bytes = bytes;
        else if (!entry && tag && digest.known && map_get(&download->interrupted, tag) &&
                 catalog_accepts_path(item->key))
            add_file(loader, item->key, bytes, digest);
        else if (!entry)
            PUSH(download->arena, &absent, item->key);
    }
    if (absent.count)
        loader_leave_unchecked(loader, text_list(download->arena, &absent, MOST_NAMES_SHOWN),
                               "in the commit, and not downloaded", 0);
}

static const char *snapshot_commit(const Tree *tree)
{
    const char *rest =
        tree->repository ? path_beneath(tree->real_root, path_join(tree->arena, tree->repository, "snapshots")) : NULL;
    return digest_parse_git(rest).known ? rest : NULL;
}

static void read_snapshot(LocalCopy *download)
{
    Tree *tree = download->tree;
    read_folder(download, &tree->root, NULL, "", 0);
    Node *blobs = tree_resolve_named(tree, path_join(tree->arena, tree->repository, "blobs")).node;
    if (!blobs || blobs->kind != NODE_FOLDER)
        return;
    tree_list(tree, blobs);
    for (size_t i = 0; i < blobs->count; i++)
        note_if_incomplete(download, blobs->children[i].name);
}

Manifest *manifest_of_download(Tree *tree, const char *folder, Fault *fault)
{
    Arena *arena = tree->arena;
    LocalCopy download = {.tree = tree, .arena = arena, .commit = snapshot_commit(tree)};
    Node *records = download.commit ? NULL : tree_resolve(tree, DOWNLOAD_FOLDER "/download", false).node;
    if (!download.commit && (!records || records->kind != NODE_FOLDER))
        return NULL;
    download.loader =
        start_manifest(arena, records ? path_join(arena, folder, DOWNLOAD_FOLDER) : folder, "hub-download", fault);
    Manifest *manifest = download.loader.manifest;
    if (!manifest)
        return NULL;
    if (records)
        read_folder(&download, records, DOWNLOAD_FOLDER "/download", "", 0);
    else
        read_snapshot(&download);
    const Doc *files = files_of_commit(&download, records ? DOWNLOAD_FOLDER : tree->repository);
    compare_with_commit(&download, files);
    if (!files)
        loader_leave_unchecked(&download.loader, "files that were not downloaded",
                               download.has_several_commits ? "the files come from more than one commit"
                                                            : "the records do not list the whole commit",
                               0);
    return manifest->entries.count ? finish_manifest(&download.loader) : NULL;
}
