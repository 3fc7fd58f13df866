/* A folder's listing, with the facts of those files in it that were read. */
#ifndef CKPTCHECK_MODEL_FOLDER_H
#define CKPTCHECK_MODEL_FOLDER_H

#include "model/facts.h"

typedef struct {
    const char *name;
    File *file;           /* NULL if it was not looked at */
    const Folder *folder; /* NULL if nothing in it was */
    bool is_folder;
} FolderItem;

struct Folder {
    const char *path; /* "" for the root */
    const Folder *parent;
    FolderItem *items; /* by name; EACH walks them */
    size_t count;
    bool has_listed_model; /* the manifest has one here, whether or not it is there */
};

/* `folder` may be NULL. */
FolderItem *folder_item(const Folder *folder, const char *name);

#endif
