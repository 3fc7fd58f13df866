#include "dialect/signed_list.h"

#include "dialect/dialect.h"
#include "names/step.h"

Manifest *manifest_of_signed_list(Arena *arena, const char *path, const SignedList *list, Fault *fault)
{
    Manifest *manifest = NEW(arena, Manifest);
    if (!manifest)
        return NULL;
    *manifest = (Manifest){.path = path, .dialect = "signature", .traits = {.owns_root = true}};
    Loader loader = {.arena = arena, .manifest = manifest, .fault = fault};
    for (size_t i = 0; list && i < list->files.count; i++) {
        const SignedFile *file = &list->files.items[i];
        Entry *entry = loader_entry(&loader, file->path, 0);
        if (!entry)
            return NULL;
        loader_claim(&loader, entry, (FileClaim){.path = file->path, .bytes = file->bytes, .digest = file->sha256});
        entry->named_step = step_in_model_path(arena, file->path);
        entry->step_is_from_path = entry->named_step.known;
    }
    return arena->failed ? NULL : manifest;
}

void credit_matching_shards(const Manifest *manifest, const Signature *signature)
{
    if (!signature || !signature->list || manifest->path != signature->path)
        return;
    EACH (const SignedFile, listed, &signature->list->files) {
        const Entry *entry = listed->shards.count ? map_get(&manifest->by_name, listed->path) : NULL;
        if (entry && signed_file_matches(listed, false))
            entry->files.items[0].digest = listed->file->found.sha256;
    }
}
