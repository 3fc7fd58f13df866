#include "dialect/sidecars.h"

#include "base/path.h"
#include "dialect/leftovers.h"

/* A sidecar names its file as it was called where it was hashed, which may have been any folder. */
static const char *path_from_root(Arena *arena, const Sidecar *sidecar, const char *path)
{
    const char *stem = path_stem(arena, sidecar->manifest->path);
    const char *name = path_basename(path);
    bool is_own_file = sidecar->beside && sidecar->manifest->entries.count == 1 &&
                       (text_is(name, sidecar->beside) || text_is(name, stem));
    if (is_own_file)
        return path_join(arena, sidecar->folder, sidecar->beside);
    bool starts_at_root = *path == '/' || (*sidecar->folder && path_beneath(path, sidecar->folder));
    return starts_at_root ? path : path_join(arena, sidecar->folder, path);
}

static bool join_entry(Loader *loader, const Sidecar *sidecar, const Entry *part)
{
    Arena *arena = loader->arena;
    Entry *entry = loader_entry(loader, path_from_root(arena, sidecar, part->name), part->line);
    if (!entry)
        return false;
    EACH (const FileClaim, claim, &part->files) {
        FileClaim moved = *claim;
        moved.path = path_from_root(arena, sidecar, claim->path);
        moved.likelier_path = claim->likelier_path ? path_from_root(arena, sidecar, claim->likelier_path) : NULL;
        loader_claim(loader, entry, moved);
    }
    /* Of several sidecars for one file, the one whose digest is checked. */
    if (!entry->source || (part->files.count && digest_equal(&entry->files.items->digest, &part->files.items->digest)))
        entry->source = sidecar->manifest->path;
    EACH (const Defect, defect, &part->defects)
        PUSH(arena, &entry->defects, *defect);
    return true;
}

static bool join_sidecar(Loader *loader, const Sidecar *sidecar)
{
    Manifest *whole = loader->manifest;
    const Manifest *part = sidecar->manifest;
    for (size_t i = 0; i < part->entries.count; i++)
        if (!join_entry(loader, sidecar, part->entries.items[i]))
            return false;
    EACH (const Defect, defect, &part->defects)
        loader_invalid(loader, NULL, 0, "%s: %s", part->path, defect->message);
    if (!part->entries.count && !part->defects.count && !part->unchecked.count)
        loader_invalid(loader, NULL, 0, "%s holds no digest", part->path);
    EACH (const Unchecked, unchecked, &part->unchecked)
        loader_leave_unchecked(loader,
                               text_format(loader->arena, "%s in %s", unchecked->what, path_basename(part->path)),
                               unchecked->why, 0);
    if (!whole->unpaired.count)
        whole->unpaired.first_key = part->unpaired.first_key;
    whole->unpaired.count += part->unpaired.count;
    whole->wrapping = whole->wrapping ? whole->wrapping : part->wrapping;
    whole->secret = whole->secret.kind ? whole->secret : part->secret;
    return true;
}

Manifest *sidecars_join(Arena *arena, const Sidecars *sidecars, Fault *fault)
{
    const Manifest *first = sidecars->items->manifest;
    Manifest whole = {.path = first->path, .dialect = first->dialect, .traits = first->traits};
    Loader loader = {.arena = arena, .manifest = &whole, .fault = fault};
    EACH (const Sidecar, sidecar, sidecars)
        if (!join_sidecar(&loader, sidecar))
            return NULL;
    record_weaker_digests(&loader);
    note_steps_in_paths(arena, &whole);
    return arena_copy(arena, &whole, 1, sizeof whole);
}
