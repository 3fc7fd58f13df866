/* Weights that were saved for a loader which needs a config, and have none, or an empty one. Bare weights are fine. */
#include "base/path.h"
#include "check/check.h"
#include "names/classify.h"

static bool is_named_for_transformers(const char *path)
{
    const char *name = path_basename(path);
    bool is_model = starts_with(name, "model.") || starts_with(name, "model-0");
    return starts_with(name, "pytorch_model") || (is_model && has_word_nocase(name, "safetensors"));
}

/* Such as params.json or gliner_config.json, which another loader reads. */
static bool has_other_config(const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        NameClass name = classify(item->name);
        bool is_for_inputs = name_has(name, NAME_TOKENIZER) || has_word_nocase(item->name, "preprocessor processor");
        if (text_is(item->name, "config.json"))
            continue;
        if (name_has(name, NAME_USUAL_CONFIG) || (!is_for_inputs && ends_with_nocase(item->name, "_config.json")))
            return true;
    }
    return false;
}

/* What shows that a config.json belongs beside the model, or NULL. */
static const char *sign_of_transformers(const Model *model)
{
    if (!is_named_for_transformers(model->lead->path))
        return NULL;
    const FolderItem *sign = folder_item(model->beside, "generation_config.json");
    if (!sign)
        sign = folder_item(model->beside, "tokenizer_config.json");
    return sign && !has_other_config(model->beside) ? sign->name : NULL;
}

static bool has_embedding_of_transformers(const Model *model)
{
    static const char names[] = "model.embed_tokens.weight embeddings.word_embeddings.weight shared.weight "
                                "bert.embeddings.word_embeddings.weight roberta.embeddings.word_embeddings.weight "
                                "gpt_neox.embed_in.weight model.decoder.embed_tokens.weight transformer.wte.weight";
    for (size_t i = 0; i < model->tensors.count; i++)
        if (word_in(model->tensors.items[i]->name, names))
            return true;
    return false;
}

/* People publish a config.json of {} beside weights for other loaders, because the Hub counts downloads by it. */
static SeverityShift weigh_empty_config(const Model *model, const Doc *config)
{
    if (has_other_config(model->beside))
        return SEVERITY_ONLY_A_NOTE;
    if (folder_item(model->beside, "generation_config.json"))
        return SEVERITY_AN_ERROR;
    bool is_likely_slip =
        config->kind != DOC_MAP || sign_of_transformers(model) || has_embedding_of_transformers(model);
    return is_likely_slip ? SEVERITY_A_WARNING : SEVERITY_ONLY_A_NOTE;
}

/* A lone value is refused where the config is read. */
static bool has_no_keys(const Doc *config)
{
    return doc_is(config, DOC_NULL) || doc_is(config, DOC_LIST) || (doc_is(config, DOC_MAP) && !config->count);
}

static void check_config_empty(Checker *checker, const Model *model)
{
    const Doc *config = sound_document(checker, model->config);
    bool is_adapter = name_has(model->lead->name, NAME_ADAPTER);
    if (!has_no_keys(config) ||
        !text_is(path_basename(model->config->path), is_adapter ? "adapter_config.json" : "config.json") ||
        (!is_adapter && !is_named_for_transformers(model->lead->path)))
        return;
    Site site = site_of_file(checker, CHECK_CONFIG, model->config);
    site.shift = is_adapter ? SEVERITY_AN_ERROR : weigh_empty_config(model, config);
    if (site.shift == SEVERITY_ONLY_A_NOTE)
        check_skipped(checker, CHECK_CONFIG, "it holds no keys");
    else
        flag(checker, site, RULE_CONFIG_INVALID, "%s holds no keys, so %s would not know what %s is", site.path,
             is_adapter ? "PEFT" : "from_pretrained", model->lead->path)
            ->hint = "publish the config that these weights were saved with";
}

void check_config_missing(Checker *checker, const Model *model)
{
    if (!model->beside || model->original || model->whole || model->components.count)
        return;
    if (model->config) {
        check_config_empty(checker, model);
        return;
    }
    bool is_adapter = name_has(model->lead->name, NAME_ADAPTER);
    const char *name = is_adapter ? "adapter_config.json" : "config.json";
    const char *sign = is_adapter ? path_basename(model->lead->path) : sign_of_transformers(model);
    if (!sign || folder_item(model->beside, name))
        return;
    Site site = site_of_file(checker, CHECK_CONFIG, model->lead);
    site.path = path_join(checker->arena, model->beside->path, name);
    site.shift = SEVERITY_A_WARNING;
    if (!is_listed_in_manifest(checker, site.path))
        flag(checker, site, RULE_PART_MISSING, "%s is missing beside %s, and %s would not load the %s without it",
             site.path, sign, is_adapter ? "PEFT" : "from_pretrained", is_adapter ? "adapter" : "model");
}
