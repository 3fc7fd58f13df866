/* From the saved object that is a file's checkpoint to the inventory. */
#ifndef CKPTCHECK_FORMAT_TORCH_DESCRIBE_H
#define CKPTCHECK_FORMAT_TORCH_DESCRIBE_H

#include "format/torch/saved.h"

/* Finds the weights, every other tensor, the metadata and the config, once the storages are placed. */
bool saved_describe(SavedObject *saved, Py *root);

#endif
