/* What `inspect` shows. */
#ifndef CKPTCHECK_MODEL_INSPECTION_H
#define CKPTCHECK_MODEL_INSPECTION_H

#include "model/facts.h"
#include "model/result.h"

typedef struct {
    const char *path;
    const File *file;
    Tensors tensors; /* with those of its shards, as are the imports */
    VEC(Import) imports;
    Findings findings; /* only those that kept it from being read */
} Inspection;

#endif
