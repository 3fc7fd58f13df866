#include "observe/release_marks.h"

#include "base/path.h"
#include "model/signature.h"
#include "names/classify.h"
#include "observe/choice.h"

typedef struct {
    bool has_manifest, has_possible_manifest, has_signature;
    bool has_list_of_parts; /* a shard index or sidecars, which a release around them covers */
    bool has_download_records;
} ReleaseMarks;

static const Node *find_beneath(Tree *tree, Node *folder, const char *path)
{
    size_t length = span_until(path, '/');
    tree_list(tree, folder);
    for (Node *child = folder->children; child && child < folder->children + folder->count; child++) {
        if (strlen(child->name) != length || !starts_with_nocase(path, child->name))
            continue;
        if (!path[length])
            return child;
        if (child->kind == NODE_FOLDER)
            return find_beneath(tree, child, path + length + 1);
    }
    return NULL;
}

static ReleaseMarks marks_of(Tree *tree, const Ranking *ranking, Node *folder)
{
    ReleaseMarks marks = {.has_download_records = find_beneath(tree, folder, ".cache/huggingface/download") != NULL};
    for (const Node *child = folder->children; child && child < folder->children + folder->count; child++) {
        ManifestRank rank = child->kind == NODE_FOLDER ? RANK_NONE : rank_of_name(ranking, child->name);
        if (rank == RANK_INDEX || rank == RANK_SIDECAR)
            marks.has_list_of_parts = true;
        else if (rank == RANK_POSSIBLE)
            marks.has_possible_manifest = true;
        else if (rank != RANK_NONE)
            marks.has_manifest = true;
        marks.has_signature |= child->kind != NODE_FOLDER && text_is(child->name, SIGNATURE_NAME);
    }
    EACH (const RankedPath, nested, &ranking->nested)
        marks.has_manifest |= find_beneath(tree, folder, nested->path) != NULL;
    return marks;
}

static bool has_sure_mark(ReleaseMarks marks)
{
    return marks.has_manifest || marks.has_signature || marks.has_list_of_parts || marks.has_download_records;
}

/* Those of folders that may be releases themselves do not count. */
static bool holds_checkpoint(const MetFolder *met, Node *folder, size_t depth)
{
    Node *end = folder->count ? folder->children + folder->count : folder->children;
    for (const Node *child = folder->children; child != end; child++)
        if (child->kind != NODE_FOLDER && classify(child->name).role == ROLE_CHECKPOINT)
            return true;
    for (Node *child = folder->children; child != end && depth < limit_value(LIMIT_DEPTH); child++)
        if (child->kind == NODE_FOLDER && !is_tool_folder(child->name) &&
            !has_sure_mark(marks_of(met->tree, met->ranking, child)) && holds_checkpoint(met, child, depth + 1))
            return true;
    return false;
}

/* In the Hugging Face cache: models--OWNER--NAME/snapshots/COMMIT. */
static bool is_snapshot(Arena *arena, const char *real)
{
    if (!digest_parse_git(path_basename(real)).known)
        return false;
    const char *parent = path_dirname(arena, real);
    return text_is(path_basename(parent), "snapshots") && strstr(path_basename(path_dirname(arena, parent)), "s--");
}

/* A release may hold a Core ML package or a web page, each with a manifest that is none of ours. */
static bool makes_release(const MetFolder *folder, ReleaseMarks marks, const FoundManifest *found)
{
    if (!found->manifest) {
        bool is_broken = !found->is_absent && found->fault.kind != FAULT_UNSUPPORTED;
        return is_broken && (!folder->is_in_release || holds_checkpoint(folder, folder->node, 0));
    }
    if (folder->is_in_release)
        return !found->gives_way && manifest_lists_weights(found->manifest);
    return has_sure_mark(marks) || !found->gives_way;
}

static FolderKind judge_by_reading(const MetFolder *folder, ReleaseMarks marks)
{
    Arena scratch = {0};
    Tree tree;
    FolderKind kind = FOLDER_RELEASE; /* whose run will say why it cannot be opened */
    if (!tree_open(&tree, &scratch, folder->tree->options, folder->path)) {
        FoundManifest found = choose_manifest(&tree, folder->path, false);
        if (!makes_release(folder, marks, &found))
            kind = marks.has_manifest ? FOLDER_WITH_LOOKALIKE : FOLDER_PLAIN;
    }
    tree_close(&tree);
    arena_discard(&scratch, folder->tree->arena);
    return kind;
}

FolderKind judge_folder(const MetFolder *folder)
{
    ReleaseMarks marks = marks_of(folder->tree, folder->ranking, folder->node);
    bool may_have_manifest = marks.has_manifest || marks.has_possible_manifest;
    if (marks.has_signature)
        return FOLDER_RELEASE;
    if (folder->is_in_release)
        return may_have_manifest ? judge_by_reading(folder, marks) : FOLDER_PLAIN;
    marks.has_download_records |= is_snapshot(folder->tree->arena, folder->real);
    if (has_sure_mark(marks) && holds_checkpoint(folder, folder->node, 0))
        return FOLDER_RELEASE;
    return may_have_manifest || marks.has_list_of_parts ? judge_by_reading(folder, marks) : FOLDER_PLAIN;
}
