#include "observe/discover.h"

#include "base/limit.h"
#include "base/path.h"
#include "dialect/dialect.h"
#include "observe/listed_manifest.h"
#include "observe/location.h"
#include "store/local_path.h"
#include "store/remote.h"

static void load_named(Arena *arena, const Options *options, const Location *location, FoundManifest *found)
{
    if (location->kind != NODE_FILE && !location->is_pipe) {
        fail(&found->fault, FAULT_IO, "cannot read it: it is not a regular file");
        return;
    }
    size_t length = 0;
    const uint8_t *bytes = location_read_all(arena, options, found->path, LIMIT_MANIFEST_BYTES, &length, &found->fault);
    if (bytes)
        found->manifest = manifest_load(arena, found->path, bytes, length, &found->fault);
    arena_release(arena, bytes);
}

static FoundManifest find_in_folder(Tree *tree, const char *folder)
{
    const Catalog *catalog = tree->store->catalog;
    FoundManifest found = {0};
    if (tree->store->lacks_listing) {
        fail(&found.fault, FAULT_IO, "%.200s is a folder, and HTTP cannot list one: give the manifest's own URL",
             folder);
        return found;
    }
    if (!catalog || !catalog->revisions.count) {
        bool reads_files = tree->options->mode != MODE_MANIFEST_ONLY;
        found = choose_manifest(tree, folder, !tree->options->root && reads_files);
        /* A copy of a repository could lack a file, or have it altered, and still agree with the manifest. */
        bool is_for_copy = catalog && tree->options->root && reads_files && found.manifest && !found.gives_way;
        if (is_for_copy && !manifest_add_listed_files(tree, found.manifest, &found.fault))
            found.manifest = NULL;
        if (!found.gives_way)
            return found;
    }
    FoundManifest listed = {.path = folder};
    if (catalog) {
        listed.manifest = manifest_of_catalog(tree, folder, &listed.fault);
        return listed;
    }
    /* A download's records say what the server had, not what is here now to be uploaded. */
    bool is_original = tree->options->root && is_url(tree->options->root);
    listed.manifest = tree->store->is_remote || is_original ? NULL : manifest_of_download(tree, folder, &listed.fault);
    /* The records of a tokenizer that was downloaded next to a model say nothing of the model. */
    return listed.fault.kind || (listed.manifest && manifest_lists_weights(listed.manifest)) ? listed : found;
}

FoundManifest manifest_find(Plan *plan, Arena *arena, const Options *options, const char *path)
{
    FoundManifest found = {0};
    Location location;
    int error = location_look(arena, options, path, &location);
    if (error) {
        fail(&found.fault, FAULT_IO, "no manifest or folder at %.250s: %s", path, show_errno(error).text);
        return found;
    }
    path = location.path;
    if (location.kind != NODE_FOLDER) {
        found.path = path;
        load_named(arena, options, &location, &found);
        return found;
    }
    const char *folder = *path ? path : ".";
    if (plan_open(plan, arena, options, folder, &found.fault))
        found = find_in_folder(&plan->tree, folder);
    found.named_folder = folder;
    return found;
}

bool manifest_fetch_regular(Arena *arena, const char *path, ManifestFile *file, Fault *fault)
{
    *file = (ManifestFile){.path = path};
    file->bytes = local_read_all(arena, path, KEEP_LINK, LIMIT_MANIFEST_BYTES, &file->length, fault);
    return file->bytes != NULL;
}
