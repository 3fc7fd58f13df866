/* A diffusers pipeline: model_index.json gives each component a library and a class, and each has a folder. */
#include "base/path.h"
#include "layout/components.h"

#define INDEX "model_index.json"

static bool bid(const Folder *folder)
{
    if (is_unparsed_document(folder, INDEX))
        return folder_item(folder, "scheduler") || folder_item(folder, "unet") || folder_item(folder, "transformer");
    return doc_get(folder_document(folder, INDEX), "_class_name") != NULL;
}

/* A component that the pipeline goes without is [null, null]; its other keys are settings. */
static const char *class_of(const DocItem *item)
{
    const Doc *pair = item->value;
    bool is_component = *item->key != '_' && pair->kind == DOC_LIST && pair->count == 2 &&
                        pair->items[0].value->kind == DOC_TEXT && pair->items[1].value->kind == DOC_TEXT;
    return is_component ? pair->items[1].value->text : NULL;
}

static bool has_no_weights(const char *class)
{
    return contains_any_nocase(class, "scheduler tokenizer processor extractor guid");
}

static bool has_vocabulary(const Folder *folder)
{
    EACH (const FolderItem, item, folder)
        if (*item->name != '.' && !word_in(item->name, "tokenizer_config.json special_tokens_map.json "
                                                       "added_tokens.json chat_template.jinja merges.txt"))
            return true;
    return false;
}

/* Then the entry that lists it says that it is missing. */
static bool has_listed_vocabulary(const Assembler *assembler, const Folder *folder)
{
    static const char *const names[] = {"tokenizer.json", "vocab.json", "vocab.txt", "tokenizer.model", "spiece.model"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_listed_at_or_beneath(assembler, path_join(assembler->arena, folder->path, names[i])))
            return true;
    return false;
}

/* Without a vocabulary, transformers 5 loads a tokenizer of special tokens alone, and does not complain. */
static void require_vocabulary(Assembler *assembler, Model *whole, const Folder *folder, const char *class)
{
    if (word_in(class, "ByT5Tokenizer CanineTokenizer PerceiverTokenizer") || folder_item(folder, "tokenizer.json"))
        return;
    bool has_merges = word_in(class, "CLIPTokenizer GPT2Tokenizer Qwen2Tokenizer RobertaTokenizer");
    if (has_merges && (folder_item(folder, "vocab.json") || folder_item(folder, "merges.txt"))) {
        whole_require_file(assembler, whole, folder, "vocab.json");
        whole_require_file(assembler, whole, folder, "merges.txt");
    } else if (!has_vocabulary(folder) && !has_listed_vocabulary(assembler, folder)) {
        model_add_flaw(assembler, whole, RULE_PART_MISSING, folder->path,
                       "%s has no tokenizer.json or other vocabulary, so that tokenizer would not work", folder->path);
    }
}

static void require_files(Assembler *assembler, Model *whole, const Folder *folder, const char *class)
{
    if (ends_with_nocase(class, "Scheduler"))
        whole_require_file(assembler, whole, folder, "scheduler_config.json");
    if (contains_any_nocase(class, "tokenizer"))
        require_vocabulary(assembler, whole, folder, class);
    if (has_no_weights(class))
        return;
    if (folder_item(folder, "config.json"))
        whole_require_weights(assembler, whole, folder);
    /* An ONNX component is its graph alone. */
    else if (folder_has_weights(folder) && !starts_with(class, "Onnx"))
        whole_require_file(assembler, whole, folder, "config.json");
}

static void add_component(Assembler *assembler, Model *whole, const char *name, const char *class)
{
    const Folder *folder = may_report_more(whole) ? whole_require_folder(assembler, whole, name) : NULL;
    if (!folder)
        return;
    require_files(assembler, whole, folder, class);
    whole_add_component(assembler, whole, folder, name);
}

/* The index names `controlnet` alone; the loader goes on to `controlnet_1` and so on, while there is one. */
static void add_further_members(Assembler *assembler, Model *whole, const char *name, const char *class)
{
    if (!word_in(class, "MultiControlNetModel MultiControlNetUnionModel MultiAdapter"))
        return;
    for (size_t number = 1; !assembler->arena->failed; number++) {
        const char *member = text_format(assembler->arena, "%s_%zu", name, number);
        if (!folder_item(whole->beside, member))
            return;
        add_component(assembler, whole, member, class);
    }
}

/* The denoiser stands for the pipeline, or failing that its largest component. */
static const Model *main_component(const Model *whole)
{
    const Model *main = NULL;
    for (size_t i = 0; i < whole->components.count; i++) {
        const Model *component = whole->components.items[i];
        if (word_in(component->component, "unet transformer"))
            return component;
        if (!main || component->elements.value > main->elements.value)
            main = component;
    }
    return main;
}

/* text_encoder_2 reads what tokenizer_2 makes. */
static void pair_tokenizers(Assembler *assembler, const Model *whole, const Folder *folder)
{
    for (size_t i = 0; i < whole->components.count; i++) {
        Model *encoder = whole->components.items[i];
        if (!starts_with(encoder->component, "text_encoder"))
            continue;
        const char *name = text_format(assembler->arena, "tokenizer%s", encoder->component + strlen("text_encoder"));
        if (folder_item(folder, name))
            encoder->tokenizer_folder = plan_folder(assembler->plan, path_join(assembler->arena, folder->path, name));
    }
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    File *index = untaken_file(folder_item(folder, INDEX));
    Model *whole = index ? whole_start(assembler, index) : NULL;
    if (!whole)
        return;
    EACH_ITEM (item, index->config) {
        const char *class = class_of(item);
        if (!class)
            continue;
        add_component(assembler, whole, item->key, class);
        add_further_members(assembler, whole, item->key, class);
    }
    pair_tokenizers(assembler, whole, folder);
    whole_finish(assembler, whole, main_component(whole));
}

const Layout layout_diffusers = {.name = "diffusers pipeline", .bid = bid, .assemble = assemble};
