/* A PEFT adapter against its adapter_config.json. Of the methods, only LoRA's tensors are known. */
#include "check/sizes.h"

#define PEFT_PREFIX "base_model.model."

enum { DEFAULT_RANK = 8, FEWEST_LAYERS_AROUND_A_GAP = 2 };

/* A LoRA module has two matrices, which share an axis of the rank. */
typedef struct {
    const char *ending, *other_ending;
    size_t rank_axis;
    bool starts_at_zero;
} MatrixKind;

static const MatrixKind kinds[] = {
    {".lora_A.weight", ".lora_B.weight", 0, false},
    {".lora_B.weight", ".lora_A.weight", 1, true},
    {".lora_embedding_A", ".lora_embedding_B", 0, true},
    {".lora_embedding_B", ".lora_embedding_A", 1, false},
};

typedef struct {
    const Tensor *tensor;
    const MatrixKind *kind;
    const char *path;   /* the tensor's name, less the ending */
    const char *module; /* as the base model calls it */
} LoraMatrix;

typedef struct {
    SizeCheck sizes;
    Checker *checker;
    const Doc *config;
    VEC(LoraMatrix) matrices;
    Map patterns;    /* the items of rank_pattern that a module's name ends in */
    Map regex_ranks; /* the values of the rest, as they are written */
} Adapter;

static Finding *flag_adapter(Adapter *adapter, RuleId rule, const char *what)
{
    const File *lead = adapter->sizes.model->lead;
    adapter->sizes.is_contradicted = true;
    return flag(adapter->checker, site_of_file(adapter->checker, CHECK_CONFIG, lead), rule, "%s %s", lead->path, what);
}

static const char *without_peft_prefix(const char *name)
{
    return starts_with(name, PEFT_PREFIX) ? name + strlen(PEFT_PREFIX) : name;
}

/* A model of the author's own may have a part that is called `module`; one from the Hub has not. */
static bool is_wrapped(const Adapter *adapter, const char *name)
{
    const char *inner = without_peft_prefix(name);
    bool has_named_base = doc_is(doc_get(adapter->config, "base_model_name_or_path"), DOC_TEXT);
    return wrapper_prefix_length(has_named_base ? inner : name) || starts_with(inner, PEFT_PREFIX) ||
           strstr(name, "._orig_mod.");
}

static void check_names(Adapter *adapter)
{
    const Tensors *tensors = &adapter->sizes.model->tensors;
    if (!tensors->count) {
        flag_adapter(adapter, RULE_TENSOR_MISSING, "holds no tensors, so PEFT would load the base model unchanged")
            ->hint = "under ZeRO-3 or FSDP, gather the weights before saving; then save the adapter again";
        return;
    }
    for (size_t i = 0; i < tensors->count && !adapter->sizes.is_contradicted; i++)
        if (is_wrapped(adapter, tensors->items[i]->name))
            flag_adapter(
                adapter, RULE_TENSOR_PREFIX,
                text_format(adapter->checker->arena,
                            "has names such as %s, which PEFT would not find; it would leave those layers untrained",
                            tensors->items[i]->name));
}

static void find_matrices(Adapter *adapter)
{
    Arena *arena = adapter->checker->arena;
    const Tensors *tensors = &adapter->sizes.model->tensors;
    for (size_t i = 0; i < tensors->count; i++) {
        const char *name = tensors->items[i]->name;
        for (const MatrixKind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
            if (!ends_with_nocase(name, kind->ending))
                continue;
            const char *path = text_copy(arena, name, strlen(name) - strlen(kind->ending));
            PUSH(arena, &adapter->matrices, (LoraMatrix){tensors->items[i], kind, path, without_peft_prefix(path)});
        }
    }
}

/* "b.c" after "a.b.c"; NULL after the last part. */
static const char *next_suffix(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : NULL;
}

static void index_patterns(Adapter *adapter)
{
    Arena *arena = adapter->checker->arena;
    const Doc *patterns = doc_get(adapter->config, "rank_pattern");
    if (!doc_is(patterns, DOC_MAP) || !patterns->count)
        return;
    Map suffixes = {0};
    EACH (const LoraMatrix, matrix, &adapter->matrices)
        for (const char *suffix = matrix->module; suffix; suffix = next_suffix(suffix))
            map_add(arena, &suffixes, suffix);
    EACH_ITEM (item, patterns) {
        if (map_get(&suffixes, item->key))
            map_put(arena, &adapter->patterns, item->key, item);
        else
            map_add(arena, &adapter->regex_ranks, item->value->text);
    }
}

/* PEFT takes the first pattern that the module's name ends in. */
static StatedSize rank_of(const Adapter *adapter, const char *module)
{
    Arena *arena = adapter->checker->arena;
    const DocItem *first = NULL;
    for (const char *suffix = module; suffix; suffix = next_suffix(suffix)) {
        const DocItem *item = map_get(&adapter->patterns, suffix);
        if (item && (!first || item < first))
            first = item;
    }
    if (first)
        return (StatedSize){doc_count(first->value),
                            text_format(arena, "the rank %.40s for %s in rank_pattern", first->value->text, first->key),
                            first->value->line};
    if (!doc_get(adapter->config, "r"))
        return (StatedSize){count_of(DEFAULT_RANK), "no r, which then is 8", 0};
    return size_stated(arena, adapter->config, "r");
}

static void check_rank(Adapter *adapter, const LoraMatrix *matrix)
{
    const Tensor *tensor = matrix->tensor;
    size_t axis = matrix->kind->rank_axis;
    /* Regular expressions are not run, so any of their ranks will do. A grouped convolution divides the rank. */
    bool may_fit_regex = axis < tensor->rank && map_get(&adapter->regex_ranks, show_plain(tensor->shape[axis]).text);
    if (!may_fit_regex && (axis == 0 || tensor->rank <= 2))
        expect_axis(&adapter->sizes, tensor->name, axis, rank_of(adapter, matrix->module));
}

static void check_matrices(Adapter *adapter)
{
    Arena *arena = adapter->checker->arena;
    bool is_dora = text_is(doc_describe(arena, doc_get(adapter->config, "use_dora")), "true");
    /* The matrices of a parameter hold every expert's rank, side by side. */
    bool targets_parameters = doc_begin(doc_get(adapter->config, "target_parameters")) != NULL;
    index_patterns(adapter);
    EACH (const LoraMatrix, matrix, &adapter->matrices) {
        const char *other = text_format(arena, "%s%s", matrix->path, matrix->kind->other_ending);
        expect_tensor(&adapter->sizes, other, (StatedSize){count_of(1), "peft_type LORA", 0});
        const char *magnitude = is_dora ? text_format(arena, "%s.lora_magnitude_vector", matrix->path) : NULL;
        if (magnitude && !map_get(&adapter->sizes.tensors, text_format(arena, "%s.weight", magnitude)))
            expect_tensor(&adapter->sizes, magnitude, (StatedSize){count_of(1), "use_dora", 0});
        if (!targets_parameters)
            check_rank(adapter, matrix);
    }
}

static bool is_targeted(const Map *targets, const char *module)
{
    for (const char *suffix = module; suffix; suffix = next_suffix(suffix))
        if (map_get(targets, suffix))
            return true;
    /* PEFT adapts what lies inside a MultiheadAttention, or a wrapped parameter, by itself. */
    return has_word_nocase(module, "base_layer");
}

/*
 * PEFT ignores a target that the base model lacks, and one list is often used for many models. So a target is surely
 * missing only beside a module that never comes without it.
 */
static const char *implied_by(const char *target, const Map *adapted, const Map *targets)
{
    static const char *const pairs[][2] = {
        {"q_proj", "k_proj"},     {"q_proj", "v_proj"},       {"k_proj", "v_proj"},     {"v_proj", "k_proj"},
        {"query", "key"},         {"query", "value"},         {"key", "value"},         {"value", "key"},
        {"to_q", "to_k"},         {"to_q", "to_v"},           {"to_k", "to_q"},         {"to_v", "to_q"},
        {"up_proj", "gate_proj"}, {"down_proj", "gate_proj"}, {"down_proj", "up_proj"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (text_is(target, pairs[i][0]) && map_get(adapted, pairs[i][1]))
            return pairs[i][1];
    /* Latent attention has a q_proj, and neither a k_proj nor a v_proj. */
    bool may_be_latent = map_get(targets, "k_proj") && map_get(targets, "v_proj");
    return word_in(target, "k_proj v_proj") && map_get(adapted, "q_proj") && !may_be_latent ? "q_proj" : NULL;
}

static bool may_exclude_targets(const Doc *config)
{
    const char *base = doc_text(doc_get(config, "base_model_name_or_path"));
    return !doc_is_absent(doc_get(config, "exclude_modules")) ||
           (base && has_word_nocase(base, "deepseek moonlight kimi"));
}

static void check_targets(Adapter *adapter, const Doc *listed)
{
    Arena *arena = adapter->checker->arena;
    const char *config_path = adapter->sizes.file->path;
    Map targets = {0};
    Map adapted = {0};
    EACH_ITEM (item, listed)
        map_add(arena, &targets, item->value->text);
    EACH (const LoraMatrix, matrix, &adapter->matrices) {
        if (!is_targeted(&targets, matrix->module)) {
            flag_adapter(adapter, RULE_CONFIG_SHAPE_MISMATCH,
                         text_format(arena,
                                     "has %s, but target_modules in %s does not name that module; PEFT would drop it",
                                     matrix->tensor->name, config_path));
            return;
        }
        const char *dot = strrchr(matrix->module, '.');
        map_add(arena, &adapted, dot ? dot + 1 : matrix->module);
    }
    /* A module that is saved whole is not adapted too. */
    EACH_ITEM (item, doc_get(adapter->config, "modules_to_save"))
        map_add(arena, &adapted, item->value->text);
    EACH_ITEM (item, may_exclude_targets(adapter->config) ? NULL : listed) {
        const char *target = item->value->text;
        const char *beside = map_get(&adapted, target) ? NULL : implied_by(target, &adapted, &targets);
        if (beside) {
            flag_adapter(
                adapter, RULE_TENSOR_MISSING,
                text_format(arena,
                            "adapts %s but not %s, which target_modules in %s names; PEFT would leave it untrained",
                            beside, target, config_path));
            return;
        }
    }
}

/* The length of the name up to its first index, which goes in `index`; 0 if it has none. */
static size_t find_layer_index(const char *name, uint64_t *index)
{
    for (const char *part = next_suffix(name); part; part = next_suffix(part)) {
        const char *end = part;
        if (parse_digits(&end, index) && *end == '.')
            return (size_t)(part - name);
    }
    return 0;
}

/* A matrix of attention that a target names in every layer, or NULL. */
static const LoraMatrix *find_attention_target(const Adapter *adapter, const Doc *listed)
{
    EACH_ITEM (item, listed) {
        const char *target = doc_text(item->value);
        if (!target || !word_in(target, "q_proj query c_attn query_key_value qkv_proj"))
            continue;
        EACH (const LoraMatrix, matrix, &adapter->matrices) {
            const char *dot = strrchr(matrix->module, '.');
            if (dot && text_is(dot + 1, target))
                return matrix;
        }
        return NULL;
    }
    return NULL;
}

static bool has_attention_in_every_layer(const Doc *base)
{
    EACH_ITEM (item, doc_get(base, "layer_types"))
        if (!word_in(item->value->text, "full_attention sliding_attention"))
            return false;
    return !doc_get(base, "text_config") && !doc_get(base, "auto_map");
}

/* An adapter does not state its base model's depth. Only that model's config.json, where it lies beside it, does. */
static void check_last_layers(Adapter *adapter, const char *path, size_t prefix_length, uint64_t last)
{
    Arena *arena = adapter->checker->arena;
    const File *file = model_document(adapter->sizes.model, "config.json");
    const Doc *base = sound_document(adapter->checker, file);
    Count depth = doc_count(doc_get(base, "num_hidden_layers"));
    const char *prefix = text_copy(arena, path, prefix_length);
    bool is_main_stack = word_in(without_peft_prefix(prefix), "model.layers. layers. gpt_neox.layers. encoder.layer. "
                                                              "bert.encoder.layer. roberta.encoder.layer.");
    if (depth.known && is_main_stack && has_attention_in_every_layer(base)) {
        if (last + 1 < depth.value)
            flag_adapter(adapter, RULE_TENSOR_MISSING,
                         text_format(arena,
                                     "ends at %s%s, but %s has %s layers and %s leaves none out; PEFT would leave the "
                                     "rest untrained",
                                     prefix, show_plain(last).text, file->path, show_plain(depth.value).text,
                                     adapter->sizes.file->path));
        return;
    }
    check_passed(
        adapter->checker, CHECK_CONFIG,
        text_format(arena, "layers 0 to %s, of a base model whose depth is not known here", show_plain(last).text));
}

/* Hybrid models have attention in only some layers, so it takes a lone gap to show that a layer was lost. */
static void check_layers(Adapter *adapter, const Doc *listed)
{
    Arena *arena = adapter->checker->arena;
    const Tensors *tensors = &adapter->sizes.model->tensors;
    const LoraMatrix *matrix = find_attention_target(adapter, listed);
    uint64_t index, last = 0, present = 0;
    size_t length = matrix ? find_layer_index(matrix->path, &index) : 0;
    bool *is_there = length ? NEW_ARRAY(arena, bool, tensors->count + 1) : NULL;
    if (!is_there)
        return;
    for (size_t i = 0; i < tensors->count; i++) {
        const char *name = tensors->items[i]->name;
        if (find_layer_index(name, &index) != length || strncmp(name, matrix->path, length) != 0)
            continue;
        if (index >= tensors->count)
            return;
        present += !is_there[index];
        is_there[index] = true;
        last = max_u64(last, index);
    }
    if (present == last + 1 && present >= FEWEST_LAYERS_AROUND_A_GAP)
        check_last_layers(adapter, matrix->path, length, last);
    if (present != last || present < FEWEST_LAYERS_AROUND_A_GAP)
        return;
    size_t absent = 0;
    while (is_there[absent])
        absent++;
    flag_adapter(adapter, RULE_TENSOR_MISSING,
                 text_format(arena,
                             "has nothing for %.*s%zu, but adapts every other layer up to %s, and %s leaves none out; "
                             "PEFT would leave that layer untrained",
                             (int)length, matrix->path, absent, show_plain(last).text, adapter->sizes.file->path));
}

static void check_trained(Adapter *adapter)
{
    size_t zero = 0;
    EACH (const LoraMatrix, matrix, &adapter->matrices) {
        if (matrix->kind->starts_at_zero && !tensor_is_all_zero(matrix->tensor))
            return;
        zero += matrix->kind->starts_at_zero;
    }
    Checker *checker = adapter->checker;
    const File *lead = adapter->sizes.model->lead;
    if (zero)
        flag(checker, site_of_file(checker, CHECK_WEIGHTS, lead), RULE_TENSOR_ALL_ZERO,
             "every lora_B in %s is zero, as it is before training, so the adapter would change nothing", lead->path)
            ->hint = "check that the adapter was trained, and that it was saved after training";
}

static void check_lora(Adapter *adapter)
{
    const Doc *targets = doc_get(adapter->config, "target_modules");
    if (!adapter->matrices.count) {
        flag_adapter(
            adapter, RULE_TENSOR_MISSING,
            text_format(
                adapter->checker->arena,
                "has names such as %s, and none that ends in lora_A.weight; PEFT would leave the adapter untrained",
                adapter->sizes.model->tensors.items[0]->name));
        return;
    }
    check_matrices(adapter);
    if (!adapter->sizes.is_contradicted && doc_is(targets, DOC_LIST) &&
        !doc_begin(doc_get(adapter->config, "target_parameters")))
        check_targets(adapter, targets);
    if (!adapter->sizes.is_contradicted && doc_is_absent(doc_get(adapter->config, "layers_to_transform")) &&
        doc_is_absent(doc_get(adapter->config, "exclude_modules")))
        check_layers(adapter, targets);
    size_check_finish(&adapter->sizes);
}

void check_adapter(Checker *checker, const Model *model)
{
    const Doc *config = sound_document(checker, model->config);
    const char *method = doc_text(doc_get(config, "peft_type"));
    if ((!method && !name_has(model->lead->name, NAME_ADAPTER)) || !model->elements.known || model->is_cut_by_rank ||
        !model_is_sound(checker, model))
        return;
    SizeCheck sizes = {checker,
                       model,
                       model->config,
                       "PEFT would refuse the adapter",
                       "PEFT would leave it untrained",
                       .tensors = model_index_tensors(checker->arena, model)};
    Adapter adapter = {.sizes = sizes, .checker = checker, .config = config};
    find_matrices(&adapter);
    if (method)
        check_names(&adapter);
    if (method && text_is(method, "LORA") && !adapter.sizes.is_contradicted)
        check_lora(&adapter);
    check_trained(&adapter);
}
