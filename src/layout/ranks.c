#include "layout/ranks.h"

#include "base/path.h"

enum { MOST_NAMED = 3 };

bool match_ranks(const char *name, const char *pattern, uint64_t *numbers)
{
    for (; *pattern; pattern++) {
        bool fits = *pattern == '#' ? parse_digits(&name, numbers) && *numbers++ < UINT32_MAX : *name++ == *pattern;
        if (!fits)
            return false;
    }
    return !*name;
}

Count step_in_folder(const Folder *folder, const char *pattern)
{
    uint64_t step = 0;
    return match_ranks(path_basename(folder->path), pattern, &step) ? count_of(step) : (Count){0};
}

bool rank_roll_add(RankRoll *roll, const char *path, Role role)
{
    if (roll->missing.count > MOST_NAMED)
        return false;
    if (!model_add_part(roll->assembler, roll->model, path, role))
        PUSH(roll->assembler->arena, &roll->missing, path);
    return !roll->assembler->arena->failed;
}

Flaw *rank_roll_report(RankRoll *roll, const char *why)
{
    Strings missing = roll->missing;
    roll->missing = (Strings){0};
    if (!missing.count)
        return NULL;
    const char *verb = missing.count > MOST_NAMED ? "and more are" : missing.count > 1 ? "are" : "is";
    missing.count = (size_t)min_u64(missing.count, MOST_NAMED);
    return model_add_flaw(roll->assembler, roll->model, RULE_PART_MISSING, missing.items[0], "%s %s missing: %s",
                          text_list(roll->assembler->arena, &missing, MOST_NAMED), verb, why);
}

const Inventory *undamaged_inventory(const File *file)
{
    return file && file->presence == PRESENCE_READ && !file->damage ? file->inventory : NULL;
}

bool ranks_fill_folder(const Model *model)
{
    EACH (const FolderItem, item, model->beside)
        if (item->file && item->file->model != model && role_holds_weights(item->file->role))
            return false;
    return model->parts.count > 1;
}

void excuse_empty_shares(const Model *model)
{
    for (size_t i = 0; i < model->tensors.count; i++)
        if (!model->tensors.items[i]->elements)
            model->tensors.items[i]->kind = TENSOR_STATE;
}

void finish_cut_model(Assembler *assembler, Model *model, Count elements)
{
    model_finish(assembler, model);
    model->is_cut_by_rank = true;
    model->elements = model->tied_elements = model->flaws.count ? (Count){0} : elements;
}
