/* What a layout builds models with. */
#ifndef CKPTCHECK_LAYOUT_ASSEMBLER_H
#define CKPTCHECK_LAYOUT_ASSEMBLER_H

#include "model/model.h"
#include "observe/folders.h"

typedef struct {
    Arena *arena;
    Plan *plan; /* for plan_folder; a layout reads no file */
    const char *layout;
} Assembler;

typedef struct {
    const char *name;
    bool (*bid)(const Folder *folder); /* NULL to see every folder that has a known content or a telling name in it */
    void (*assemble)(Assembler *assembler, const Folder *folder);
} Layout;

/* The item's file, if it was read and no model has taken it. `item` may be NULL. */
static inline File *untaken_file(const FolderItem *item)
{
    File *file = item ? item->file : NULL;
    return file && file->presence == PRESENCE_READ && !file->model ? file : NULL;
}

/* The model that the item's file is the lead of, or NULL. */
static inline Model *model_led_by(const FolderItem *item)
{
    Model *model = item->file ? item->file->model : NULL;
    return model && model->lead == item->file ? model : NULL;
}

/* The parsed document of that name in the folder, or NULL. */
const Doc *folder_document(const Folder *folder, const char *name);
/* Whether a file in the folder is named like a model, listed in the manifest or not. */
bool folder_has_weights(const Folder *folder);

/* Starts a model with its lead as the first part. NULL when out of memory. */
Model *model_start(Assembler *assembler, File *lead, Role role);
/*
 * Returns false for a part that is missing and that no entry answers for, which is the layout's to report. One that is
 * on disk but not in the manifest is not missing.
 */
bool model_add_part(Assembler *assembler, Model *model, const char *path, Role role);
/* Whether the manifest lists the path or anything beneath it, so that its absence is reported, or excused, there. */
bool is_listed_at_or_beneath(const Assembler *assembler, const char *path);
/* Returns the flaw for the caller to complete; NULL when out of memory. */
Flaw *model_add_flaw(Assembler *assembler, Model *model, RuleId rule, const char *path, const char *format, ...)
    PRINTF_LIKE(5, 6);
/* Gathers the tensors, counts, identity and documents from the parts. A layout that knows better corrects them after.
 */
void model_finish(Assembler *assembler, Model *model);

#endif
