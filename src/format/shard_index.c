/* A Hugging Face shard index: `weight_map` puts each tensor in a shard, and the shards become further jobs. */
#include "base/limit.h"
#include "base/map.h"
#include "base/path.h"
#include "format/format.h"
#include "syntax/json_tree.h"
#include "syntax/text_file.h"

static Bid bid(const Probe *probe)
{
    if (probe_is_as_named(probe))
        return BID_WEAK;
    return probe->is_model && probe_starts_with(probe, "{", 1) ? BID_GUESS : BID_NONE;
}

static const Doc *parse(Probe *probe)
{
    uint64_t size = probe->source->size;
    if (!within_limit(&probe->fault, LIMIT_MANIFEST_BYTES, size))
        return NULL;
    /* Anything but plain UTF-8 has first to be decoded or unwrapped, in memory. */
    if (probe_starts_with(probe, "{", 1) && !probe_starts_with(probe, "{\0", 2))
        return json_read_tree(probe->arena, &probe->stream, JSON_NAMES);
    const char *bytes = stream_text(&probe->stream, probe->scratch, size);
    TextFile file;
    if (!bytes ||
        !text_file_read(probe->scratch, "index.json", (const uint8_t *)bytes, (size_t)size, &file, &probe->fault))
        return NULL;
    return text_file_parse(probe->arena, &file, true, &probe->fault);
}

static bool is_named_for_weights(const Probe *probe)
{
    return probe_is_as_named(probe) &&
           contains_any_nocase(path_basename(probe->path), ".safetensors.index. .bin.index.");
}

static bool probe_index(Probe *probe)
{
    const Doc *doc = parse(probe);
    const Doc *weight_map = doc_get(doc, "weight_map");
    /* Other things are called *.index.json too; only a model's own name makes a broken one a fault. */
    if (!weight_map && !is_named_for_weights(probe))
        return false;
    Inventory *inventory = probe->inventory;
    const char *first = weight_map && weight_map->count ? weight_map->items[0].value->text : probe->path;
    probe_claim(probe);
    if (strstr(first, ".safetensors"))
        inventory->format_name = "safetensors-index";
    if (!doc)
        return false;
    if (!doc_is(weight_map, DOC_MAP))
        return fail(&probe->fault, FAULT_MALFORMED, "it has no weight_map");
    inventory->weights_at = "weight_map";
    inventory->weight_map = weight_map;
    inventory->metadata = doc_is(doc_get(doc, "metadata"), DOC_MAP) ? doc_get(doc, "metadata") : NULL;

    Map seen = {0};
    Strings shards = {0};
    EACH_ITEM (item, weight_map) {
        if (item->value->kind != DOC_TEXT || !*item->value->text)
            return fail_at(&probe->fault, item->value->line, "weight_map names no file for %.200s", item->key);
        if (map_add(probe->scratch, &seen, item->value->text))
            PUSH(probe->scratch, &shards, item->value->text);
    }
    strings_sort(&shards);
    for (size_t i = 0; i < shards.count; i++)
        PUSH(probe->arena, &inventory->references, (Reference){.path = shards.items[i], .is_shard = true});
    return within_limit(&probe->fault, LIMIT_TENSORS, weight_map->count);
}

const Format format_shard_index = {
    .name = "torch-index",
    .endings = WORDS(".index.json", ".index.*.json"),
    .rank = 70,
    .traits = FORMAT_NAMES_SHARDS,
    .bid = bid,
    .probe = probe_index,
};
