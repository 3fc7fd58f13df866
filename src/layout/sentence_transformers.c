/* A sentence-transformers model: modules.json lists its modules in order, each with a folder. The first may have the
 * top. */
#include "layout/components.h"

#define INDEX "modules.json"

static bool bid(const Folder *folder)
{
    const Doc *modules = folder_document(folder, INDEX);
    return doc_is(modules, DOC_LIST) && doc_at(modules, "0.idx") && doc_at(modules, "0.path") &&
           doc_at(modules, "0.type");
}

static void add_module(Assembler *assembler, Model *whole, const char *path, const char *type)
{
    if (!*path || text_is(path, ".")) {
        whole_add_component(assembler, whole, whole->beside, "");
        return;
    }
    /* Normalize saves nothing, so Git and the Hub drop its folder; what a module of other code saves is not known. */
    bool may_save_nothing = ends_with_nocase(type, ".Normalize") || !starts_with(type, "sentence_transformers.");
    if (may_save_nothing && !folder_item(whole->beside, path))
        return;
    const Folder *folder = ends_with_nocase(type, ".Normalize") ? NULL : whole_require_folder(assembler, whole, path);
    if (!folder)
        return;
    if (ends_with_nocase(type, ".Pooling") || ends_with_nocase(type, ".Dense"))
        whole_require_file(assembler, whole, folder, "config.json");
    if (ends_with_nocase(type, ".Dense"))
        whole_require_weights(assembler, whole, folder);
    whole_add_component(assembler, whole, folder, path);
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
        if (path && type && may_report_more(whole))
            add_module(assembler, whole, path, type);
    }
    whole_finish(assembler, whole, whole->components.count ? whole->components.items[0] : NULL);
}

const Layout layout_sentence_transformers = {.name = "sentence-transformers", .bid = bid, .assemble = assemble};
