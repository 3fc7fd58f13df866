/* An entry that keeps its name keeps its checkpoint and its files, so that the old manifest holds as a baseline. */
#include "draft/drafter.h"

const File *sealed_file(const Drafter *drafter, const char *path)
{
    const Job *job = map_get(&drafter->is_sealed, path) ? map_get(&drafter->plan->jobs_by_path, path) : NULL;
    return job ? &job->file : NULL;
}

static void keep_checkpoint(Arena *arena, SealedEntry *entry, const File *published)
{
    if (published == entry->checkpoint || !published->model)
        return;
    PUSH(arena, &entry->others, (SealedFile){.file = entry->checkpoint, .role = ROLE_CHECKPOINT});
    entry->checkpoint = published;
    entry->model = model_outermost(published->model);
}

static void keep_entry(Drafter *drafter, SealedEntry *entry, const Entry *published)
{
    Map listed = {0};
    EACH (const SealedFile, sealed, &entry->others)
        map_add(drafter->arena, &listed, sealed->file->path);
    EACH (const FileClaim, claim, &published->files) {
        const File *file = sealed_file(drafter, claim->path);
        if (!file)
            continue;
        /* It is another entry's by now, or no one's, and so says nothing of this one. */
        SealedFile kept = {file, claim->role == ROLE_COMPANION ? ROLE_COMPANION : ROLE_OTHER, .is_common = true};
        if (claim == published->files.items && claim->role == ROLE_CHECKPOINT)
            keep_checkpoint(drafter->arena, entry, file);
        if (map_add(drafter->arena, &listed, file->path))
            PUSH(drafter->arena, &entry->others, kept);
    }
}

void keep_published(Drafter *drafter)
{
    const Manifest *manifest = drafter->scope.published;
    const DraftEntries *entries = &drafter->draft->entries;
    for (size_t i = 0; manifest && i < entries->count && !drafter->arena->failed; i++) {
        const Entry *published = map_get(&manifest->by_name, entries->items[i]->sealed.name);
        if (published)
            keep_entry(drafter, &entries->items[i]->sealed, published);
    }
}
