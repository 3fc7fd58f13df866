#include "observe/expect_files.h"

#include "base/path.h"
#include "store/catalog.h"

/* NULL unless it is certain, because some servers refuse a name that they do not have. */
static const char *certain_path(const Plan *plan, const FileClaim *claim)
{
    if (claim->locate != LOCATE_PATH || claim->folder || claim->likelier_path || claim->is_manifest)
        return NULL;
    const char *path = plan->dropped_prefix ? path_beneath(claim->path, plan->dropped_prefix) : claim->path;
    return path && !path_escapes(path) && catalog_accepts_path(path) ? path : NULL;
}

void expect_claimed_files(Plan *plan, const Manifest *manifest)
{
    Store *store = plan->tree.store;
    if (!store->type->expect_paths || plan->options->mode == MODE_MANIFEST_ONLY)
        return;
    Arena scratch = {0};
    Map seen = {0};
    Strings paths = {0};
    for (size_t i = 0; i < manifest->entries.count; i++) {
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files) {
            const char *path = certain_path(plan, claim);
            if (path && map_add(&scratch, &seen, path))
                PUSH(&scratch, &paths, path);
        }
    }
    if (paths.count)
        store->type->expect_paths(store, paths.items, paths.count);
    arena_discard(&scratch, plan->arena);
}
