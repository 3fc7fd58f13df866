/* The config of a diffusers component against its tensors, for the classes that are known here. */
#include "base/path.h"
#include "check/sizes.h"

#define UNETS "UNet2DConditionModel UNet2DModel UNet3DConditionModel UNetMotionModel ControlNetModel"
#define AUTOENCODERS "AutoencoderKL AutoencoderKLTemporalDecoder VQModel"
#define TWO_STREAM_TRANSFORMERS \
    "FluxTransformer2DModel FluxControlNetModel ChromaTransformer2DModel HunyuanVideoTransformer3DModel"
#define JOINT_TRANSFORMERS \
    TWO_STREAM_TRANSFORMERS " SD3Transformer2DModel SD3ControlNetModel QwenImageTransformer2DModel"
#define PLAIN_TRANSFORMERS                                                                                             \
    "Transformer2DModel DiTTransformer2DModel PixArtTransformer2DModel SanaTransformer2DModel PriorTransformer "       \
    "AllegroTransformer3DModel CogVideoXTransformer3DModel CogView3PlusTransformer2DModel CogView4Transformer2DModel " \
    "CosmosTransformer3DModel LTXVideoTransformer3DModel MochiTransformer3DModel StableAudioDiTModel"
#define WAN_TRANSFORMERS "WanTransformer3DModel WanVACETransformer3DModel SkyReelsV2Transformer3DModel"

typedef enum {
    SIZE_OF_AXIS_0,
    SIZE_OF_AXIS_1,
    SIZE_OF_HEADS,  /* times attention_head_dim, it is axis 0 */
    SIZE_IN_LAYERS, /* the name is their prefix */
    SIZE_OF_STAGES, /* a list of the widths of blocks, of which the name is the prefix */
} SizeMeaning;

typedef struct {
    const char *classes, *key;
    SizeMeaning meaning;
    const char *name;
} SizeRule;

static const SizeRule rules[] = {
    {UNETS, "block_out_channels", SIZE_OF_STAGES, "down_blocks."},
    {UNETS, "layers_per_block", SIZE_IN_LAYERS, "down_blocks.0.resnets."},
    {UNETS, "in_channels", SIZE_OF_AXIS_1, "conv_in.weight"},
    {UNETS, "out_channels", SIZE_OF_AXIS_0, "conv_out.weight"},
    {UNETS, "cross_attention_dim", SIZE_OF_AXIS_1, "mid_block.attentions.0.transformer_blocks.0.attn2.to_k.weight"},
    {AUTOENCODERS, "block_out_channels", SIZE_OF_STAGES, "encoder.down_blocks."},
    {AUTOENCODERS, "layers_per_block", SIZE_IN_LAYERS, "encoder.down_blocks.0.resnets."},
    {AUTOENCODERS, "in_channels", SIZE_OF_AXIS_1, "encoder.conv_in.weight"},
    {AUTOENCODERS, "out_channels", SIZE_OF_AXIS_0, "decoder.conv_out.weight"},
    {AUTOENCODERS, "latent_channels", SIZE_OF_AXIS_1, "decoder.conv_in.weight"},
    {JOINT_TRANSFORMERS " " PLAIN_TRANSFORMERS, "num_layers", SIZE_IN_LAYERS, "transformer_blocks."},
    {TWO_STREAM_TRANSFORMERS, "num_single_layers", SIZE_IN_LAYERS, "single_transformer_blocks."},
    {JOINT_TRANSFORMERS, "num_attention_heads", SIZE_OF_HEADS, "transformer_blocks.0.attn.to_q.weight"},
    {JOINT_TRANSFORMERS, "joint_attention_dim", SIZE_OF_AXIS_1, "context_embedder.weight"},
    {PLAIN_TRANSFORMERS, "num_attention_heads", SIZE_OF_HEADS, "transformer_blocks.0.attn1.to_q.weight"},
    {WAN_TRANSFORMERS, "num_layers", SIZE_IN_LAYERS, "blocks."},
    {WAN_TRANSFORMERS, "num_attention_heads", SIZE_OF_HEADS, "blocks.0.attn1.to_q.weight"},
    {WAN_TRANSFORMERS, "ffn_dim", SIZE_OF_AXIS_1, "blocks.0.ffn.net.2.weight"},
};

/* Quantised weights are packed, so their axes say nothing. */
static void expect_plain_axis(SizeCheck *check, const char *name, size_t axis, StatedSize size)
{
    const Tensor *tensor = map_get(&check->tensors, name);
    if (tensor && dtype_is_float(tensor->dtype) && doc_is_absent(doc_get(check->file->config, "quantization_config")))
        expect_axis(check, name, axis, size);
}

static void expect_stages(SizeCheck *check, const SizeRule *rule)
{
    Arena *arena = check->checker->arena;
    const Doc *widths = doc_get(check->file->config, rule->key);
    if (!doc_is(widths, DOC_LIST))
        return;
    const char *grounds = text_format(arena, "%zu %s", widths->count, rule->key);
    expect_layers(check, rule->name, (StatedSize){count_of(widths->count), grounds, widths->line});
    for (size_t i = 0; i < widths->count && !check->is_contradicted; i++)
        expect_plain_axis(check, text_format(arena, "%s%zu.resnets.0.conv2.weight", rule->name, i), 0,
                          size_stated(arena, check->file->config, text_format(arena, "%s.%zu", rule->key, i)));
}

static void apply(SizeCheck *check, const SizeRule *rule)
{
    Arena *arena = check->checker->arena;
    StatedSize size = size_stated(arena, check->file->config, rule->key);
    if (rule->meaning == SIZE_OF_HEADS)
        size = size_product(arena, size, size_stated(arena, check->file->config, "attention_head_dim"));
    if (rule->meaning == SIZE_OF_STAGES)
        expect_stages(check, rule);
    else if (rule->meaning == SIZE_IN_LAYERS)
        expect_layers(check, rule->name, size);
    else
        expect_plain_axis(check, rule->name, rule->meaning == SIZE_OF_AXIS_1, size);
}

/* The first tensor under one of the class's layers, perhaps behind a wrapper's prefix. Exports rename them all. */
static const Tensor *find_layer(const Model *model, const char *class)
{
    for (const SizeRule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->meaning != SIZE_IN_LAYERS || !word_in(class, rule->classes))
            continue;
        for (size_t i = 0; i < model->tensors.count; i++) {
            const char *name = model->tensors.items[i]->name;
            if (starts_with(name + wrapper_prefix_length(name), rule->name))
                return model->tensors.items[i];
        }
    }
    return NULL;
}

static void note_unconfirmed(Checker *checker, const Model *model, const char *class)
{
    bool is_known = false;
    for (const SizeRule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        is_known |= word_in(class, rule->classes);
    if (!is_known || model->original)
        return;
    check_skipped(checker, CHECK_CONFIG, "the tensors are not named as its class has them");
    flag(checker, site_of_file(checker, CHECK_CONFIG, model->config), RULE_CONFIG_UNCONFIRMED,
         "%s names the class %s, but %s has none of its layers", model->config->path, class, model->lead->path)
        ->hint = "check that these are this component's weights, and load the model once";
}

void check_diffusers_config(Checker *checker, const Model *model)
{
    const char *class = doc_text(doc_get(sound_document(checker, model->config), "_class_name"));
    if (!class || model->components.count || model->is_cut_by_rank || !model_is_sound(checker, model) ||
        !starts_with(path_basename(model->lead->path), "diffusion_pytorch_model"))
        return;
    const Tensor *layer = find_layer(model, class);
    if (!layer) {
        note_unconfirmed(checker, model, class);
        return;
    }
    if (wrapper_prefix_length(layer->name)) {
        flag(checker, site_of_file(checker, CHECK_CONFIG, model->lead), RULE_TENSOR_PREFIX,
             "%s has names such as %s, under which %s would not find its weights", model->lead->path, layer->name,
             class);
        return;
    }
    SizeCheck check = {checker,
                       model,
                       model->config,
                       "from_pretrained would refuse the model",
                       "from_pretrained would leave it without weights",
                       "from_pretrained would drop the rest",
                       .tensors = model_index_tensors(checker->arena, model)};
    for (const SizeRule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (word_in(class, rule->classes))
            apply(&check, rule);
    size_check_finish(&check);
}
