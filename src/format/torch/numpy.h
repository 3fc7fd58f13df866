/* NumPy scalars and arrays inside a pickle. */
#ifndef CKPTCHECK_FORMAT_TORCH_NUMPY_H
#define CKPTCHECK_FORMAT_TORCH_NUMPY_H

#include "format/torch/saved.h"

/* The type of a code such as "f4"; unknown for strings, dates and records. */
const Dtype *numpy_dtype(const char *code);

bool numpy_is_array(const Py *value);

/* These take an array. */
bool numpy_may_hold_floats(const Py *array);
bool numpy_has_one_element(const Py *array);
bool numpy_add_array(SavedObject *saved, TensorListing listing, const Py *array);

/* NULL for what is no NumPy scalar. */
const Doc *numpy_scalar_doc(Arena *arena, const Py *value);

#endif
