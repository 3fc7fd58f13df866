#include "model/folder.h"

#include <stdlib.h>

static int compare_name(const void *name, const void *item)
{
    return strcmp(name, ((const FolderItem *)item)->name);
}

FolderItem *folder_item(const Folder *folder, const char *name)
{
    if (!folder || !folder->count)
        return NULL;
    return bsearch(name, folder->items, folder->count, sizeof *folder->items, compare_name);
}
