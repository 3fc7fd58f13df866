#include "engine/selection.h"

#include "base/path.h"
#include "names/stem.h"

enum { MOST_NAMES_LISTED = 40 };

static bool has_part(Arena *arena, const Entry *entry, const char *name)
{
    Strings paths = {0};
    EACH (const FileClaim, claim, &entry->files) {
        if (path_is_in(claim->path, name))
            return true;
        if (role_holds_weights(claim->role))
            PUSH(arena, &paths, claim->path);
    }
    return names_part_of_entry(arena, &paths, name);
}

/* An entry's own name outranks a glob, and the name of a part of it, such as a pipeline's `unet`. */
static bool select_matching(Arena *arena, Skip *skips, const Manifest *manifest, const char *name, bool may_be_glob)
{
    const Entry *named = map_get(&manifest->by_name, name);
    bool is_glob = may_be_glob && strpbrk(name, "*?[");
    bool has_match = false;
    for (size_t i = 0; i < manifest->entries.count; i++) {
        const Entry *entry = manifest->entries.items[i];
        if (named ? entry != named : !has_part(arena, entry, name) && !(is_glob && path_matches(entry->name, name)))
            continue;
        skips[i] = SKIP_NONE;
        has_match = true;
    }
    return has_match;
}

static void refuse_name(ckptcheck_result *result, Arena *arena, const Manifest *manifest, const char *name)
{
    Strings names = {0};
    for (size_t i = 0; i < manifest->entries.count; i++)
        PUSH(arena, &names, manifest->entries.items[i]->name);
    refuse(result, "--only: the manifest has no entry '%s'; it has: %s", name,
           names.count ? text_list(arena, &names, MOST_NAMES_LISTED) : "none");
}

Skip *select_entries(ckptcheck_result *result, Arena *arena, const Options *options, const Manifest *manifest)
{
    Skip *skips = NEW_ARRAY(arena, Skip, manifest->entries.count);
    if (!skips || !options->only.count)
        return skips;
    for (size_t i = 0; i < manifest->entries.count; i++)
        skips[i] = SKIP_NOT_SELECTED;
    for (size_t i = 0; i < options->only.count; i++) {
        bool has_match = select_matching(arena, skips, manifest, options->only.items[i], true);
        if (has_match && options->only_has_matched)
            options->only_has_matched[i] = true;
        if (!has_match && !options->only_has_matched) {
            refuse_name(result, arena, manifest, options->only.items[i]);
            return NULL;
        }
    }
    for (size_t i = 0; i < options->expect.count; i++)
        select_matching(arena, skips, manifest, options->expect.items[i], false);
    return skips;
}
