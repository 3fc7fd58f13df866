/* A tokenizer's config that names a class with nothing built in, and no file for it to read. */
#include "base/path.h"
#include "check/check.h"

/* transformers can convert many kinds of vocabulary, so anything that may be one will do. */
static bool may_hold_vocabulary(const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        if (text_is(item->name, "tokenizer_config.json"))
            continue;
        if (contains_any_nocase(item->name, "tokenizer vocab tekken tiktoken") ||
            word_in_nocase(path_extension(item->name), "model spm gguf"))
            return true;
    }
    return false;
}

void check_tokenizer_missing(Checker *checker, const Model *model)
{
    if (!model->beside || model->original || model->whole || checker->release->lacks_listing)
        return;
    const File *file = model_document(model, "tokenizer_config.json");
    if (!file || file->damage || !file->vocabulary || !file->vocabulary->is_generic ||
        may_hold_vocabulary(model->beside))
        return;
    Site site = site_of_file(checker, CHECK_CONFIG, file);
    site.path = path_join(checker->arena, model->beside->path, "tokenizer.json");
    site.shift = SEVERITY_A_WARNING;
    if (!is_listed_in_manifest(checker, site.path))
        flag(checker, site, RULE_PART_MISSING, "%s is missing beside %s, and the tokenizer would not load without it",
             site.path, file->path);
}
