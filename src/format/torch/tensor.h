/* The calls in a pickle that rebuild a torch tensor or a NumPy array. */
#ifndef CKPTCHECK_FORMAT_TORCH_TENSOR_H
#define CKPTCHECK_FORMAT_TORCH_TENSOR_H

#include "format/torch/saved.h"

bool torch_is_tensor(const Py *value);
bool is_tensor_or_array(const Py *value);

/* These take a tensor or an array. */
bool tensor_has_one_element(const Py *value);
bool tensor_may_hold_floats(const SavedObject *saved, const Py *value);

/* Lists it, has it scanned, and sets `is_listed` on the calls that make it. Other tensors may lie in its arguments. */
bool saved_add_tensor(SavedObject *saved, TensorListing listing, Py *value);

/* The value of a torch tensor with one element, read from its storage; NULL for any other value. */
const Doc *saved_single_element(SavedObject *saved, const Py *value);

#endif
