/* How TensorFlow's protobufs give a tensor's type and shape. */
#ifndef CKPTCHECK_FORMAT_TF_TENSOR_H
#define CKPTCHECK_FORMAT_TF_TENSOR_H

#include "base/limit.h"
#include "model/dtype.h"
#include "syntax/protobuf.h"

typedef struct {
    uint64_t sizes[MOST_DIMENSIONS];
    size_t rank;
} TfShape;

const Dtype *tf_dtype(uint64_t code);

/* Reads the field, which holds a TensorShapeProto. */
bool tf_read_shape(Stream *stream, const ProtoField *field, TfShape *shape);

#endif
