#include "layout/units.h"

#include "base/path.h"
#include "base/text.h"
#include "names/classify.h"
#include "names/stem.h"
#include "names/step.h"

/* What a folder's listed names say of it. */
typedef struct {
    bool is_whole; /* it is one model, or holds one that names other files, with all that lies beneath it */
    bool has_model, has_config;
} FolderHints;

typedef struct {
    Arena *arena;
    Map hints;         /* by folder */
    Map first_sibling; /* by folder, the first one in it that has a model and a config */
    Map entries;       /* by unit, the first entry in it */
    size_t *unit_of;
} Grouper;

static bool is_named_for_a_rank(const char *name)
{
    return has_word_nocase(name, "rank consolidated shard layer");
}

static bool marks_a_whole(const char *path, NameClass name)
{
    return format_has(name.format, FORMAT_NAMES_SHARDS | FORMAT_NAMES_DATA) ||
           name_has(name, NAME_MARKS_MODEL | NAME_MAY_NAME_DATA) || text_is(path_extension(path), "distcp") ||
           word_in(path_basename(path), "model_index.json modules.json Manifest.json _METADATA .metadata .zgroup");
}

static void take_hints(Grouper *grouper, const FileClaim *claim)
{
    const char *folder = path_dirname(grouper->arena, claim->path);
    FolderHints *hints = map_get(&grouper->hints, folder);
    if (!hints && (hints = NEW(grouper->arena, FolderHints)))
        map_put(grouper->arena, &grouper->hints, folder, hints);
    if (!hints)
        return;
    NameClass name = classify(claim->path);
    hints->is_whole |= marks_a_whole(claim->path, name);
    hints->has_model |= name.role == ROLE_CHECKPOINT || role_holds_weights(claim->role) || hints->is_whole ||
                        name_has(name, NAME_MODEL_ENDING);
    hints->has_config |= name_has(name, NAME_USUAL_CONFIG);
    if (!hints->has_model || !hints->has_config || !*folder)
        return;
    const char *parent = path_dirname(grouper->arena, folder);
    const char *first = map_get(&grouper->first_sibling, parent);
    if (!first || strcmp(folder, first) < 0)
        map_put(grouper->arena, &grouper->first_sibling, parent, folder);
}

static FolderHints hints_of(const Grouper *grouper, const char *folder)
{
    const FolderHints *hints = map_get(&grouper->hints, folder);
    return hints ? *hints : (FolderHints){0};
}

/* The topmost folder that is one model with all beneath it, or NULL. A step's folder is, and starts anew. */
static const char *find_whole(const Grouper *grouper, const char *path)
{
    const char *whole = hints_of(grouper, "").is_whole ? "" : NULL;
    const char *parent = "";
    Count step = {0};
    for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        const char *folder = text_copy(grouper->arena, path, (size_t)(end - path));
        Count named = step_in_name(path_basename(folder));
        if (named.known && !count_is(step, named.value)) {
            step = named;
            whole = folder;
        }
        if (!whole && is_named_for_a_rank(path_basename(folder)))
            whole = parent;
        if (!whole && hints_of(grouper, folder).is_whole)
            whole = folder;
        parent = folder;
    }
    return whole;
}

/* Whether it can be nothing but a model by itself, in one or more formats or numbered parts. */
static bool stands_alone(Arena *arena, const char *path)
{
    NameClass name = classify(path);
    return name.format && name.role == ROLE_CHECKPOINT && !is_named_for_a_rank(path_basename(path)) &&
           !has_usual_stem(arena, plain_stem(arena, path));
}

static const char *unit_of_path(const Grouper *grouper, const char *path)
{
    Arena *arena = grouper->arena;
    const char *folder = path_dirname(arena, path);
    const char *whole = find_whole(grouper, path);
    Count step = step_in_name(path_basename(path));
    if (step.known && (!whole || text_is(whole, folder)))
        return text_format(arena, "%s//%s", folder, show_plain(step.value).text);
    if (whole)
        return whole;
    FolderHints hints = hints_of(grouper, folder);
    if (stands_alone(arena, path) || (!hints.has_model && !hints.has_config))
        return text_format(arena, "%s/%s/", folder, plain_stem(arena, path));
    /* That a folder has lost its weights shows only beside one that has them. */
    const char *sibling =
        hints.has_model || !*folder ? NULL : map_get(&grouper->first_sibling, path_dirname(arena, folder));
    return sibling ? sibling : folder;
}

static size_t first_of_unit(size_t *unit_of, size_t entry)
{
    while (unit_of[entry] != entry) {
        unit_of[entry] = unit_of[unit_of[entry]];
        entry = unit_of[entry];
    }
    return entry;
}

static void add_to_unit(Grouper *grouper, const char *unit, size_t entry)
{
    size_t *unit_of = grouper->unit_of;
    const size_t *earlier = map_get(&grouper->entries, unit);
    if (!earlier) {
        map_put(grouper->arena, &grouper->entries, unit, &unit_of[entry]);
        return;
    }
    size_t a = first_of_unit(unit_of, (size_t)(earlier - unit_of));
    size_t b = first_of_unit(unit_of, entry);
    unit_of[max_u64(a, b)] = (size_t)min_u64(a, b);
}

/* A config or a tokenizer that entries share does not hold them together: each machine can read it. */
static void place_entry(Grouper *grouper, const Entry *entry, size_t index)
{
    EACH (const FileClaim, claim, &entry->files) {
        if (claim->locate == LOCATE_IN_FOLDER)
            add_to_unit(grouper, claim->path, index);
        else if (claim == entry->files.items ||
                 role_holds_weights(claim->role ? claim->role : classify(claim->path).role))
            add_to_unit(grouper, unit_of_path(grouper, claim->path), index);
    }
    /* A run's final model is compared with the step that it copies. */
    if (entry->series && entry->series->copy_of && entry->series->copy_of->files.count)
        add_to_unit(grouper, unit_of_path(grouper, entry->series->copy_of->files.items[0].path), index);
}

size_t *group_into_units(Arena *arena, const Manifest *manifest)
{
    size_t count = manifest->entries.count;
    Arena scratch = {0};
    Grouper grouper = {.arena = &scratch, .unit_of = NEW_ARRAY(arena, size_t, count)};
    if (!grouper.unit_of)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        grouper.unit_of[i] = i;
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            take_hints(&grouper, claim);
    }
    for (size_t i = 0; i < count; i++)
        place_entry(&grouper, manifest->entries.items[i], i);
    for (size_t i = 0; i < count; i++)
        grouper.unit_of[i] = first_of_unit(grouper.unit_of, i);
    arena_discard(&scratch, arena);
    return arena->failed ? NULL : grouper.unit_of;
}
