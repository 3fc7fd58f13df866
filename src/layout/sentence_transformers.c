/* A sentence-transformers model: modules.json lists its modules in order, each with a folder. The first may have the
 * top. */
#include "base/path.h"
#include "layout/components.h"

#define INDEX "modules.json"
#define ROUTES "router_config.json"

/* What the library's own modules save. */
typedef struct {
    const char *classes, *config;
    bool has_weights;
} ModuleFiles;

static const ModuleFiles module_files[] = {
    {"Pooling Dropout BoW WordWeights SpladePooling", "config.json", false},
    {"Dense LayerNorm WeightedLayerPooling SparseAutoEncoder", "config.json", true},
    {"CNN", "cnn_config.json", true},
    {"LSTM", "lstm_config.json", true},
    {"WordEmbeddings", "wordembedding_config.json", true},
    {"StaticEmbedding CLIPModel", NULL, true},
};

static bool bid(const Folder *folder)
{
    if (is_unparsed_document(folder, INDEX))
        return folder_item(folder, "config_sentence_transformers.json") || folder_item(folder, "1_Pooling");
    const Doc *modules = folder_document(folder, INDEX);
    return doc_is(modules, DOC_LIST) && doc_at(modules, "0.idx") && doc_at(modules, "0.path") &&
           doc_at(modules, "0.type");
}

/* "" for a module of other code, of which it is not known what it saves. */
static const char *class_of(const char *type)
{
    return starts_with(type, "sentence_transformers.") ? strrchr(type, '.') + 1 : "";
}

/* A transformer that was saved for another backend has its weights in a folder of that name. */
static void add_transformer(Assembler *assembler, Model *whole, const Folder *folder, const char *name)
{
    Arena *arena = assembler->arena;
    if (folder_item(folder, "tokenizer_config.json") && !folder_item(folder, "adapter_config.json"))
        whole_require_file(assembler, whole, folder, "config.json");
    const char *backend = folder_item(folder, "onnx") ? "onnx" : "openvino";
    bool is_exported = !folder_has_weights(folder) && !folder->has_listed_model && folder_item(folder, backend);
    const Folder *exported = is_exported ? plan_folder(assembler->plan, path_join(arena, folder->path, backend)) : NULL;
    whole_require_weights(assembler, whole, exported ? exported : folder);
    whole_add_component(assembler, whole, exported ? exported : folder, name);
}

/* `name` is the module's path within the whole, or "". Returns its folder, or NULL if it has none. */
static const Folder *add_module(Assembler *assembler, Model *whole, const char *name, const char *class)
{
    /* Normalize saves nothing, so Git and the Hub drop its folder. */
    if (text_is(class, "Normalize") || (*name && !*class && !folder_item(whole->beside, name)))
        return NULL;
    const Folder *folder = *name ? whole_require_folder(assembler, whole, name) : whole->beside;
    if (!folder)
        return NULL;
    for (const ModuleFiles *files = module_files; files < module_files + COUNT_OF(module_files); files++) {
        if (!word_in(class, files->classes))
            continue;
        if (files->config)
            whole_require_file(assembler, whole, folder, files->config);
        if (files->has_weights)
            whole_require_weights(assembler, whole, folder);
    }
    if (word_in(class, "Transformer MLMTransformer"))
        add_transformer(assembler, whole, folder, name);
    else
        whole_add_component(assembler, whole, folder, name);
    return folder;
}

/* A router keeps the modules of its routes in folders of their own. As Asym, it lists them in config.json. */
static void add_routes(Assembler *assembler, Model *whole, const Folder *folder, const char *name)
{
    const char *list = folder_item(folder, ROUTES) || !folder_item(folder, "config.json") ? ROUTES : "config.json";
    whole_require_file(assembler, whole, folder, list);
    EACH_ITEM (module, doc_get(folder_document(folder, list), "types")) {
        const char *type = doc_text(module->value);
        if (module->key && *module->key && type && may_report_more(whole))
            add_module(assembler, whole, path_join(assembler->arena, name, module->key), class_of(type));
    }
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    File *index = untaken_file(folder_item(folder, INDEX));
    Model *whole = index ? whole_start(assembler, index) : NULL;
    if (!whole)
        return;
    EACH_ITEM (module, index->config) {
        const char *path = doc_text(doc_get(module->value, "path"));
        const char *type = doc_text(doc_get(module->value, "type"));
        if (!path || !type || !may_report_more(whole))
            continue;
        const char *name = text_is(path, ".") ? "" : path;
        const Folder *inner = add_module(assembler, whole, name, class_of(type));
        if (inner && word_in(class_of(type), "Router Asym"))
            add_routes(assembler, whole, inner, name);
    }
    whole_finish(assembler, whole, whole->components.count ? whole->components.items[0] : NULL);
}

const Layout layout_sentence_transformers = {.name = "sentence-transformers", .bid = bid, .assemble = assemble};
