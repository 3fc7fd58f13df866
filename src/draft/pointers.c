/*
 * create --lfs-pointers. An entry whose weights are pointers cannot be drafted again, so it is kept as published, and
 * takes the place of what was drafted from its files. The check then holds the pointers to it.
 */
#include "draft/drafter.h"

typedef struct {
    const FileClaim *claim;
    DraftEntry *entry;
} KeptFile;

typedef struct {
    Drafter *drafter;
    Arena *arena;
    DraftEntries kept;
    Map kept_by_name;
    Map kept_files; /* by path, the first KeptFile */
    Map is_listed;  /* the other paths that have an entry */
} Keeping;

static bool is_of_weights(const FileClaim *claim, const File *file)
{
    Role role = claim->role == ROLE_UNSTATED && file ? file->role : claim->role;
    return role_holds_weights(role) || role == ROLE_DATA;
}

void note_published_claims(Drafter *drafter)
{
    const Manifest *manifest = drafter->scope.published;
    for (size_t i = 0; drafter->draft->keeps_pointers && i < manifest->entries.count; i++)
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files)
            map_put(drafter->arena, &drafter->published_claims, claim->path, claim);
}

bool points_at_no_weights(const Drafter *drafter, const File *file)
{
    const FileClaim *claim = file->content == CONTENT_POINTER ? map_get(&drafter->published_claims, file->path) : NULL;
    return claim && !is_of_weights(claim, file);
}

static bool has_pointer_for_weights(const Drafter *drafter, const Entry *published)
{
    EACH (const FileClaim, claim, &published->files) {
        const File *file = sealed_file(drafter, claim->path);
        if (file && file->content == CONTENT_POINTER && is_of_weights(claim, file))
            return true;
    }
    return false;
}

/* The weights and the config were checked against each other, so a change to either is left for the check to refuse. */
static bool is_sealed_anew(const FileClaim *claim, const File *file)
{
    return file && file->content != CONTENT_POINTER && !is_of_weights(claim, file) && claim->role != ROLE_CONFIG &&
           !digest_equal(&claim->digest, &file->found.sha256);
}

static void keep_entry(Keeping *keeping, const Entry *published)
{
    Arena *arena = keeping->arena;
    DraftEntry *entry = NEW(arena, DraftEntry);
    if (!entry || !PUSH(arena, &keeping->kept, entry))
        return;
    *entry = (DraftEntry){.sealed = {.name = published->name, .is_kept = true}, .folder = "", .stem = ""};
    map_put(arena, &keeping->kept_by_name, published->name, entry);
    EACH (const FileClaim, claim, &published->files) {
        const File *file = sealed_file(keeping->drafter, claim->path);
        if (options_exclude(keeping->drafter->plan->options, claim->path))
            map_add(arena, &entry->sealed.dropped, claim->path);
        else if (is_sealed_anew(claim, file))
            PUSH(arena, &entry->sealed.others, (SealedFile){file, claim->role, claim->is_common});
        if (!map_get(&keeping->kept_files, claim->path))
            map_put(arena, &keeping->kept_files, claim->path,
                    arena_copy(arena, &(KeptFile){claim, entry}, 1, sizeof(KeptFile)));
    }
}

/* The kept entry that the drafted one is another form of, or NULL. */
static DraftEntry *kept_form_of(const Keeping *keeping, const SealedEntry *drafted)
{
    const KeptFile *own = map_get(&keeping->kept_files, drafted->checkpoint->path);
    if (own)
        return own->entry;
    DraftEntry *namesake = map_get(&keeping->kept_by_name, drafted->name);
    EACH (const SealedFile, other, &drafted->others) {
        const KeptFile *kept = map_get(&keeping->kept_files, other->file->path);
        if (kept && kept->entry == namesake && is_of_weights(kept->claim, other->file))
            return namesake;
    }
    return NULL;
}

/* A new entry shares tokenizers and the like with the kept ones, but does not take over what is theirs. */
static void settle_drafted(Keeping *keeping, SealedEntry *entry)
{
    if (map_get(&keeping->kept_by_name, entry->name))
        entry->name = entry->checkpoint->path;
    map_add(keeping->arena, &keeping->is_listed, entry->checkpoint->path);
    if (entry->config)
        map_add(keeping->arena, &keeping->is_listed, entry->config->path);
    size_t count = 0;
    EACH (const SealedFile, other, &entry->others) {
        const KeptFile *kept = map_get(&keeping->kept_files, other->file->path);
        if (kept && (other->is_common || is_of_weights(kept->claim, other->file)))
            continue;
        map_add(keeping->arena, &keeping->is_listed, other->file->path);
        entry->others.items[count++] = *other;
    }
    entry->others.count = count;
}

static void add_if_new(Keeping *keeping, DraftEntry *kept, SealedFile sealed)
{
    if (!sealed.file || map_get(&keeping->kept_files, sealed.file->path))
        return;
    bool is_first = map_add(keeping->arena, &keeping->is_listed, sealed.file->path);
    if (is_first || !sealed.is_common)
        PUSH(keeping->arena, &kept->sealed.others, sealed);
}

static void take_new_files(Keeping *keeping, DraftEntry *kept, const SealedEntry *drafted)
{
    add_if_new(keeping, kept, (SealedFile){.file = drafted->checkpoint, .role = ROLE_CHECKPOINT});
    add_if_new(keeping, kept, (SealedFile){.file = drafted->config, .role = ROLE_OTHER});
    EACH (const SealedFile, other, &drafted->others)
        add_if_new(keeping, kept, *other);
}

void keep_pointer_entries(Drafter *drafter)
{
    const Manifest *manifest = drafter->scope.published;
    Keeping keeping = {.drafter = drafter, .arena = drafter->arena};
    for (size_t i = 0; drafter->draft->keeps_pointers && i < manifest->entries.count; i++)
        if (has_pointer_for_weights(drafter, manifest->entries.items[i]))
            keep_entry(&keeping, manifest->entries.items[i]);
    if (!keeping.kept.count || drafter->arena->failed)
        return;

    DraftEntries entries = {0};
    DraftEntries replaced = {0};
    for (size_t i = 0; i < drafter->draft->entries.count; i++) {
        DraftEntry *drafted = drafter->draft->entries.items[i];
        DraftEntries *list = kept_form_of(&keeping, &drafted->sealed) ? &replaced : &entries;
        PUSH(drafter->arena, list, drafted);
    }
    for (size_t i = 0; i < entries.count; i++)
        settle_drafted(&keeping, &entries.items[i]->sealed);
    for (size_t i = 0; i < replaced.count; i++)
        take_new_files(&keeping, kept_form_of(&keeping, &replaced.items[i]->sealed), &replaced.items[i]->sealed);
    /* A pointer that only its content would mark as a checkpoint makes no entry for the files around it. */
    for (size_t i = 0; i < drafter->files.count; i++)
        add_if_new(&keeping, keeping.kept.items[0], (SealedFile){drafter->files.items[i], ROLE_OTHER, true});
    for (size_t i = 0; i < keeping.kept.count; i++)
        PUSH(drafter->arena, &entries, keeping.kept.items[i]);
    drafter->draft->entries = entries;
    drafter->has_kept_entries = true;
}
