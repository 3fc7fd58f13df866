/* A GGUF model in several files. Each says which it is, and of how many; the first may hold no tensor. */
#include "layout/loose_shards.h"

static Count split_value(const File *file, const char *key)
{
    return file && file->inventory && !file->damage ? doc_count(doc_get(file->inventory->metadata, key)) : (Count){0};
}

/* llama.cpp finds the other files by their names, and then holds each to its place. */
static void check_places(Assembler *assembler, Model *model, uint64_t count)
{
    EACH (const Part, part, &model->parts) {
        Count stated = split_value(part->file, "split.no");
        Count named = number_in_set(part->path);
        Count total = split_value(part->file, "split.count");
        if (!stated.known || (count_is(named, stated.value + 1) && count_is(total, count)))
            continue;
        Flaw *flaw = model_add_flaw(assembler, model, RULE_INDEX_MISMATCH, part->path,
                                    "%s says that it is part %s of %s, which is not its place among the %s parts",
                                    part->path, show_grouped(stated.value + 1).text, show_grouped(total.value).text,
                                    show_grouped(count).text);
        if (flaw)
            flaw->hint = "another part was copied over it: restore the file, or split the model again";
    }
}

static void check_tensor_count(Assembler *assembler, Model *model)
{
    Count stated = split_value(model->lead, "split.tensors.count");
    if (!model->has_every_part || !stated.known || stated.value == model->tensors.count)
        return;
    Flaw *flaw = model_add_flaw(assembler, model, RULE_INDEX_MISMATCH, model->lead->path,
                                "%s says that the model has %s tensors, but its parts hold %s", model->lead->path,
                                show_grouped(stated.value).text, show_grouped(model->tensors.count).text);
    if (flaw)
        flaw->hint = "the parts are from different splits: split the model again";
    model_finish(assembler, model);
}

static void assemble_model(Assembler *assembler, File *first, uint64_t count)
{
    Model *model = gather_numbered_files(assembler, first, RULE_PART_MISSING);
    bool is_numbered = model != NULL;
    if (!model)
        model = model_start(assembler, first, ROLE_CHECKPOINT);
    if (!model)
        return;
    if (is_numbered)
        check_places(assembler, model, count);
    if (!model->flaws.count && model->parts.count < count)
        model_add_flaw(assembler, model, RULE_PART_MISSING, first->path,
                       "%s is one of %s parts, and its name does not lead to them all", first->path,
                       show_grouped(count).text);
    model_finish(assembler, model);
    check_tensor_count(assembler, model);
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        File *file = untaken_file(item);
        Count count = split_value(file, "split.count");
        if (count.value > 1)
            assemble_model(assembler, file, count.value);
    }
}

const Layout layout_split_gguf = {.name = "split GGUF", .assemble = assemble};
