#include "check/parameters.h"

#include "base/path.h"
#include "model/gguf_keys.h"

/* Quantisers pack several weights into an integer. A model's own integer buffers are far smaller. */
static bool is_packed_or_adapter(const Model *model)
{
    uint64_t integers = 0;
    for (size_t i = 0; i < model->tensors.count; i++) {
        const Tensor *tensor = model->tensors.items[i];
        if (has_word_nocase(tensor->name, "lora"))
            return true;
        if (!dtype_is_float(tensor->dtype) && !text_is(tensor->dtype->name, "bool"))
            integers = saturating_add(integers, tensor->elements);
    }
    return integers > model->elements.value / 10;
}

static bool is_partial(const Model *model)
{
    const Doc *header = model->lead->inventory ? model->lead->inventory->metadata : NULL;
    const char *type = doc_text(doc_get(header, "general.type"));
    bool is_split = doc_count(doc_get(header, GGUF_SPLIT_COUNT)).value > model->parts.count;
    return is_split || (type && !text_is(type, "model")) || model->is_cut_by_rank || model->whole ||
           name_has(model->lead->name, NAME_ADAPTER) ||
           has_word_nocase(
               path_basename(model->lead->path),
               "adapter adapters lora head projector mmproj probe sae vae encoder decoder draft delta rank");
}

Count count_parameters(const Checker *checker)
{
    const Model *model = checker->bound->model;
    if (!model || !model->elements.value || !model_is_sound(checker, model) ||
        model->lead != checker->bound->checkpoint->file)
        return (Count){0};
    const Doc *config = sound_document(checker, model->config);
    bool is_quantised =
        !doc_is_absent(doc_get(config, "quantization_config")) || !doc_is_absent(doc_get(config, "quantization"));
    if (is_quantised || doc_get(config, "peft_type") || is_partial(model) || is_packed_or_adapter(model))
        return (Count){0};
    /* Tied weights may be counted once or twice; once is what a model's name goes by. */
    uint64_t tied = model->tied_elements.known ? model->tied_elements.value : UINT64_MAX;
    return count_of(min_u64(model->elements.value, tied));
}
