/* A shard index as a manifest. It only claims itself: the index is a format, which names its shards. */
#include "base/path.h"
#include "dialect/dialect.h"

static bool bid(const Doc *doc)
{
    return doc_is(doc_get(doc, "weight_map"), DOC_MAP);
}

static bool load(Loader *loader)
{
    const Doc *weight_map = doc_get(loader->doc, "weight_map");
    const char *name = path_basename(loader->manifest->path);
    if (!weight_map->count)
        return true;
    Entry *entry = loader_entry(loader, text_copy(loader->arena, name, strcspn(name + 1, ".") + 1), weight_map->line);
    if (!entry)
        return false;
    loader_claim(loader, entry,
                 (FileClaim){.path = name, .role = ROLE_CHECKPOINT, .line = weight_map->line, .is_manifest = true});

    /* For --manifest-only, which never opens the index as a file. */
    Map seen = {0};
    EACH_ITEM (item, weight_map) {
        if (item->value->kind != DOC_TEXT || !*item->value->text)
            loader_invalid(loader, entry, item->value->line, "weight_map names no file for %s", item->key);
        else if (map_add(loader->arena, &seen, item->value->text)) {
            FileClaim shard = read_path(loader, entry, item->value, "a shard");
            shard.role = ROLE_SHARD;
            loader_claim(loader, entry, shard);
        }
    }
    return true;
}

static const ManifestName names[] = {{"*.index.json", RANK_INDEX}, {0}};

const Dialect dialect_shard_index = {.name = "shard-index", .found_as = names, .bid = bid, .load = load};
