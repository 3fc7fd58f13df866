/* ONNX: one protobuf ModelProto. The weights are the main graph's initializers. */
#include "base/limit.h"
#include "format/onnx_graph.h"

enum {
    MODEL_IR_VERSION = 1,
    MODEL_PRODUCER = 2,
    MODEL_VERSION = 5,
    MODEL_DOC = 6,
    MODEL_GRAPH = 7,
    MODEL_OPSET = 8,
    MODEL_PROPERTY = 14,
    MODEL_TRAINING = 20,
    MODEL_FUNCTION = 25,
};
enum { FIRST_IR_WITH_OPSETS = 3, HIGHEST_PLAUSIBLE_IR = 63 };

typedef struct {
    Onnx onnx;
    uint64_t ir_version, model_version;
    const char *producer;
    size_t graphs, opsets;
    DocItems properties;
    Map property_keys;
} ModelFields;

/* There is no magic number: a model opens with its IR version, then another of its fields. */
static Bid bid(const Probe *probe)
{
    const uint8_t *head = probe->head;
    if (probe->head_length < 2 || head[0] != MODEL_IR_VERSION << 3 || !head[1] || head[1] > HIGHEST_PLAUSIBLE_IR)
        return BID_NONE;
    return BID_WEAK;
}

static bool add_property(ModelFields *model, const char *key, const Doc *value)
{
    Probe *probe = model->onnx.probe;
    if (!map_add(probe->scratch, &model->property_keys, key))
        return true;
    return value && within_limit(&probe->fault, LIMIT_VALUES, model->properties.count + 1) &&
           PUSH(probe->scratch, &model->properties, (DocItem){text_clone(probe->arena, key), value});
}

static bool read_property(ModelFields *model, const ProtoField *field)
{
    Arena *arena = model->onnx.probe->arena;
    OnnxPair pair;
    return onnx_read_pair(&model->onnx, field, &pair) &&
           add_property(model, pair.key, doc_scalar(arena, DOC_TEXT, text_clone(arena, pair.value), 0));
}

static bool visit_model(void *context, const ProtoField *field)
{
    ModelFields *model = context;
    Probe *probe = model->onnx.probe;
    if (field->wire == WIRE_VARINT && field->number == MODEL_IR_VERSION) {
        if (model->graphs)
            return fail(&probe->fault, FAULT_TRAILING, "a second model follows the first");
        model->ir_version = field->value;
    }
    if (field->wire == WIRE_VARINT && field->number == MODEL_VERSION)
        model->model_version = field->value;
    if (field->wire != WIRE_BYTES)
        return true;
    model->opsets += field->number == MODEL_OPSET;
    model->graphs += field->number == MODEL_GRAPH;
    if (field->number == MODEL_PRODUCER)
        return onnx_read_text(&model->onnx, field, &model->producer);
    if (field->number == MODEL_DOC)
        return onnx_skip_text(&model->onnx, field);
    if (field->number == MODEL_PROPERTY)
        return read_property(model, field);
    if (field->number == MODEL_TRAINING)
        return onnx_read_training(&model->onnx, field);
    if (field->number == MODEL_FUNCTION)
        return onnx_read_function(&model->onnx, field);
    return field->number != MODEL_GRAPH || onnx_read_graph(&model->onnx, field);
}

static bool is_identifier(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length > 2 && !text[length];
}

static bool probe_onnx(Probe *probe)
{
    ModelFields model = {.onnx = {.probe = probe}, .producer = ""};
    bool read = proto_each_field(&probe->stream, probe->source->size, visit_model, &model);
    bool whole = model.graphs && (model.opsets || model.ir_version < FIRST_IR_WITH_OPSETS);
    bool resembles = probe->is_model && (is_identifier(model.producer) || probe->inventory->tensors.count);
    if (!(read && model.graphs && model.opsets) && !resembles && !probe_is_as_named(probe))
        return false;
    probe_claim(probe);
    if (!read)
        return false;
    /* A cut between two fields still parses. */
    if (!whole)
        return fail(&probe->fault, FAULT_TRUNCATED, "it ends before its %s", model.graphs ? "operator set" : "graph");

    Arena *arena = probe->arena;
    if (!add_property(&model, "ir_version", doc_from_count(arena, model.ir_version)) ||
        !add_property(&model, "producer_name", doc_scalar(arena, DOC_TEXT, text_clone(arena, model.producer), 0)) ||
        !add_property(&model, "model_version", doc_from_count(arena, model.model_version)))
        return false;
    probe->inventory->metadata = doc_container(arena, DOC_MAP, model.properties.items, model.properties.count, 0);
    /* Some exporters keep every weight in a Constant node, where it is scanned but not counted. */
    if (probe->inventory->tensors.count)
        probe->inventory->weights_at = "graph.initializer";
    return true;
}

const Format format_onnx = {
    .name = "onnx",
    .endings = WORDS(".onnx"),
    .rank = 40,
    .traits = FORMAT_NAMES_DATA,
    .bid = bid,
    .probe = probe_onnx,
};
