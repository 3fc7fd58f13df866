/*
 * A SavedModel's saved_model.pb: TensorFlow graphs, with their constants. Its weights are a checkpoint beside it. The
 * metadata says what it needs there: `has_variables`, and the file names of its `assets`.
 */
#include "base/path.h"
#include "format/format.h"
#include "format/tf_tensor.h"

enum { MODEL_SCHEMA = 1, MODEL_META_GRAPH = 2 };
enum { META_INFO = 1, META_GRAPH = 2, META_SAVER = 3, META_ASSET = 6, META_OBJECTS = 7 };
enum { INFO_VERSION = 5, ASSET_NAME = 2 };
enum { GRAPH_NODE = 1, GRAPH_LIBRARY = 2, LIBRARY_FUNCTION = 1, FUNCTION_NODE = 3 };
enum { NODE_NAME = 1, NODE_OPERATION = 2, NODE_ATTRIBUTE = 5, ATTRIBUTE_VALUE = 2, VALUE_TENSOR = 8 };
enum { CONSTANT_TYPE = 1, CONSTANT_SHAPE, CONSTANT_BYTES = 4, CONSTANT_FLOATS, CONSTANT_DOUBLES, CONSTANT_HALVES = 13 };
enum { LONGEST_TEXT = 1024 };

typedef struct {
    Probe *probe;
    size_t graphs;
    bool has_saver, has_variables;
    char node[LONGEST_TEXT + 1];
    const char *version;
    DocItems assets;
    uint64_t text_bytes;
} SavedModel;

typedef struct {
    SavedModel *model;
    const Dtype *dtype;
    TfShape shape;
    uint64_t offset, length; /* of raw or packed values, which the pass can scan in place */
    Tally tally;             /* of 16-bit values, each of which is a varint */
    bool has_other_values;
} GraphConstant;

static bool descend(SavedModel *model, const ProtoField *field, ProtoVisitor visit)
{
    return field->wire != WIRE_BYTES || proto_each_field(&model->probe->stream, field->end, visit, model);
}

/* A graph has a great many nodes, and few of their names are kept. */
static bool read_short_text(SavedModel *model, const ProtoField *field, char text[LONGEST_TEXT + 1])
{
    size_t length = field->wire == WIRE_BYTES ? (size_t)min_u64(field->value, LONGEST_TEXT) : 0;
    if (!stream_read(&model->probe->stream, text, length))
        return false;
    text[length] = '\0';
    stream_hide_secrets(&model->probe->stream, text, length);
    return true;
}

static bool count_text(SavedModel *model, const char *text)
{
    model->text_bytes += strlen(text) + sizeof(Doc);
    return within_limit(&model->probe->fault, LIMIT_HEADER_BYTES, model->text_bytes);
}

static bool tally_halves(GraphConstant *constant, const ProtoField *field)
{
    Stream *stream = &constant->model->probe->stream;
    if (field->wire != WIRE_BYTES || constant->dtype->unit_bytes != 2) {
        constant->has_other_values = true;
        return true;
    }
    for (uint64_t bits; stream->position < field->end;) {
        if (!proto_varint(stream, &bits))
            return false;
        dtype_tally(constant->dtype, false, (const uint8_t[]){(uint8_t)bits, (uint8_t)(bits >> 8)}, 1,
                    &constant->tally);
    }
    return true;
}

static bool visit_constant(void *context, const ProtoField *field)
{
    GraphConstant *constant = context;
    bool is_run = field->number >= CONSTANT_BYTES && field->number <= CONSTANT_DOUBLES && field->wire == WIRE_BYTES;
    if (field->number == CONSTANT_TYPE) {
        constant->dtype = tf_dtype(field->value);
    } else if (field->number == CONSTANT_SHAPE) {
        return tf_read_shape(&constant->model->probe->stream, field, &constant->shape);
    } else if (field->number == CONSTANT_HALVES) {
        return tally_halves(constant, field);
    } else if (is_run && !constant->length) {
        constant->offset = field->end - field->value;
        constant->length = field->value;
    } else if (field->number >= CONSTANT_BYTES) {
        constant->has_other_values = true;
    }
    return true;
}

/* Fewer values than the shape calls for mean that the last is repeated. A graph may well fill with NaN. */
static bool add_constant(SavedModel *model, const GraphConstant *constant)
{
    Probe *probe = model->probe;
    size_t width = constant->dtype->unit_bytes;
    bool is_fill = constant->length <= width && constant->tally.nan <= 1;
    Tensor *tensor = count_text(model, model->node)
                         ? probe_add_other(probe, is_fill ? TENSOR_RECORD : TENSOR_CONSTANT, model->node,
                                           constant->dtype, constant->shape.sizes, constant->shape.rank)
                         : NULL;
    if (!tensor || constant->has_other_values)
        return tensor != NULL;
    if (constant->length % width || constant->length > tensor->bytes)
        return fail(&probe->fault, FAULT_MALFORMED, "the data of %.200s does not fit its shape", tensor->name);
    if (!constant->length) {
        tensor->tally = constant->tally;
        tensor->scanned = true;
        return true;
    }
    View view = dense_view(tensor, constant->offset);
    view.length = constant->length;
    return probe_add_view(probe, &probe->pass.views, view);
}

static bool visit_value(void *context, const ProtoField *field)
{
    SavedModel *model = context;
    if (field->number != VALUE_TENSOR || field->wire != WIRE_BYTES)
        return true;
    GraphConstant constant = {.model = model, .dtype = dtype_unknown()};
    return proto_each_field(&model->probe->stream, field->end, visit_constant, &constant) &&
           (!dtype_is_float(constant.dtype) || add_constant(model, &constant));
}

static bool visit_attribute(void *context, const ProtoField *field)
{
    return field->number != ATTRIBUTE_VALUE || descend(context, field, visit_value);
}

static bool visit_node(void *context, const ProtoField *field)
{
    SavedModel *model = context;
    if (field->number == NODE_NAME)
        return read_short_text(model, field, model->node);
    if (field->number != NODE_OPERATION)
        return field->number != NODE_ATTRIBUTE || descend(model, field, visit_attribute);
    char operation[LONGEST_TEXT + 1];
    if (!read_short_text(model, field, operation))
        return false;
    model->has_variables |= word_in(operation, "VarHandleOp VariableV2 Variable");
    return true;
}

static bool visit_function(void *context, const ProtoField *field)
{
    return field->number != FUNCTION_NODE || descend(context, field, visit_node);
}

static bool visit_library(void *context, const ProtoField *field)
{
    return field->number != LIBRARY_FUNCTION || descend(context, field, visit_function);
}

static bool visit_graph(void *context, const ProtoField *field)
{
    if (field->number == GRAPH_LIBRARY)
        return descend(context, field, visit_library);
    return field->number != GRAPH_NODE || descend(context, field, visit_node);
}

static const char *keep_text(SavedModel *model, const ProtoField *field)
{
    char text[LONGEST_TEXT + 1];
    return read_short_text(model, field, text) && count_text(model, text) ? text_clone(model->probe->arena, text)
                                                                          : NULL;
}

static bool visit_info(void *context, const ProtoField *field)
{
    SavedModel *model = context;
    if (field->number != INFO_VERSION)
        return true;
    model->version = keep_text(model, field);
    return model->version != NULL;
}

static bool visit_asset(void *context, const ProtoField *field)
{
    SavedModel *model = context;
    if (field->number != ASSET_NAME)
        return true;
    const char *name = keep_text(model, field);
    const Doc *doc = name ? doc_scalar(model->probe->arena, DOC_TEXT, name, 0) : NULL;
    return doc && PUSH(model->probe->scratch, &model->assets, (DocItem){NULL, doc});
}

static bool visit_meta_graph(void *context, const ProtoField *field)
{
    SavedModel *model = context;
    model->has_saver |= field->number == META_SAVER;
    model->graphs += field->number == META_GRAPH;
    if (field->number == META_INFO)
        return descend(model, field, visit_info);
    if (field->number == META_ASSET)
        return descend(model, field, visit_asset);
    return field->number != META_GRAPH || descend(model, field, visit_graph);
}

static bool visit_model(void *context, const ProtoField *field)
{
    return field->number != MODEL_META_GRAPH || descend(context, field, visit_meta_graph);
}

/* It opens as the first version of ONNX does, which has a producer's name where this has a graph. */
static Bid bid(const Probe *probe)
{
    static const char opening[] = {MODEL_SCHEMA << 3, 1, MODEL_META_GRAPH << 3 | WIRE_BYTES};
    if (!probe_starts_with(probe, opening, sizeof opening))
        return BID_NONE;
    size_t at = sizeof opening;
    while (at < probe->head_length && probe->head[at] >= 0x80)
        at++;
    uint8_t tag = at + 1 < probe->head_length ? probe->head[at + 1] : 0;
    bool is_field = (tag & 7) == WIRE_BYTES && tag >> 3 >= META_INFO && tag >> 3 <= META_OBJECTS;
    return is_field && !probe->name.format ? BID_MAGIC : BID_NONE;
}

static bool probe_saved_model(Probe *probe)
{
    SavedModel model = {.probe = probe, .version = ""};
    bool read = proto_each_field(&probe->stream, probe->source->size, visit_model, &model);
    bool is_recognised = read && model.graphs && (*model.version || model.has_variables);
    if (!is_recognised && !text_is(path_basename(probe->path), "saved_model.pb"))
        return false;
    probe_claim(probe);
    if (!read)
        return false;
    if (!model.graphs)
        return fail(&probe->fault, FAULT_MALFORMED, "it has no graph");
    bool has_variables = model.has_variables && model.has_saver;
    probe->inventory->weights_at = has_variables ? "variables/" : NULL;
    Arena *arena = probe->arena;
    DocItem facts[] = {
        {"tensorflow_version", doc_scalar(arena, DOC_TEXT, model.version, 0)},
        {"has_variables", doc_scalar(arena, DOC_BOOL, has_variables ? "true" : "false", 0)},
        {"assets", doc_container(arena, DOC_LIST, model.assets.items, model.assets.count, 0)},
    };
    probe->inventory->metadata = arena->failed ? NULL : doc_container(arena, DOC_MAP, facts, COUNT_OF(facts), 0);
    return probe->inventory->metadata != NULL;
}

const Format format_saved_model = {
    .name = "saved-model",
    .endings = NO_ENDINGS,
    .rank = 2,
    .bid = bid,
    .probe = probe_saved_model,
};
