/* A diffusers pipeline: model_index.json gives each component a library and a class, and each has a folder. */
#include "layout/components.h"

#define INDEX "model_index.json"

static bool bid(const Folder *folder)
{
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

static void require_files(Assembler *assembler, Model *whole, const Folder *folder, const char *class)
{
    if (ends_with_nocase(class, "Scheduler"))
        whole_require_file(assembler, whole, folder, "scheduler_config.json");
    if (has_no_weights(class))
        return;
    if (folder_item(folder, "config.json"))
        whole_require_weights(assembler, whole, folder);
    /* An ONNX component is its graph alone. */
    else if (folder_has_weights(folder) && !starts_with(class, "Onnx"))
        whole_require_file(assembler, whole, folder, "config.json");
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

static void assemble(Assembler *assembler, const Folder *folder)
{
    File *index = untaken_file(folder_item(folder, INDEX));
    Model *whole = index ? whole_start(assembler, index) : NULL;
    if (!whole)
        return;
    EACH_ITEM (item, index->config) {
        const char *class = class_of(item);
        const Folder *component =
            class && may_report_more(whole) ? whole_require_folder(assembler, whole, item->key) : NULL;
        if (!component)
            continue;
        require_files(assembler, whole, component, class);
        whole_add_component(assembler, whole, component, item->key);
    }
    whole_finish(assembler, whole, main_component(whole));
}

const Layout layout_diffusers = {.name = "diffusers pipeline", .bid = bid, .assemble = assemble};
