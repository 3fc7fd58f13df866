#include "check/weights_keys.h"

#include <stdio.h>

#include "base/path.h"
#include "model/tensor_names.h"

typedef struct {
    const Tensor *tensor;
    size_t position;
    uint32_t shard;
} PlacedTensor;

typedef VEC(PlacedTensor) PlacedTensors;

/* Unlike a map's hash, it is the same on every machine. */
static uint64_t mix(uint64_t key, uint64_t value)
{
    key = (key ^ value) * 0x9e3779b97f4a7c15;
    key = (key ^ key >> 32) * 0xd6e8feb86659fd93;
    return key ^ key >> 29;
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at < length; at += sizeof key)
        key = mix(key, load_le((const uint8_t *)text + at, (size_t)min_u64(length - at, sizeof key)));
    return mix(key, length);
}

static uint64_t key_of_shape(const Tensor *tensor)
{
    uint64_t key = mix_text(1, tensor->name);
    for (size_t i = 0; i < tensor->rank; i++)
        key = mix(key, tensor->shape[i]);
    return mix(key, tensor->rank);
}

static uint64_t fingerprint_or_zero(const Tensor *tensor)
{
    return tensor->has_fingerprint ? tensor->fingerprint : 0;
}

uint64_t key_of_digest(const Digest *digest)
{
    return digest->known ? load_le(digest->bytes, sizeof(uint64_t)) : 0;
}

const Format *format_of_weights(const Model *model)
{
    EACH (const Part, part, &model->parts)
        if (role_holds_weights(part->role) && part->file && part->file->inventory &&
            part->file->inventory->tensors.count)
            return part->file->inventory->format;
    return NULL;
}

bool is_old_buffer(const Tensor *tensor)
{
    const char *last = path_extension(tensor->name);
    return word_in(last, "position_ids token_type_ids inv_freq masked_bias") ||
           (text_is(last, "bias") && tensor->rank == 4);
}

/* A pickle holds the tied output layer under its own name too, and safetensors does not. */
static bool is_tied_head(const Model *model, const Tensor *head)
{
    if (!head->has_fingerprint || !word_in(head->name, "lm_head.weight embed_out.weight"))
        return false;
    for (size_t i = 0; i < model->tensors.count; i++)
        if (model->tensors.items[i] != head && fingerprint_or_zero(model->tensors.items[i]) == head->fingerprint)
            return true;
    return false;
}

static bool add_tensor(uint64_t *key, const Tensor *tensor)
{
    *key += mix(mix_text(key_of_shape(tensor), tensor->dtype->name), fingerprint_or_zero(tensor));
    return tensor->has_fingerprint || !tensor->elements;
}

static bool is_for_resuming(const Tensor *tensor)
{
    char key[64];
    snprintf(key, sizeof key, "%.*s", (int)min_u64(span_until(tensor->name, '.'), sizeof key), tensor->name);
    return tensor->kind == TENSOR_RECORD ||
           (tensor->kind >= TENSOR_STATE && (names_an_optimizer(key) || names_a_training_tensor(key)));
}

/* What was trained may lie beside a model that is frozen: a head, or a prompt of one tensor. */
static bool add_other_models(uint64_t *key, const Inventory *inventory)
{
    bool is_known = true;
    for (size_t i = 0; i < inventory->other_tensors.count; i++)
        if (!is_for_resuming(inventory->other_tensors.items[i]))
            is_known &= add_tensor(key, inventory->other_tensors.items[i]);
    return is_known;
}

uint64_t key_of_tensors(const Model *model)
{
    uint64_t key = 0;
    bool is_known = model->elements.value > 0;
    for (size_t i = 0; is_known && i < model->tensors.count; i++) {
        const Tensor *tensor = model->tensors.items[i];
        if (!is_old_buffer(tensor) && !is_tied_head(model, tensor))
            is_known = add_tensor(&key, tensor);
    }
    EACH (const Part, part, &model->parts)
        if (role_holds_weights(part->role) && part->file && part->file->inventory)
            is_known &= add_other_models(&key, part->file->inventory);
    return is_known ? key : 0;
}

static int compare_names(const void *left, const void *right)
{
    const PlacedTensor *a = left;
    const PlacedTensor *b = right;
    int order = strcmp(a->tensor->name, b->tensor->name);
    return order ? order : compare_u64(a->position, b->position);
}

/* A model's tensors are those of its parts, in their order. */
static PlacedTensors list_by_name(Arena *arena, const Model *model, Strings *shards)
{
    PlacedTensors listing = {0};
    RESERVE(arena, &listing, model->tensors.count);
    size_t position = 0;
    EACH (const Part, part, &model->parts) {
        const Inventory *inventory = role_holds_weights(part->role) && part->file ? part->file->inventory : NULL;
        if (!inventory || !inventory->tensors.count || !PUSH(arena, shards, part->path))
            continue;
        size_t end = (size_t)min_u64(position + inventory->tensors.count, model->tensors.count);
        for (; position < end; position++)
            if (!is_old_buffer(model->tensors.items[position]))
                PUSH(arena, &listing,
                     (PlacedTensor){model->tensors.items[position], position, (uint32_t)shards->count - 1});
    }
    SORT(&listing, compare_names);
    return listing;
}

static bool is_matrix(const Tensor *tensor)
{
    size_t wide_axes = 0;
    for (size_t i = 0; i < tensor->rank; i++)
        wide_axes += tensor->shape[i] > 1;
    return wide_axes >= 2 && dtype_is_float(tensor->dtype) && tensor->kind == TENSOR_WEIGHT;
}

static const char *shape_text(Arena *arena, Arena *scratch, Map *shapes, const Tensor *tensor)
{
    const char *shape = shape_describe(scratch, tensor);
    const char *kept = map_get(shapes, shape);
    if (!kept)
        map_put(scratch, shapes, shape, kept = text_clone(arena, shape));
    return kept;
}

static Structure *make_structure(Arena *arena, const PlacedTensors *listing, uint64_t key)
{
    Structure *structure = arena_copy(arena, &(Structure){.key = key}, 1, sizeof *structure);
    if (!structure)
        return NULL;
    Arena scratch = {0};
    Map shapes = {0};
    RESERVE(arena, &structure->tensors, listing->count);
    EACH (const PlacedTensor, listed, listing)
        PUSH(arena, &structure->tensors,
             (NamedShape){text_clone(arena, listed->tensor->name), shape_text(arena, &scratch, &shapes, listed->tensor),
                          is_matrix(listed->tensor)});
    arena_discard(&scratch, arena);
    return structure;
}

static void list_values(Arena *arena, const PlacedTensors *listing, const Strings *shards, Weights *weights)
{
    bool has_any = false;
    EACH (const PlacedTensor, listed, listing)
        has_any |= listed->tensor->has_fingerprint;
    uint64_t *fingerprints = has_any ? NEW_ARRAY(arena, uint64_t, listing->count) : NULL;
    uint32_t *numbers = has_any && shards->count > 1 ? NEW_ARRAY(arena, uint32_t, listing->count) : NULL;
    for (size_t i = 0; fingerprints && i < listing->count; i++)
        fingerprints[i] = fingerprint_or_zero(listing->items[i].tensor);
    for (size_t i = 0; numbers && i < listing->count; i++)
        numbers[i] = listing->items[i].shard;
    for (size_t i = 0; numbers && i < shards->count; i++)
        PUSH(arena, &weights->shards, text_clone(arena, shards->items[i]));
    weights->fingerprints = fingerprints;
    weights->shard_numbers = numbers;
}

void list_tensors(Arena *arena, Report *report, const Model *model, Weights *weights)
{
    Arena sorting = {0};
    Strings shards = {0};
    PlacedTensors listing = list_by_name(&sorting, model, &shards);
    uint64_t key = 1;
    EACH (const PlacedTensor, listed, &listing)
        key = mix(key, key_of_shape(listed->tensor) + is_matrix(listed->tensor));
    const Structure *structure = map_get_bytes(&report->structures_by_key, &key, sizeof key);
    if (!structure && listing.count && (structure = make_structure(arena, &listing, key)))
        report_add_structure(arena, report, structure);
    if (structure && structure->tensors.count == listing.count) {
        weights->structure = structure;
        list_values(arena, &listing, &shards, weights);
    }
    arena_discard(&sorting, arena);
}
