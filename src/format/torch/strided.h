/* A tensor as a window on a storage. */
#ifndef CKPTCHECK_FORMAT_TORCH_STRIDED_H
#define CKPTCHECK_FORMAT_TORCH_STRIDED_H

#include "base/limit.h"
#include "format/torch/saved.h"

typedef struct {
    uint64_t values[MOST_DIMENSIONS];
    size_t count;
} Dimensions;

typedef struct {
    Storage *storage; /* NULL if its data is not in the file */
    const Dtype *dtype;
    uint64_t offset; /* in elements, like the strides */
    Dimensions shape, strides;
    bool needs_decoding;   /* its values are not the stored ones: they are quantised, negated or conjugated */
    Count zero_point;      /* of a quantised tensor, in two's complement */
    bool has_unknown_zero; /* no scan of these elements can say that the whole tensor is zero */
} Strided;

/* Lists the tensor and has it scanned. `whole_shape` is NULL, unless these are only some of its elements. */
bool strided_add(TorchReader *reader, TensorListing listing, const Strided *strided, const Dimensions *whole_shape);

/* The value of a tensor with one element; NULL for any other. */
const Doc *strided_single_element(TorchReader *reader, const Strided *strided);

/* Records a fault, and returns false. */
bool refuse_tensor(TorchReader *reader, const char *name, const char *how);

#endif
