/* What an entry's row says of its model: the architecture, and the type that most of its weights have. */
#include "check/check.h"

enum { MOST_TYPES = 64, LONGEST_ARCHITECTURE = 40 };

static const Dtype *main_dtype(const Tensors *tensors)
{
    struct {
        const Dtype *dtype;
        uint64_t bytes;
    } totals[MOST_TYPES] = {0};
    size_t largest = 0;
    EACH (Tensor *const, tensor, tensors) {
        size_t i = 0;
        while (i + 1 < MOST_TYPES && totals[i].dtype && totals[i].dtype != (*tensor)->dtype)
            i++;
        totals[i].dtype = (*tensor)->dtype;
        totals[i].bytes = saturating_add(totals[i].bytes, (*tensor)->bytes);
        if (totals[i].bytes > totals[largest].bytes)
            largest = i;
    }
    return totals[largest].dtype;
}

static const char *architecture_of(const Checker *checker, const Model *model)
{
    const File *config = transformers_config(checker, model);
    const Doc *doc = sound_document(checker, config ? config : model->config);
    const Inventory *inventory = model->lead->inventory;
    const Doc *names[] = {doc_get(doc, "model_type"), doc_get(doc, "_class_name"), doc_get(doc, "peft_type"),
                          inventory ? doc_get(inventory->metadata, "general.architecture") : NULL};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (doc_is(names[i], DOC_TEXT) && *names[i]->text && strlen(names[i]->text) <= LONGEST_ARCHITECTURE)
            return names[i]->text;
    return NULL;
}

void show_model_columns(Checker *checker)
{
    static const Column architecture = {"architecture", "architecture", .is_text = true};
    static const Column dtype = {"dtype", "dtype", .is_text = true};
    const Model *model = checker->bound->model;
    if (!model || !model_is_sound(checker, model))
        return;
    const char *name = architecture_of(checker, model);
    /* Where each shard is an entry, hundreds in a row have one model. */
    if (checker->typed_model != model)
        checker->main_dtype = main_dtype(&model->tensors);
    checker->typed_model = model;
    const Dtype *type = checker->main_dtype;
    if (name)
        show_in_column(checker, (ColumnValue){&architecture, .text = name});
    if (type && type != dtype_unknown())
        show_in_column(checker, (ColumnValue){&dtype, .text = type->name});
}
