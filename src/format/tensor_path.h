/* Keras, TensorFlow and Flax save a model and its training state as one tree, and name each tensor by its path. */
#ifndef CKPTCHECK_FORMAT_TENSOR_PATH_H
#define CKPTCHECK_FORMAT_TENSOR_PATH_H

#include "format/format.h"

/* Adds a tensor as what its path says it is. `path` is the name less anything that the format appends to it. */
Tensor *tensor_path_add(Probe *probe, const char *name, const char *path, const Dtype *dtype, const uint64_t *shape,
                        size_t rank);

/* After the last tensor: says that weights were found, if they were. */
bool tensor_path_finish(Probe *probe);

#endif
