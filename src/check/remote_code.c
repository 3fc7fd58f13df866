/* The files of code that a transformers model names in `auto_map` lie beside it. */
#include "base/path.h"
#include "check/check.h"

/* "modeling_acme.AcmeModel" is a class in modeling_acme.py. With "owner/repository--" before it, it lies elsewhere. */
static void check_class(Checker *checker, const File *document, const char *key, const Doc *value, Map *reported)
{
    const char *reference = doc_is(value, DOC_TEXT) ? value->text : "";
    const char *dot = strchr(reference, '.');
    if (!dot || dot != strrchr(reference, '.') || strstr(reference, "--") || strchr(reference, '/'))
        return;
    const char *name = text_format(checker->arena, "%.*s.py", (int)(dot - reference), reference);
    if (folder_item(document->folder, name) || !map_add(checker->arena, reported, name))
        return;
    Site site = site_of_file(checker, CHECK_FILES, document);
    site.path = path_join(checker->arena, document->folder->path, name);
    Finding *finding = flag(checker, site, RULE_PART_MISSING,
                            "%s is missing: auto_map in %s takes %s from it, so the model would not load with "
                            "trust_remote_code",
                            site.path, document->path, key);
    finding->hint = "copy the file beside the config, or take it out of auto_map";
    locate_in_file(checker, finding, document->path, value->line);
}

void check_remote_code(Checker *checker, const Model *model)
{
    const File *config = model->original ? NULL : transformers_config(checker, model);
    const File *documents[] = {config, config ? model_document(model, "tokenizer_config.json") : NULL};
    Map reported = {0};
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        if (!documents[i] || !documents[i]->folder)
            continue;
        EACH_ITEM (item, doc_get(sound_document(checker, documents[i]), "auto_map")) {
            const char *key = item->key ? item->key : "a class";

            check_class(checker, documents[i], key, item->value, &reported);
            EACH_ITEM (choice, item->value)
                check_class(checker, documents[i], key, choice->value, &reported);
        }
    }
}
