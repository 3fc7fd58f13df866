/* The walk to every tensor of an ONNX model, through graphs, functions, nodes and attributes. */
#ifndef CKPTCHECK_FORMAT_ONNX_GRAPH_H
#define CKPTCHECK_FORMAT_ONNX_GRAPH_H

#include "format/onnx_tensor.h"

/* The main graph, whose initializers are the weights that are counted. */
bool onnx_read_graph(Onnx *onnx, const ProtoField *field);
bool onnx_read_function(Onnx *onnx, const ProtoField *field);
bool onnx_read_training(Onnx *onnx, const ProtoField *field);

#endif
