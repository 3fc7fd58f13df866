/* What `inspect` shows. */
#ifndef CKPTCHECK_MODEL_INSPECTION_H
#define CKPTCHECK_MODEL_INSPECTION_H

#include "model/model.h"
#include "model/result.h"

typedef struct {
    const char *path;
    bool is_folder;
    const File *file;   /* of a folder, the one that stands for its model */
    const Model *model; /* may be NULL */
    Tensors tensors;    /* with those of its shards, as are the imports */
    VEC(Import) imports;
    Findings findings; /* only those that kept it from being read */
} Inspection;

#endif
