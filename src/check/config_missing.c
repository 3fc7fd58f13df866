/* Weights that were saved for a loader which needs a config, and have none. Bare weights are fine. */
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

/* Then the entry that lists it says that it is missing. */
static bool is_listed(const Checker *checker, const char *path)
{
    for (size_t i = 0; i < checker->manifest->entries.count; i++)
        EACH (const FileClaim, claim, &checker->manifest->entries.items[i]->files)
            if (text_is(claim->path, path))
                return true;
    return false;
}

void check_config_missing(Checker *checker, const Model *model)
{
    if (!model->beside || model->original || model->whole || model->components.count || model->config)
        return;
    bool is_adapter = name_has(model->lead->name, NAME_ADAPTER);
    const char *name = is_adapter ? "adapter_config.json" : "config.json";
    const char *sign = is_adapter ? path_basename(model->lead->path) : sign_of_transformers(model);
    if (!sign || folder_item(model->beside, name))
        return;
    Site site = site_of_file(checker, CHECK_CONFIG, model->lead);
    site.path = path_join(checker->arena, model->beside->path, name);
    site.shift = SEVERITY_A_WARNING;
    if (!is_listed(checker, site.path))
        flag(checker, site, RULE_PART_MISSING, "%s is missing beside %s, and %s would not load the %s without it",
             site.path, sign, is_adapter ? "PEFT" : "from_pretrained", is_adapter ? "adapter" : "model");
}
