#include "format/onnx_graph.h"

#include <stdio.h>

#include "base/limit.h"

enum { GRAPH_NODE = 1, GRAPH_INITIALIZER = 5, GRAPH_DOC = 10, GRAPH_SPARSE_INITIALIZER = 15, GRAPH_PROPERTY = 16 };
enum { FUNCTION_NODE = 7, FUNCTION_DEFAULT_ATTRIBUTE = 11 };
enum { TRAINING_INITIALIZATION = 1, TRAINING_ALGORITHM = 2 };
enum { NODE_OUTPUT = 2, NODE_ATTRIBUTE = 5, NODE_DOC = 6, NODE_PROPERTY = 9 };
enum {
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_FLOAT = 2,
    ATTRIBUTE_STRING = 4,
    ATTRIBUTE_TENSOR = 5,
    ATTRIBUTE_GRAPH = 6,
    ATTRIBUTE_FLOATS = 7,
    ATTRIBUTE_TENSORS = 10,
    ATTRIBUTE_GRAPHS = 11,
    ATTRIBUTE_SPARSE_TENSOR = 22,
    ATTRIBUTE_SPARSE_TENSORS = 23,
};
enum { LONGEST_NAME = 200 };

/* In these attributes of Imputer, LabelEncoder and TreeEnsemble, NaN marks a missing value or the end of a set. */
#define NAN_MARKER_ATTRIBUTES                                                                                \
    "replaced_value_float keys_floats keys_tensor values_floats values_tensor default_float default_tensor " \
    "membership_values nodes_splits nodes_values nodes_values_as_tensor"

/* A graph or a function, and the node of it that is being read. */
typedef struct {
    Onnx *onnx;
    size_t depth; /* 0 for the main graph */
    bool is_for_training;
    char output[LONGEST_NAME + 1]; /* the node's first */
} Scope;

typedef struct {
    const Scope *scope;
    char name[LONGEST_NAME + 1];
    char label[2 * LONGEST_NAME + 2]; /* what a tensor in it is called */
    uint64_t floats;
    Tally tally;
} Attribute;

static bool descend(Onnx *onnx, const ProtoField *field, ProtoVisitor visit, void *context)
{
    return field->wire != WIRE_BYTES || proto_each_field(&onnx->probe->stream, field->end, visit, context);
}

static bool read_name(Onnx *onnx, const ProtoField *field, char name[LONGEST_NAME + 1])
{
    size_t length = field->wire == WIRE_BYTES ? (size_t)min_u64(field->value, LONGEST_NAME) : 0;
    name[length] = '\0';
    if (!stream_read(&onnx->probe->stream, name, length))
        return false;
    stream_hide_secrets(&onnx->probe->stream, name, length);
    return true;
}

static bool visit_property(void *onnx, const ProtoField *field)
{
    return onnx_skip_text(onnx, field);
}

static OnnxPlace place_of(Attribute *attribute)
{
    const Scope *scope = attribute->scope;
    bool is_the_output = *scope->output && (starts_with_word_nocase(attribute->name, "value sparse_value"));
    snprintf(attribute->label, sizeof attribute->label, "%s%s%s", scope->output,
             is_the_output || !*scope->output ? "" : ".", is_the_output ? "" : attribute->name);
    TensorKind kind = scope->is_for_training ? TENSOR_STATE : TENSOR_CONSTANT;
    return (OnnxPlace){.kind = word_in(attribute->name, NAN_MARKER_ATTRIBUTES) ? TENSOR_RECORD : kind,
                       .name = attribute->label};
}

static void tally_float(Attribute *attribute, const Dtype *float32, uint64_t bits)
{
    const uint8_t bytes[] = {(uint8_t)bits, (uint8_t)(bits >> 8), (uint8_t)(bits >> 16), (uint8_t)(bits >> 24)};
    dtype_tally(float32, false, bytes, 1, &attribute->tally);
    attribute->floats++;
}

/* The writer gives each float a field of its own; protobuf lets them be packed too. */
static bool read_floats(Attribute *attribute, const ProtoField *field)
{
    Stream *stream = &attribute->scope->onnx->probe->stream;
    const Dtype *float32 = dtype_named("float32");
    if (field->wire == WIRE_FIXED32)
        tally_float(attribute, float32, field->value);
    for (uint64_t bits; stream->position < field->end; tally_float(attribute, float32, bits))
        if (!stream_le(stream, 4, &bits))
            return false;
    return true;
}

static bool visit_graph(void *context, const ProtoField *field);

static bool read_subgraph(const Scope *outer, const ProtoField *field)
{
    Scope scope = {.onnx = outer->onnx, .depth = outer->depth + 1, .is_for_training = outer->is_for_training};
    return within_limit(&scope.onnx->probe->fault, LIMIT_DEPTH, scope.depth) &&
           descend(scope.onnx, field, visit_graph, &scope);
}

static bool visit_attribute(void *context, const ProtoField *field)
{
    Attribute *attribute = context;
    Onnx *onnx = attribute->scope->onnx;
    switch (field->number) {
    case ATTRIBUTE_NAME:
        return read_name(onnx, field, attribute->name);
    case ATTRIBUTE_STRING:
        return onnx_skip_text(onnx, field);
    case ATTRIBUTE_FLOAT:
    case ATTRIBUTE_FLOATS:
        return read_floats(attribute, field);
    case ATTRIBUTE_TENSOR:
    case ATTRIBUTE_TENSORS:
        return onnx_read_tensor(onnx, field, place_of(attribute));
    case ATTRIBUTE_SPARSE_TENSOR:
    case ATTRIBUTE_SPARSE_TENSORS:
        return onnx_read_sparse(onnx, field, place_of(attribute));
    case ATTRIBUTE_GRAPH:
    case ATTRIBUTE_GRAPHS:
        return read_subgraph(attribute->scope, field);
    default:
        return true;
    }
}

static bool read_attribute(const Scope *scope, const ProtoField *field)
{
    Attribute attribute = {.scope = scope};
    if (!descend(scope->onnx, field, visit_attribute, &attribute))
        return false;
    /* Most nodes have an epsilon or an alpha, and a sound one is not worth listing as a tensor. */
    if (attribute.floats <= 1 && !attribute.tally.nan)
        return true;
    OnnxPlace place = place_of(&attribute);
    Tensor *tensor =
        probe_add_other(scope->onnx->probe, place.kind, place.name, dtype_named("float32"), &attribute.floats, 1);
    if (!tensor)
        return false;
    tensor->tally = attribute.tally;
    tensor->scanned = true;
    return true;
}

static bool visit_node(void *context, const ProtoField *field)
{
    Scope *scope = context;
    if (field->number == NODE_OUTPUT && !*scope->output)
        return read_name(scope->onnx, field, scope->output);
    if (field->number == NODE_DOC)
        return onnx_skip_text(scope->onnx, field);
    if (field->number == NODE_PROPERTY)
        return descend(scope->onnx, field, visit_property, scope->onnx);
    return field->number != NODE_ATTRIBUTE || read_attribute(scope, field);
}

static bool read_node(Scope *scope, const ProtoField *field)
{
    bool is_read = descend(scope->onnx, field, visit_node, scope);
    *scope->output = '\0';
    return is_read;
}

static bool visit_graph(void *context, const ProtoField *field)
{
    Scope *scope = context;
    OnnxPlace place = {.is_counted = !scope->depth, .kind = scope->is_for_training ? TENSOR_STATE : TENSOR_WEIGHT};
    if (field->number == GRAPH_INITIALIZER)
        return onnx_read_tensor(scope->onnx, field, place);
    if (field->number == GRAPH_SPARSE_INITIALIZER)
        return onnx_read_sparse(scope->onnx, field, place);
    if (field->number == GRAPH_DOC)
        return onnx_skip_text(scope->onnx, field);
    if (field->number == GRAPH_PROPERTY)
        return descend(scope->onnx, field, visit_property, scope->onnx);
    return field->number != GRAPH_NODE || read_node(scope, field);
}

static bool visit_function(void *context, const ProtoField *field)
{
    if (field->number == FUNCTION_DEFAULT_ATTRIBUTE)
        return read_attribute(context, field);
    return field->number != FUNCTION_NODE || read_node(context, field);
}

static bool visit_training(void *context, const ProtoField *field)
{
    return (field->number != TRAINING_INITIALIZATION && field->number != TRAINING_ALGORITHM) ||
           read_subgraph(context, field);
}

bool onnx_read_graph(Onnx *onnx, const ProtoField *field)
{
    return descend(onnx, field, visit_graph, &(Scope){.onnx = onnx});
}

bool onnx_read_function(Onnx *onnx, const ProtoField *field)
{
    return descend(onnx, field, visit_function, &(Scope){.onnx = onnx});
}

bool onnx_read_training(Onnx *onnx, const ProtoField *field)
{
    return descend(onnx, field, visit_training, &(Scope){.onnx = onnx, .is_for_training = true});
}
