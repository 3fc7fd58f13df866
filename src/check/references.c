/* A shard index against its shards, and an ONNX model against its external data. */
#include "check/check.h"

enum { MOST_NAMED = 5 };

typedef struct {
    Checker *checker;
    const Binding *index;
    bool *is_found; /* for each tensor of the index: it is where the index says */
    Strings absent, unlisted;
    uint32_t first_absent_line;
    /* Writers have counted total_size in each of these ways. */
    uint64_t tensor_bytes, untied_bytes, file_bytes, bool_bytes;
    uint64_t elements, tied_elements;
} Shards;

static void add_shard(Shards *shards, const Binding *shard, const Inventory *inventory)
{
    Arena *arena = shards->checker->arena;
    const WeightMap *weight_map = shards->index->file->inventory->weight_map;
    uint64_t bytes = 0;
    for (size_t i = 0; i < inventory->tensors.count; i++) {
        const Tensor *tensor = inventory->tensors.items[i];
        size_t at = weight_map_find(weight_map, tensor->name);
        bytes = saturating_add(bytes, tensor->bytes);
        shards->bool_bytes += text_is(tensor->dtype->name, "bool") ? tensor->bytes : 0;
        if (at < weight_map->tensors.count && text_is(weight_map->tensors.items[at]->shard, shard->reference->path))
            shards->is_found[at] = true;
        else
            PUSH(arena, &shards->unlisted,
                 shards->unlisted.count < MOST_NAMED ? text_format(arena, "%s (in %s)", tensor->name, shard->path)
                                                     : "");
    }
    shards->tensor_bytes = saturating_add(shards->tensor_bytes, bytes);
    shards->untied_bytes =
        saturating_add(shards->untied_bytes, inventory->tied_bytes.known ? inventory->tied_bytes.value : bytes);
    shards->elements = saturating_add(shards->elements, inventory->elements);
    shards->tied_elements = saturating_add(
        shards->tied_elements, inventory->tied_elements.known ? inventory->tied_elements.value : inventory->elements);
    shards->file_bytes += shard->file->found.bytes;
}

static Finding *flag_index(const Shards *shards, uint32_t line, const char *what, const Strings *names)
{
    Checker *checker = shards->checker;
    Finding *finding = flag(checker, site_of(CHECK_CONTENTS, shards->index), RULE_INDEX_MISMATCH, "%s %s%s",
                            shards->index->path, what, names ? text_list(checker->arena, names, MOST_NAMED) : "");
    locate_in_file(checker, finding, shards->index->path, line);
    return finding;
}

/* huggingface_hub counts the whole storage of a weight that is a slice of one, although only the slice is saved. */
static bool counts_whole_storages(const Shards *shards, Count declared)
{
    Count parameters = doc_count(doc_get(shards->index->file->inventory->metadata, "total_parameters"));
    return declared.known && declared.value > shards->tensor_bytes &&
           (count_is(parameters, shards->elements) || count_is(parameters, shards->tied_elements));
}

static void check_total_size(const Shards *shards)
{
    Checker *checker = shards->checker;
    const Doc *total = doc_get(shards->index->file->inventory->metadata, "total_size");
    Count declared = doc_count(total);
    uint64_t bools_as_bits = shards->tensor_bytes - shards->bool_bytes + shards->bool_bytes / 8;
    if (doc_is_absent(total) || count_is(declared, shards->tensor_bytes) || count_is(declared, shards->untied_bytes) ||
        count_is(declared, shards->file_bytes) || count_is(declared, bools_as_bits) ||
        counts_whole_storages(shards, declared))
        return;
    Finding *finding =
        flag_index(shards, total->line, "has a total_size that is not the size of the shards' tensors", NULL);
    finding->expected = declared.known ? text_format(checker->arena, "%s bytes", grouped(checker, declared.value))
                                       : doc_describe(checker->arena, total);
    finding->found = text_format(checker->arena, "%s bytes", grouped(checker, shards->tensor_bytes));
}

static void check_index(Checker *checker, const Binding *index)
{
    Shards shards = {.checker = checker, .index = index};
    const Inventory *inventory = index->file->inventory;
    Map sound_shards = {0};
    shards.is_found = NEW_ARRAY(checker->arena, bool, inventory->weight_map->tensors.count);
    if (!shards.is_found)
        return;
    EACH (const Binding, shard, &checker->bound->files)
        if (shard->reference && shard->named_by == index->file && sound_inventory(checker, shard) &&
            map_add(checker->arena, &sound_shards, shard->reference->path))
            add_shard(&shards, shard, shard->file->inventory);
    for (size_t i = 0; i < inventory->weight_map->tensors.count; i++) {
        const MappedTensor *tensor = inventory->weight_map->tensors.items[i];
        if (shards.is_found[i] || !map_get(&sound_shards, tensor->shard))
            continue;
        if (!shards.absent.count)
            shards.first_absent_line = tensor->line;
        PUSH(checker->arena, &shards.absent,
             shards.absent.count < MOST_NAMED
                 ? text_format(checker->arena, "%s (not in %s)", tensor->name, tensor->shard)
                 : "");
    }
    if (shards.absent.count)
        flag_index(&shards, shards.first_absent_line, "puts tensors in shards that lack them: ", &shards.absent);
    if (shards.unlisted.count)
        flag_index(&shards, inventory->weight_map->line, "does not list tensors where they are: ", &shards.unlisted);
    if (sound_shards.count < inventory->references.count)
        check_skipped(checker, CHECK_CONTENTS, "not every shard could be read");
    else if (!shards.absent.count && !shards.unlisted.count)
        check_total_size(&shards);
    check_passed(checker, CHECK_CONTENTS, "the index agrees with its shards");
}

static void check_external_data(Checker *checker, const Binding *data)
{
    const File *file = data->file;
    Trust trust = *trust_of(checker, data);
    uint64_t size = file_identity(file, trust == TRUST_POINTER)->bytes;
    if ((trust != TRUST_SOUND && trust != TRUST_POINTER) || views_end(&data->reference->views) <= size)
        return;
    Strings names = {0};
    EACH (const View, view, &data->reference->views)
        if (!range_fits(view->offset, view->length, size))
            PUSH(checker->arena, &names, view->tensor->name);
    Finding *finding =
        flag(checker, site_of(CHECK_CONTENTS, data), RULE_CHECKPOINT_CORRUPT, "%s is too short for %s, and cuts off %s",
             data->path, data->named_by->path, text_list(checker->arena, &names, MOST_NAMED));
    finding->cause = "truncated";
    finding->expected =
        text_format(checker->arena, "at least %s bytes", grouped(checker, views_end(&data->reference->views)));
    finding->found = text_format(checker->arena, "%s bytes", grouped(checker, size));
    *trust_of(checker, data) = TRUST_NONE;
}

void check_references(Checker *checker)
{
    EACH (const Binding, binding, &checker->bound->files) {
        const Inventory *inventory = sound_inventory(checker, binding);
        if (inventory && inventory->weight_map)
            check_index(checker, binding);
        else if (binding->reference && !binding->reference->is_shard)
            check_external_data(checker, binding);
    }
}
