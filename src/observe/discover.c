#include "observe/discover.h"

#include "base/limit.h"
#include "base/path.h"
#include "store/local_path.h"

typedef enum { RANK_MANIFEST, RANK_LIST, RANK_RUN, RANK_INDEX, RANK_NONE } Rank;

static Rank rank_of(const char *name)
{
    if (*name == '.')
        return RANK_NONE;
    if (text_is_nocase(name, "manifest.json"))
        return RANK_MANIFEST;
    if (word_in_nocase(name, "sha256sums checksums.json") || ends_with_nocase(name, "manifest.json") ||
        ends_with_nocase(name, "manifest.yaml") || ends_with_nocase(name, "manifest.yml"))
        return RANK_LIST;
    return ends_with_nocase(name, ".index.json") ? RANK_INDEX : RANK_NONE;
}

static const char *choose_manifest(Tree *tree, const char *folder, Fault *fault)
{
    Strings ranked[RANK_NONE + 1] = {{0}};
    tree_list(tree, &tree->root);
    if (tree->root.error) {
        fail(fault, FAULT_IO, "cannot list %.250s: %s", folder, show_errno(tree->root.error).text);
        return NULL;
    }
    for (size_t i = 0; i < tree->root.count; i++) {
        const Node *child = &tree->root.children[i];
        Strings *peers = &ranked[child->kind == NODE_FOLDER ? RANK_NONE : rank_of(child->name)];
        PUSH(tree->arena, peers, child->name);
    }
    for (Rank rank = 0; rank < RANK_NONE; rank++) {
        Lookup status = rank == RANK_RUN ? tree_resolve(tree, "run_logs/training_status.json", false) : (Lookup){0};
        if (status.path && status.presence != PRESENCE_MISSING)
            return status.path;
        if (ranked[rank].count == 1)
            return ranked[rank].items[0];
        if (ranked[rank].count) {
            fail(fault, FAULT_MALFORMED,
                 "%.100s has more than one manifest, which is ambiguous: %s; name the one to use", folder,
                 text_list(tree->arena, &ranked[rank], 6));
            return NULL;
        }
    }
    fail(fault, FAULT_IO,
         "no manifest in %.150s: looked for manifest.json, SHA256SUMS, checksums.json, *manifest.{json,yaml,yml}, "
         "run_logs/training_status.json and *.index.json; name one, or write one with 'ckptcheck create'",
         folder);
    return NULL;
}

/* A manifest that was found, not named, is a file of the release: it gets no more trust than the others. */
static bool fetch_from_tree(Tree *tree, ManifestFile *file, Fault *fault)
{
    const char *name = choose_manifest(tree, file->named_folder, fault);
    if (!name)
        return false;
    file->path = path_join(tree->arena, file->named_folder, name);
    Lookup lookup = tree_resolve(tree, name, false);
    if (lookup.presence == PRESENCE_OUTSIDE)
        return fail(fault, FAULT_IO, "it is a link that leaves the folder; pass --follow-symlinks if you trust it");
    if (!lookup.node || lookup.node->kind != NODE_FILE)
        return fail(fault, FAULT_IO, "cannot read it: %s",
                    lookup.presence == PRESENCE_DANGLING ? "it is a dangling link"
                    : lookup.detail                      ? lookup.detail
                                                         : "it is not a regular file");
    file->bytes = tree_read_file(tree, lookup.node, LIMIT_MANIFEST_BYTES, &file->length, fault);
    return file->bytes != NULL;
}

bool manifest_fetch(Plan *plan, Arena *arena, const Options *options, const char *path, ManifestFile *file,
                    Fault *fault)
{
    *file = (ManifestFile){0};
    LocalStatus status;
    int error = local_look(path, FOLLOW_LINK, &status);
    if (error)
        return fail(fault, FAULT_IO, "no manifest or folder at %.250s: %s", path, show_errno(error).text);
    path = path_normalise(arena, path, false);
    if (status.kind == NODE_FOLDER) {
        file->named_folder = *path ? path : ".";
        return plan_open(plan, arena, options, file->named_folder, fault) && fetch_from_tree(&plan->tree, file, fault);
    }
    file->path = path;
    if (status.kind != NODE_FILE && !status.is_pipe)
        return fail(fault, FAULT_IO, "cannot read it: it is not a regular file");
    file->bytes = local_read_all(arena, path, FOLLOW_LINK, LIMIT_MANIFEST_BYTES, &file->length, fault);
    return file->bytes != NULL;
}

bool manifest_fetch_regular(Arena *arena, const char *path, ManifestFile *file, Fault *fault)
{
    *file = (ManifestFile){.path = path};
    file->bytes = local_read_all(arena, path, KEEP_LINK, LIMIT_MANIFEST_BYTES, &file->length, fault);
    return file->bytes != NULL;
}
