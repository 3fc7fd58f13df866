#include "observe/discover.h"

#include "base/limit.h"
#include "base/path.h"
#include "dialect/dialect.h"
#include "store/local_path.h"

static void load_named(Arena *arena, const LocalStatus *status, FoundManifest *found)
{
    if (status->kind != NODE_FILE && !status->is_pipe) {
        fail(&found->fault, FAULT_IO, "cannot read it: it is not a regular file");
        return;
    }
    size_t length = 0;
    const uint8_t *bytes =
        local_read_all(arena, found->path, FOLLOW_LINK, LIMIT_MANIFEST_BYTES, &length, &found->fault);
    if (bytes)
        found->manifest = manifest_load(arena, found->path, bytes, length, &found->fault);
    arena_release(arena, bytes);
}

FoundManifest manifest_find(Plan *plan, Arena *arena, const Options *options, const char *path)
{
    FoundManifest found = {0};
    LocalStatus status;
    int error = local_look(path, FOLLOW_LINK, &status);
    if (error) {
        fail(&found.fault, FAULT_IO, "no manifest or folder at %.250s: %s", path, show_errno(error).text);
        return found;
    }
    path = path_normalise(arena, path, false);
    if (status.kind != NODE_FOLDER) {
        found.path = path;
        load_named(arena, &status, &found);
        return found;
    }
    const char *folder = *path ? path : ".";
    if (plan_open(plan, arena, options, folder, &found.fault))
        found = choose_manifest(&plan->tree, folder, !options->root && options->mode != MODE_MANIFEST_ONLY);
    found.named_folder = folder;
    return found;
}

bool manifest_fetch_regular(Arena *arena, const char *path, ManifestFile *file, Fault *fault)
{
    *file = (ManifestFile){.path = path};
    file->bytes = local_read_all(arena, path, KEEP_LINK, LIMIT_MANIFEST_BYTES, &file->length, fault);
    return file->bytes != NULL;
}
