/* Which of a folder's files is its manifest. */
#ifndef CKPTCHECK_OBSERVE_CHOICE_H
#define CKPTCHECK_OBSERVE_CHOICE_H

#include "observe/tree.h"

typedef struct {
    Manifest *manifest;       /* NULL with a fault, or when memory has run out */
    const char *path;         /* of the manifest, or of the file that the fault is about; or NULL */
    const char *named_folder; /* NULL if the user named the manifest itself */
    bool is_absent;           /* the fault is only that the folder has none */
    bool gives_way; /* the folder has nothing that vouches for weights, so a listing or records would serve better */
    Fault fault;
} FoundManifest;

/* `folder` is the tree's root as the user spelt it. With `lists_ahead`, idle threads list its folders meanwhile. */
FoundManifest choose_manifest(Tree *tree, const char *folder, bool lists_ahead);

bool manifest_lists_weights(const Manifest *manifest);

#endif
