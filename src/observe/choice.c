/* The surest name wins, unless its file has no digests and another's has. */
#include "observe/choice.h"

#include "base/path.h"
#include "dialect/ranking.h"
#include "dialect/sidecars.h"
#include "names/classify.h"

enum { MOST_NAMES_SHOWN = 6, DEEPEST_SIDECAR = 4 };

typedef struct {
    Tree *tree;
    Arena *arena;
    const char *folder;

    Ranking ranking;
    Strings by_rank[RANK_NONE]; /* paths beneath the folder */
    Map without_digests;        /* those that were read, and found to have none */
} Chooser;

/* A manifest that was found, not named, is a file of the release: it gets no more trust than the others. */
static const Node *find_file(Tree *tree, const char *name, Fault *fault)
{
    Lookup lookup = tree_resolve(tree, name, false);
    if (lookup.node && lookup.node->kind == NODE_FILE)
        return lookup.node;
    if (lookup.presence == PRESENCE_OUTSIDE)
        fail(fault, FAULT_IO, "it is a link that leaves the folder; pass --follow-symlinks if you trust it");
    else if (lookup.presence == PRESENCE_DANGLING)
        fail(fault, FAULT_IO, "cannot read it: it is a dangling link");
    else
        fail(fault, FAULT_IO, "cannot read it: %s", lookup.detail ? lookup.detail : "it is not a regular file");
    return NULL;
}

static bool is_broken(const FoundManifest *loaded)
{
    return !loaded->manifest && loaded->fault.kind != FAULT_UNSUPPORTED;
}

/* Lines that are broken may have been digests. */
static bool has_digests(const FoundManifest *loaded)
{
    return loaded->manifest && (loaded->manifest->defects.count || manifest_has_digests(loaded->manifest));
}

static FoundManifest load_file(Chooser *chooser, const char *name)
{
    FoundManifest loaded = {.path = path_join(chooser->arena, chooser->folder, name)};
    size_t length = 0;
    const Node *node = find_file(chooser->tree, name, &loaded.fault);
    const uint8_t *bytes =
        node ? tree_read_file(chooser->tree, node, LIMIT_MANIFEST_BYTES, &length, &loaded.fault) : NULL;
    if (bytes)
        loaded.manifest = manifest_load(chooser->arena, loaded.path, bytes, length, &loaded.fault);
    arena_release(chooser->tree->arena, bytes);
    if (!is_broken(&loaded) && !has_digests(&loaded))
        map_add(chooser->arena, &chooser->without_digests, name);
    return loaded;
}

static FoundManifest load_peers(Chooser *chooser, ManifestRank rank)
{
    const Strings *names = &chooser->by_rank[rank];
    FoundManifest best = load_file(chooser, names->items[0]);
    size_t rivals = is_broken(&best) || has_digests(&best);
    for (size_t i = 1; i < names->count && rivals < 2; i++) {
        FoundManifest next = load_file(chooser, names->items[i]);
        bool is_rival = is_broken(&next) || has_digests(&next);
        best = is_rival ? next : best;
        rivals += is_rival;
    }
    if (names->count == 1 || rivals == 1 || (!rivals && rank > RANK_INDEX))
        return best;
    FoundManifest ambiguous = {0};
    fail(&ambiguous.fault, rivals ? FAULT_MALFORMED : FAULT_UNSUPPORTED,
         "%.100s has more than one manifest, which is ambiguous: %s; name the one to use", chooser->folder,
         text_list(chooser->arena, names, MOST_NAMES_SHOWN));
    return ambiguous;
}

/* `a.pt` for `a.pt.sha256`, or the one `a.*` that is no manifest for `a.sha256`. Names are sorted. */
static const char *file_beside(const Chooser *chooser, const Node *sidecar)
{
    const char *stem = path_stem(chooser->arena, sidecar->name);
    stem = ends_with_nocase(sidecar->name, ".txt") ? path_stem(chooser->arena, stem) : stem;
    const Node *folder = sidecar->parent;
    const Node *first = sidecar;
    while (first > folder->children && starts_with(first[-1].name, stem))
        first--;
    const char *only = NULL;
    size_t count = 0;
    for (const Node *node = first; node < folder->children + folder->count && starts_with(node->name, stem); node++) {
        const char *rest = node->name + strlen(stem);
        if (!*rest)
            return node->name;
        if (*rest == '.' && !strchr(rest + 1, '.') && name_has(classify(node->name), NAME_MODEL_ENDING)) {
            only = node->name;
            count++;
        }
    }
    return count == 1 ? only : NULL;
}

static bool load_sidecar(Chooser *chooser, const Node *node, const char *folder, Sidecars *sidecars,
                         FoundManifest *loaded)
{
    const char *name = path_join(chooser->arena, folder, node->name);
    *loaded = load_file(chooser, name);
    /* So that --complete does not ask for it to be listed. */
    tree_resolve(chooser->tree, name, true);
    return loaded->manifest &&
           PUSH(chooser->arena, sidecars, (Sidecar){loaded->manifest, folder, file_beside(chooser, node)});
}

static bool load_sidecars_in(Chooser *chooser, Node *folder, const char *path, size_t depth, Sidecars *sidecars,
                             FoundManifest *loaded)
{
    tree_list(chooser->tree, folder);
    for (size_t i = 0; i < folder->count; i++) {
        Node *child = &folder->children[i];
        bool is_loaded = true;
        if (child->kind != NODE_FOLDER && rank_of_name(&chooser->ranking, child->name) == RANK_SIDECAR)
            is_loaded = load_sidecar(chooser, child, path, sidecars, loaded);
        else if (child->kind == NODE_FOLDER && depth < DEEPEST_SIDECAR && !is_tool_folder(child->name))
            is_loaded = load_sidecars_in(chooser, child, path_join(chooser->arena, path, child->name), depth + 1,
                                         sidecars, loaded);
        if (!is_loaded)
            return false;
    }
    return true;
}

/* All zeros if there are none. */
static FoundManifest load_sidecars(Chooser *chooser)
{
    Sidecars sidecars = {0};
    FoundManifest loaded = {0};
    if (!load_sidecars_in(chooser, &chooser->tree->root, "", 0, &sidecars, &loaded)) {
        loaded.fault.kind = loaded.fault.kind == FAULT_UNSUPPORTED ? FAULT_MALFORMED : loaded.fault.kind;
        return loaded;
    }
    if (sidecars.count) {
        loaded.path = sidecars.items->manifest->path;
        loaded.manifest = sidecars_join(chooser->arena, &sidecars, &loaded.fault);
    }
    return loaded;
}

static void gather_names(Chooser *chooser)
{
    const Node *root = &chooser->tree->root;
    for (size_t i = 0; i < root->count; i++) {
        const Node *child = &root->children[i];
        ManifestRank rank = child->kind == NODE_FOLDER ? RANK_NONE : rank_of_name(&chooser->ranking, child->name);
        if (rank != RANK_NONE)
            PUSH(chooser->arena, &chooser->by_rank[rank], child->name);
    }
    EACH (const RankedPath, nested, &chooser->ranking.nested) {
        Lookup lookup = tree_resolve(chooser->tree, nested->path, false);
        if (lookup.path && lookup.presence != PRESENCE_MISSING)
            PUSH(chooser->arena, &chooser->by_rank[nested->rank], lookup.path);
    }
}

/* The digest of a tokenizer is no reason to give up an index that accounts for the weights. */
bool manifest_lists_weights(const Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++)
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            if (claim->role == ROLE_CHECKPOINT || name_has(classify(claim->path), NAME_MODEL_ENDING))
                return true;
    return false;
}

static bool is_listed(const Manifest *manifest, const char *path)
{
    for (size_t i = 0; i < manifest->entries.count; i++)
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            if (text_is(claim->path, path))
                return true;
    return false;
}

static bool deserves_mention(Chooser *chooser, const Manifest *chosen, ManifestRank rank, const char *name)
{
    if (text_is(path_join(chooser->arena, chooser->folder, name), chosen->path))
        return false;
    /* An index that is listed is checked as a file. */
    if (rank == RANK_INDEX)
        return !is_listed(chosen, name);
    if (rank != RANK_POSSIBLE)
        return true;
    FoundManifest loaded = map_get(&chooser->without_digests, name) ? (FoundManifest){0} : load_file(chooser, name);
    return has_digests(&loaded);
}

static void mention_others(Chooser *chooser, Manifest *chosen, ManifestRank chosen_rank)
{
    Strings names = {0};
    for (ManifestRank rank = 0; rank < RANK_NONE; rank++) {
        bool are_all_used = rank == RANK_SIDECAR && chosen_rank == RANK_SIDECAR;
        for (size_t i = 0; !are_all_used && i < chooser->by_rank[rank].count; i++)
            if (deserves_mention(chooser, chosen, rank, chooser->by_rank[rank].items[i]))
                PUSH(chooser->arena, &names, chooser->by_rank[rank].items[i]);
    }
    if (names.count)
        PUSH(chooser->arena, &chosen->unchecked,
             (Unchecked){text_list(chooser->arena, &names, MOST_NAMES_SHOWN),
                         names.count == 1 ? "another manifest, which was not used"
                                          : "other manifests, which were not used",
                         0});
}

/* Whether one that has no digests is the answer, should no other have any. */
static bool is_last_resort(const FoundManifest *loaded, ManifestRank rank)
{
    return rank != RANK_POSSIBLE || loaded->manifest;
}

static FoundManifest choose_by_rank(Chooser *chooser, ManifestRank *chosen_rank)
{
    FoundManifest kept = {0};
    for (ManifestRank rank = 0; rank < RANK_NONE && !chooser->arena->failed; rank++) {
        bool has_names = chooser->by_rank[rank].count > 0;
        bool has_kept = kept.manifest || kept.fault.kind;
        FoundManifest loaded = {0};
        if (rank == RANK_SIDECAR && (has_names || !has_kept))
            loaded = load_sidecars(chooser);
        else if (has_names)
            loaded = load_peers(chooser, rank);
        if (!loaded.manifest && !loaded.fault.kind)
            continue;
        bool is_decisive = kept.manifest ? has_digests(&loaded) && manifest_lists_weights(loaded.manifest)
                                         : has_digests(&loaded) || is_broken(&loaded);
        if (is_decisive || (!has_kept && is_last_resort(&loaded, rank))) {
            kept = loaded;
            *chosen_rank = rank;
        }
        if (is_decisive)
            break;
    }
    return kept;
}

/* One that is broken may have been meant to. */
static bool vouches_for_weights(const FoundManifest *loaded)
{
    return loaded->manifest ? has_digests(loaded) && manifest_lists_weights(loaded->manifest) : is_broken(loaded);
}

FoundManifest choose_manifest(Tree *tree, const char *folder, bool lists_ahead)
{
    FoundManifest chosen = {0};
    tree_list(tree, &tree->root);
    if (tree->root.error) {
        fail(&chosen.fault, FAULT_IO, "cannot list %.250s: %s", folder, show_errno(tree->root.error).text);
        return chosen;
    }
    if (lists_ahead)
        tree_start_listing(tree);
    Chooser chooser = {.tree = tree, .arena = tree->arena, .folder = folder};
    chooser.ranking = ranking_of_dialects(tree->arena);
    gather_names(&chooser);
    ManifestRank rank = RANK_NONE;
    chosen = choose_by_rank(&chooser, &rank);
    chosen.is_absent = !chosen.manifest && rank == RANK_NONE && !tree->arena->failed;

    chosen.gives_way = chosen.is_absent || rank == RANK_INDEX || (rank > RANK_INDEX && !vouches_for_weights(&chosen));
    if (chosen.manifest)
        mention_others(&chooser, chosen.manifest, rank);
    else if (chosen.is_absent)
        fail(&chosen.fault, FAULT_IO,
             "no manifest in %.100s: looked for manifest.json, SHA256SUMS, checksums.json, *.sha256, "
             "run_logs/training_status.json, *.index.json and the like; name one, write one with 'ckptcheck create', "
             "pass --no-manifest to check what needs none, or --recursive for the releases beneath it",
             folder);
    return chosen;
}
