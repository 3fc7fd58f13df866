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

/* What has been read of an index, which may yet prove to be something else. */
typedef struct {
    Probe *probe;
    bool has_weight_map, is_map;
    WeightMap map; /* its array lies in the stream's arena, in the order of the file */
    Map shards_by_name;
    Strings shards;
    const MappedTensor *first_without_shard;
    const Doc *metadata;
} IndexReading;

static const char *keep_shard(IndexReading *index, const char *name)
{
    Probe *probe = index->probe;
    const char *kept = map_get(&index->shards_by_name, name);
    if (kept)
        return kept;
    char *copy = arena_copy(probe->arena, name, strlen(name) + 1, 1);
    if (!copy || !PUSH(probe->stream.scratch, &index->shards, copy))
        return NULL;
    stream_hide_secrets(&probe->stream, copy, strlen(copy));
    map_put(probe->stream.scratch, &index->shards_by_name, text_clone(probe->stream.scratch, name), copy);
    return copy;
}

static bool add_tensor(IndexReading *index, const char *name, DocKind kind, const char *shard, uint32_t line)
{
    Probe *probe = index->probe;
    size_t length = strlen(name);
    MappedTensor *tensor = arena_alloc(probe->arena, 1, sizeof *tensor + length + 1);
    if (!tensor || !within_limit(&probe->fault, LIMIT_TENSORS, index->map.tensors.count + 1))
        return false;
    memcpy(tensor->name, name, length + 1);
    stream_hide_secrets(&probe->stream, tensor->name, length);
    tensor->line = line;
    if (kind == DOC_TEXT && *shard)
        tensor->shard = keep_shard(index, shard);
    if (!tensor->shard && !index->first_without_shard)
        index->first_without_shard = tensor;
    return PUSH(probe->stream.scratch, &index->map.tensors, tensor);
}

static void start_weight_map(IndexReading *index, DocKind kind, uint32_t line)
{
    index->has_weight_map = true;
    index->is_map = kind == DOC_MAP;
    index->map.line = line;
}

static bool refuse_duplicate(Probe *probe, const char *key, uint32_t line)
{
    return fail_at(&probe->fault, line, "duplicate key \"%.80s\"; readers disagree on which of the two counts", key);
}

static bool search_for_secrets(Probe *probe, JsonReader *reader, const JsonValue *value)
{
    Arena *scratch = probe->stream.scratch;
    const char *key = value->key ? text_clone(scratch, value->key) : NULL;
    const DocItem item = {key, json_read_value(scratch, reader, value)};
    const Doc *doc = item.value ? doc_container(scratch, key ? DOC_MAP : DOC_LIST, &item, 1, value->line) : NULL;
    if (doc && doc->secret && !probe->stream.secret.kind)
        probe->stream.secret = *doc->secret;
    return doc != NULL;
}

static bool read_stream(IndexReading *index)
{
    Probe *probe = index->probe;
    JsonReader reader;
    JsonValue root;
    if (!json_start(&reader, &probe->stream, probe->source->size, JSON_NAMES, &root))
        return false;
    for (JsonValue part; json_next(&reader, &root, &part);) {
        if (text_is(part.key, "metadata")) {
            if (index->metadata)
                return refuse_duplicate(probe, "metadata", part.line);
            index->metadata = json_read_value(probe->arena, &reader, &part);
            if (!index->metadata)
                return false;
        } else if (text_is(part.key, "weight_map")) {
            if (index->has_weight_map)
                return refuse_duplicate(probe, "weight_map", part.line);
            start_weight_map(index, part.kind, part.line);
            for (JsonValue item; index->is_map && json_next(&reader, &part, &item);)
                if (!add_tensor(index, item.key, item.kind, item.text, item.line))
                    return false;
        } else if (!search_for_secrets(probe, &reader, &part)) {
            return false;
        }
    }
    return json_finish(&reader);
}

/* Anything but plain UTF-8 has first to be decoded or unwrapped, in memory. */
static bool read_in_memory(IndexReading *index)
{
    Probe *probe = index->probe;
    Arena *scratch = probe->stream.scratch;
    size_t size = (size_t)probe->source->size;
    const char *bytes = stream_text(&probe->stream, scratch, size);
    TextFile file;
    if (!bytes || !text_file_read(scratch, "index.json", (const uint8_t *)bytes, size, &file, &probe->fault))
        return false;
    const Doc *doc = text_file_parse(probe->arena, &file, true, &probe->fault);
    const Doc *map = doc_get(doc, "weight_map");
    index->metadata = doc_get(doc, "metadata");
    if (map)
        start_weight_map(index, map->kind, map->line);
    EACH_ITEM (item, index->is_map ? map : NULL)
        if (!add_tensor(index, item->key, item->value->kind, item->value->text, item->value->line))
            return false;
    return doc != NULL;
}

static int compare_tensors(const void *a, const void *b)
{
    const MappedTensor *x = *(const MappedTensor *const *)a;
    const MappedTensor *y = *(const MappedTensor *const *)b;
    int order = strcmp(x->name, y->name);
    return order ? order : compare_u64(x->line, y->line);
}

static bool read_index(IndexReading *index)
{
    Probe *probe = index->probe;
    if (!within_limit(&probe->fault, LIMIT_MANIFEST_BYTES, probe->source->size))
        return false;
    bool is_plain = probe_starts_with(probe, "{", 1) && !probe_starts_with(probe, "{\0", 2);
    bool is_read = is_plain ? read_stream(index) : read_in_memory(index);
    if (!is_read)
        return false;
    SORT(&index->map.tensors, compare_tensors);
    const MappedTensor **tensors = index->map.tensors.items;
    for (size_t i = 1; i < index->map.tensors.count; i++)
        if (text_is(tensors[i - 1]->name, tensors[i]->name))
            return refuse_duplicate(probe, tensors[i]->name, tensors[i]->line);
    return true;
}

static bool is_named_for_weights(const Probe *probe)
{
    return probe_is_as_named(probe) &&
           contains_any_nocase(path_basename(probe->path), ".safetensors.index. .bin.index.");
}

static bool probe_index(Probe *probe)
{
    IndexReading index = {.probe = probe};
    bool is_read = read_index(&index);
    /* Other things are called *.index.json too; only a model's own name makes a broken one a fault. */
    bool is_index = index.has_weight_map && (is_read || probe->fault.kind == FAULT_LIMIT);
    if (!is_index && !is_named_for_weights(probe))
        return false;
    Inventory *inventory = probe->inventory;
    probe_claim(probe);
    if (strstr(is_read && index.shards.count ? index.shards.items[0] : probe->path, ".safetensors"))
        inventory->format_name = "safetensors-index";
    if (!is_read)
        return false;
    if (!index.is_map)
        return fail(&probe->fault, FAULT_MALFORMED, "it has no weight_map");
    inventory->weights_at = "weight_map";
    inventory->metadata = doc_is(index.metadata, DOC_MAP) ? index.metadata : NULL;
    if (index.first_without_shard)
        return fail_at(&probe->fault, index.first_without_shard->line, "weight_map names no file for %.200s",
                       index.first_without_shard->name);

    WeightMap map = index.map;
    map.tensors.items = arena_copy(probe->arena, map.tensors.items, map.tensors.count, sizeof(MappedTensor *));
    map.tensors.capacity = map.tensors.count;
    inventory->weight_map = arena_copy(probe->arena, &map, 1, sizeof map);
    strings_sort(&index.shards);
    for (size_t i = 0; i < index.shards.count; i++)
        PUSH(probe->arena, &inventory->references, (Reference){.path = index.shards.items[i], .is_shard = true});
    return !probe->arena->failed;
}

const Format format_shard_index = {
    .name = "torch-index",
    .endings = WORDS(".index.json", ".index.*.json"),
    .rank = 70,
    .traits = FORMAT_NAMES_SHARDS,
    .bid = bid,
    .probe = probe_index,
};
