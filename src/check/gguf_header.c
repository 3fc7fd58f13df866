/* The sizes in a GGUF header against its tensors, for architectures whose blocks llama.cpp builds alike. */
#include "check/sizes.h"
#include "model/gguf_keys.h"

#define KNOWN_ARCHITECTURES                                                                                           \
    "bloom command-r exaone falcon gemma gemma2 gemma3 gpt2 gptneox granite internlm2 llama mistral3 mpt olmo olmo2 " \
    "olmoe phi2 phi3 qwen2 qwen2moe qwen3 qwen3moe smollm3 stablelm starcoder starcoder2"

typedef struct {
    SizeCheck sizes;
    Arena *arena;
    const Doc *header;
    const char *architecture;
} HeaderCheck;

static const char *key_for(const HeaderCheck *check, const char *name)
{
    return text_format(check->arena, "%s.%s", check->architecture, name);
}

/* A size that is given for each block is an array, which the reader does not keep; it is then unknown. */
static StatedSize size_named(const HeaderCheck *check, const char *name)
{
    return size_stated(check->arena, check->header, key_for(check, name));
}

static StatedSize key_width(const HeaderCheck *check)
{
    StatedSize stated = size_named(check, "attention.key_length");
    StatedSize width = size_named(check, "embedding_length");
    StatedSize heads = size_named(check, "attention.head_count");
    if (stated.value.known || !width.value.known || !heads.value.value)
        return stated;
    uint64_t size = width.value.value / heads.value.value;
    return (StatedSize){count_of(size), text_format(check->arena, "heads %s wide", show_plain(size).text), 0};
}

static StatedSize token_count(const HeaderCheck *check)
{
    Count count = doc_count(doc_get(check->header, GGUF_TOKEN_COUNT));
    /* Without a tokenizer, llama.cpp goes by the stated size. */
    if (!count.value)
        return size_named(check, "vocab_size");
    return (StatedSize){count, text_format(check->arena, "%s tokens in " GGUF_TOKENS, show_grouped(count.value).text),
                        0};
}

static void check_block(HeaderCheck *check, uint64_t index, StatedSize blocks)
{
    static const char *const matrices[] = {"attn_q",       "attn_k",      "attn_v",       "attn_qkv",
                                           "attn_output",  "ffn_gate",    "ffn_up",       "ffn_down",
                                           "ffn_gate_inp", "ffn_up_exps", "ffn_down_exps"};
    for (size_t i = 0; i < COUNT_OF(matrices); i++)
        if (map_get(&check->sizes.tensors, text_format(check->arena, "blk.%d.%s.weight", index ? 0 : 1, matrices[i])))
            expect_tensor(&check->sizes,
                          text_format(check->arena, "blk.%s.%s.weight", show_plain(index).text, matrices[i]), blocks);
}

static void check_sizes(HeaderCheck *check)
{
    SizeCheck *sizes = &check->sizes;
    StatedSize width = size_named(check, "embedding_length");
    StatedSize blocks = size_named(check, "block_count");
    StatedSize key_value_heads = size_named(check, "attention.head_count_kv");
    expect_tensor(sizes, "token_embd.weight", width);
    expect_axis(sizes, "token_embd.weight", 1, width);
    expect_axis(sizes, "token_embd.weight", 0, token_count(check));
    expect_axis(sizes, "output.weight", 0, token_count(check));
    expect_axis(sizes, "blk.0.ffn_down.weight", 1, size_named(check, "feed_forward_length"));
    expect_axis(sizes, "blk.0.ffn_gate_inp.weight", 0, size_named(check, "expert_count"));
    expect_axis(sizes, "blk.0.attn_k.weight", 0, size_product(check->arena, key_value_heads, key_width(check)));
    /* Blocks for multi-token prediction are counted, and may be left out. */
    if (size_named(check, "nextn_predict_layers").value.value)
        return;
    expect_layers(sizes, "blk.", blocks);
    for (uint64_t i = 0; i < blocks.value.value && !sizes->is_contradicted && !check->arena->failed; i++)
        check_block(check, i, blocks);
}

/* An adapter names the architecture of its base, a vocabulary has no tensors, and one part of a split has only some. */
static bool holds_whole_model(const Model *model, const Doc *header)
{
    const char *type = doc_text(doc_get(header, "general.type"));
    bool is_split = doc_count(doc_get(header, GGUF_SPLIT_COUNT)).value > 1;
    if (is_split && !count_is(doc_count(doc_get(header, "split.tensors.count")), model->tensors.count))
        return false;
    return model->tensors.count && (!type || text_is(type, "model"));
}

/* Other loaders keep tensors under their original names. */
static bool has_llama_cpp_names(const Model *model)
{
    for (size_t i = 0; i < model->tensors.count; i++)
        if (starts_with(model->tensors.items[i]->name, "blk.") ||
            text_is(model->tensors.items[i]->name, "token_embd.weight"))
            return true;
    return false;
}

void check_gguf_header(Checker *checker, const Model *model)
{
    const Doc *header = model->lead->inventory ? model->lead->inventory->metadata : NULL;
    const char *architecture = doc_text(doc_get(header, GGUF_ARCHITECTURE));
    if (!architecture || !word_in(architecture, KNOWN_ARCHITECTURES) || model->components.count ||
        !model_is_sound(checker, model) || !holds_whole_model(model, header) || !has_llama_cpp_names(model))
        return;
    static const char refusal[] = "llama.cpp would refuse the model";
    SizeCheck sizes = {
        checker, model, model->lead, refusal, refusal, refusal, .tensors = model_index_tensors(checker->arena, model)};
    HeaderCheck check = {sizes, checker->arena, header, architecture};
    check_sizes(&check);
    size_check_finish(&check.sizes);
}
