#include "observe/revision_manifests.h"

#include "base/path.h"
#include "observe/choice.h"

/* A series, a blob or a file that must be searched for means nothing among the entries of other revisions. */
static bool can_be_joined(const Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++) {
        const Entry *entry = manifest->entries.items[i];
        if (entry->series)
            return false;
        EACH (const FileClaim, claim, &entry->files)
            if (claim->locate != LOCATE_PATH && claim->locate != LOCATE_IF_PRESENT)
                return false;
    }
    return true;
}

/* A path that leaves its revision stays as it is, and so is refused like one that leaves the root. */
static const char *beneath(Arena *arena, const char *revision, const char *path)
{
    return path && !path_escapes(path) ? path_join(arena, revision, path) : path;
}

static void join_entry(Loader *loader, const char *revision, const Manifest *own, const Entry *part)
{
    Arena *arena = loader->arena;
    const char *name = path_join(arena, revision, part->name);
    Entry *entry = loader_entry(loader, name, part->line);
    if (!entry)
        return;
    *entry = *part;
    entry->name = name;
    entry->source = part->source ? part->source : own->path;
    EACH (FileClaim, claim, &entry->files) {
        if (claim->folder && !claim->likelier_path)
            claim->likelier_path = path_join(arena, claim->folder, claim->path);
        claim->folder = NULL;
        claim->path = beneath(arena, revision, claim->path);
        claim->likelier_path = beneath(arena, revision, claim->likelier_path);
    }
}

static void join_manifest(Loader *loader, const char *revision, const Manifest *own)
{
    Arena *arena = loader->arena;
    Manifest *whole = loader->manifest;
    for (size_t i = 0; i < own->entries.count; i++)
        join_entry(loader, revision, own, own->entries.items[i]);
    EACH (const Defect, defect, &own->defects)
        PUSH(arena, &whole->defects,
             (Defect){defect->rule, 0, text_format(arena, "%s: %s", revision, defect->message)});
    EACH (const Unchecked, gap, &own->unchecked)
        loader_leave_unchecked(loader, text_format(arena, "%s in %s", gap->what, revision), gap->why, 0);
    if (own->schema)
        loader_leave_unchecked(loader, text_format(arena, "the schema in the manifest of %s", revision),
                               "verify that revision by itself", 0);
}

static FoundManifest choose_in_revision(Tree *tree, const char *revision)
{
    Tree inner;
    tree_open_store(&inner, tree->arena, tree->options, tree->store);
    /* The store makes a path of a node's name and those of its parents. */
    inner.root.name = revision;
    inner.root.parent = &tree->root;
    FoundManifest found = choose_manifest(&inner, path_join(tree->arena, tree->real_root, revision), false);
    store_end_session(&inner.session);
    return found;
}

void add_revision_manifests(Loader *loader, Tree *tree, const Revisions *revisions)
{
    EACH (const Revision, revision, revisions) {
        if (loader->arena->failed || loader->fault->kind)
            return;
        FoundManifest found = choose_in_revision(tree, revision->name);
        if (found.gives_way)
            continue;
        if (!found.manifest && found.fault.kind)
            fail(loader->fault, found.fault.kind, "the manifest of %.100s cannot be used: %.250s", revision->name,
                 found.fault.text);
        else if (found.manifest && can_be_joined(found.manifest))
            join_manifest(loader, revision->name, found.manifest);
        else if (found.manifest)
            loader_leave_unchecked(loader, text_format(loader->arena, "the manifest of %s", revision->name),
                                   "it does not simply list files; verify that revision by itself", 0);
    }
}
