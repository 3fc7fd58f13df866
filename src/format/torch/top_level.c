#include "format/torch/top_level.h"

#include "format/torch/tensor.h"
#include "format/torch/values.h"
#include "model/tensor_names.h"

static const char *const config_keys[] = {"config", "hyper_parameters", "cfg", "hparams", "args"};

static const Doc *metadata_value(SavedObject *saved, const char *key, const Py *value)
{
    /* ML-Agents keeps its step in a state dict of one tensor. */
    if (text_is(key, "global_step") && value->has_pairs && value->count == 2)
        value = value->items[1];
    const char *weights_at = saved->reader->probe->inventory->weights_at;
    bool is_weight = torch_is_tensor(value) && weights_at && *weights_at == '<' && !names_a_training_tensor(key);
    return is_weight ? NULL : saved_scalar_doc(saved, value);
}

/* The keys of a state dict are the names of its weights, in order, and need neither a copy nor a search for repeats. */
static const char *keep_key(Probe *probe, const char *key, size_t *weights_left, Map *seen)
{
    Tensor *const *weights = probe->inventory->tensors.items;
    if (*weights_left && text_is(weights[*weights_left - 1]->name, key))
        return weights[--*weights_left]->name;
    return map_add(probe->stream.scratch, seen, key) ? text_clone(probe->arena, key) : NULL;
}

bool saved_read_top_level(SavedObject *saved, const Py *top)
{
    Probe *probe = saved->reader->probe;
    size_t pairs = top && top->has_pairs ? top->count / 2 : 0;
    size_t weights_left = probe->inventory->tensors.count;
    DocItems metadata = {0};
    Map seen = {0};
    if (!probe->inventory->keys.count)
        RESERVE(probe->arena, &probe->inventory->keys, pairs);
    /* From the end, since a repeated key overwrites. */
    for (size_t end = 2 * pairs; end >= 2; end -= 2) {
        const char *key = py_text(top->items[end - 2]);
        key = key ? keep_key(probe, key, &weights_left, &seen) : NULL;
        if (!key)
            continue;
        PUSH(probe->arena, &probe->inventory->keys, key);
        DocItem item = {key, metadata_value(saved, key, top->items[end - 1])};
        if (item.value && item.value->kind != DOC_OPAQUE)
            PUSH(probe->stream.scratch, &metadata, item);
        if (!torch_spend(saved->reader, item.value ? strlen(item.value->text) : 0))
            return false;
    }
    for (size_t i = 0; i < metadata.count / 2; i++) {
        DocItem swapped = metadata.items[i];
        metadata.items[i] = metadata.items[metadata.count - 1 - i];
        metadata.items[metadata.count - 1 - i] = swapped;
    }
    probe->inventory->metadata = doc_container(probe->arena, DOC_MAP, metadata.items, metadata.count, 0);
    for (size_t i = 0; i < COUNT_OF(config_keys) && !probe->inventory->config; i++) {
        const Doc *config = py_get(top, config_keys[i]) ? saved_config_doc(saved, py_get(top, config_keys[i])) : NULL;
        probe->inventory->config = doc_is(config, DOC_MAP) ? config : NULL;
    }
    return probe->inventory->metadata && !probe->fault.kind;
}
