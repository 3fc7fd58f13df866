/* The model's own weights, where the usual layouts keep them. These alone are counted. */
#ifndef CKPTCHECK_FORMAT_TORCH_WEIGHTS_H
#define CKPTCHECK_FORMAT_TORCH_WEIGHTS_H

#include "format/torch/saved.h"

enum { LONGEST_TENSOR_NAME = 512 };

/* Lists them, and sets `weights_at` if there are any. */
bool saved_find_weights(SavedObject *saved, Py *root);

/* Adds a part to a dotted name, as far as there is room. Returns the length to cut it back to. */
size_t tensor_name_extend(char name[LONGEST_TENSOR_NAME], const char *part);

/* A dict key as a part of a name. */
const char *py_key_name(const Py *key, Label *number);

/* An optimizer's state dict or an optimizer's attributes, under whatever name. */
bool py_is_optimizer(const Py *mapping);

/* An object of a TorchScript archive's own classes. */
bool py_is_scripted(const Py *object);

#endif
