/* Whether a folder that a search has met is a release of its own. */
#ifndef CKPTCHECK_OBSERVE_RELEASE_MARKS_H
#define CKPTCHECK_OBSERVE_RELEASE_MARKS_H

#include "dialect/ranking.h"
#include "observe/tree.h"

typedef struct {
    Tree *tree;
    const Ranking *ranking;
    Node *node;              /* listed */
    const char *path, *real; /* as it is opened, and with links resolved */
    bool is_in_release;
} MetFolder;

typedef enum {
    FOLDER_PLAIN,
    FOLDER_WITH_LOOKALIKE, /* a file is named like a manifest, and is about something else */
    FOLDER_RELEASE,
} FolderKind;

/* Names decide where they can; a manifest is read only in doubt. */
FolderKind judge_folder(const MetFolder *folder);

#endif
