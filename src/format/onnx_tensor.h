/* The leaves of an ONNX model: tensors, with their three ways of holding data, and strings. */
#ifndef CKPTCHECK_FORMAT_ONNX_TENSOR_H
#define CKPTCHECK_FORMAT_ONNX_TENSOR_H

#include "base/map.h"
#include "format/format.h"
#include "syntax/protobuf.h"

typedef struct {
    Probe *probe;
    Map references; /* location to its index in the inventory */
    uint64_t text_bytes;
} Onnx;

typedef struct {
    const char *key, *value;
} OnnxPair;

/* Text lives in the scratch arena. What is too long for a name or a path is cut. */
bool onnx_read_text(Onnx *onnx, const ProtoField *field, const char **text);
/* For what is left of a string that is not kept, but may hold an access token. */
bool onnx_skip_text(Onnx *onnx, const ProtoField *field);
bool onnx_read_pair(Onnx *onnx, const ProtoField *field, OnnxPair *pair);

/* Where in a model a tensor stands. */
typedef struct {
    bool is_counted; /* an initializer of the main graph */
    TensorKind kind;
    const char *name; /* for an attribute's tensor, whose own name means nothing; otherwise NULL */
} OnnxPlace;

bool onnx_read_tensor(Onnx *onnx, const ProtoField *field, OnnxPlace place);

/* Its values and its indices, each as a tensor that is not counted. */
bool onnx_read_sparse(Onnx *onnx, const ProtoField *field, OnnxPlace place);

#endif
