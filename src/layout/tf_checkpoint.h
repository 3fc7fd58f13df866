/* A TensorFlow checkpoint: PREFIX.index, and the files PREFIX.data-N-of-M that it describes. */
#ifndef CKPTCHECK_LAYOUT_TF_CHECKPOINT_H
#define CKPTCHECK_LAYOUT_TF_CHECKPOINT_H

#include "layout/assembler.h"

/* Adds the checkpoint's files to a model, and a flaw if its index is missing. `folder` is NULL if it is missing too. */
void add_tf_checkpoint(Assembler *assembler, Model *model, const Folder *folder, const char *prefix_path);

#endif
