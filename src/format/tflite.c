/*
 * TensorFlow Lite: one flatbuffer. Weights and other constants look alike in it, so the weights are the tensors that
 * an operator takes as such. Nothing states the file's length, so every table is visited to find a cut.
 */
#include "base/limit.h"
#include "format/format.h"
#include "syntax/flatbuffer.h"

enum { MAGIC_AT = 4, SCHEMA_VERSION = 3 };
enum {
    MODEL_VERSION,
    MODEL_CODES,
    MODEL_GRAPHS,
    MODEL_DESCRIPTION,
    MODEL_BUFFERS,
    MODEL_METADATA = 6,
    MODEL_SIGNATURES
};
enum { CODE_OLD_NUMBER, CODE_CUSTOM_NAME, CODE_NUMBER = 3 };
enum { GRAPH_TENSORS, GRAPH_INPUTS, GRAPH_OUTPUTS, GRAPH_OPERATORS, GRAPH_NAME };
enum { OPERATOR_CODE, OPERATOR_INPUTS, OPERATOR_OUTPUTS, OPERATOR_OPTIONS = 4, OPERATOR_CUSTOM_DATA };
enum { OPERATOR_OUTSIDE_OFFSET = 9, OPERATOR_OUTSIDE_LENGTH };
enum { FIELD_SHAPE, FIELD_TYPE, FIELD_BUFFER, FIELD_NAME, FIELD_QUANTISATION, FIELD_IS_VARIABLE, FIELD_SPARSITY };
enum { FIELD_SIGNATURE = 7, FIELD_EXTERNAL_BUFFER = 10 };
enum { QUANTISATION_SCALES = 2, QUANTISATION_ZERO_POINTS };
enum { BUFFER_DATA, BUFFER_OUTSIDE_OFFSET, BUFFER_OUTSIDE_LENGTH };
enum { ENTRY_NAME, SIGNATURE_INPUTS = 0, SIGNATURE_OUTPUTS, SIGNATURE_NAME };
enum { INT_BYTES = 4, LONG_BYTES = 8, NO_TENSOR = -1, LONGEST_CUSTOM_SETTINGS = 4096 };

static const char *const types[] = {
    "float32",   "float16", "int32",    "uint8",      "int64",  "string",        "bool",        "int16",
    "complex64", "int8",    "float64",  "complex128", "uint64", "unknown",       "unknown",     "uint32",
    "uint16",    "int4",    "bfloat16", "int2",       "uint4",  "float8_e4m3fn", "float8_e5m2",
};

enum { ALL_BUT_THE_FIRST = 0x7ffffffe, AS_ITS_OUTPUT = 0 };

/* By operator: a bit for each input that is a weight, if it is a constant. */
static const struct {
    uint32_t code, inputs;
} weighted_operators[] = {
    {3, ALL_BUT_THE_FIRST},   /* CONV_2D */
    {4, ALL_BUT_THE_FIRST},   /* DEPTHWISE_CONV_2D */
    {6, AS_ITS_OUTPUT},       /* DEQUANTIZE */
    {7, 1 << 1},              /* EMBEDDING_LOOKUP */
    {9, ALL_BUT_THE_FIRST},   /* FULLY_CONNECTED */
    {16, ALL_BUT_THE_FIRST},  /* LSTM */
    {24, ALL_BUT_THE_FIRST},  /* RNN */
    {27, ALL_BUT_THE_FIRST},  /* SVDF */
    {33, 1 << 4},             /* EMBEDDING_LOOKUP_SPARSE */
    {35, ALL_BUT_THE_FIRST},  /* UNIDIRECTIONAL_SEQUENCE_RNN */
    {36, 1 << 0},             /* GATHER */
    {44, ALL_BUT_THE_FIRST},  /* UNIDIRECTIONAL_SEQUENCE_LSTM */
    {46, ALL_BUT_THE_FIRST},  /* BIDIRECTIONAL_SEQUENCE_RNN */
    {52, ALL_BUT_THE_FIRST},  /* BIDIRECTIONAL_SEQUENCE_LSTM */
    {54, 1 << 1},             /* PRELU */
    {67, 1 << 1 | 1 << 3},    /* TRANSPOSE_CONV */
    {124, AS_ITS_OUTPUT},     /* DENSIFY */
    {126, 1 << 0 | 1 << 1},   /* BATCH_MATMUL */
    {132, ALL_BUT_THE_FIRST}, /* CONV_3D */
    {141, 1 << 1 | 1 << 3},   /* CONV_3D_TRANSPOSE */
};

typedef struct {
    uint64_t offset, length;
    bool is_counted;
} TfliteBuffer;

typedef struct {
    Probe *probe;
    Flatbuffer flat;
    VEC(uint64_t) codes;
    VEC(TfliteBuffer) buffers;
    uint64_t tensor_count, name_bytes;
    Map names;
    bool is_compressed; /* by TensorFlow Lite Micro, which leaves buffers shorter than their tensors */
    uint64_t distinct_elements;
} Tflite;

static bool refuse_index(Tflite *model, const char *what)
{
    return fail(&model->probe->fault, FAULT_MALFORMED, "it refers to %s that it does not have", what);
}

static bool expect_outside(Tflite *model, uint64_t offset, uint64_t length)
{
    return range_fits(offset, length, model->probe->source->size) ||
           fail(&model->probe->fault, FAULT_TRUNCATED, "a part of it lies past the end of the file");
}

static bool read_codes(Tflite *model, FlatVector codes)
{
    if (!within_limit(&model->probe->fault, LIMIT_TENSORS, codes.count))
        return false;
    for (uint64_t i = 0; i < codes.count; i++) {
        FlatTable code = flat_table_at(codes, i);
        flat_vector(code, CODE_CUSTOM_NAME, 1);
        uint64_t number = max_u64(flat_number(code, CODE_OLD_NUMBER, 1), flat_number(code, CODE_NUMBER, INT_BYTES));
        if (!flat_is_sound(&model->flat) || !PUSH(model->probe->scratch, &model->codes, number))
            return false;
    }
    return true;
}

/* The data of a model of more than 2 GiB follows the flatbuffer. An offset of 1 is only a placeholder. */
static bool read_buffers(Tflite *model, FlatVector buffers)
{
    if (!within_limit(&model->probe->fault, LIMIT_TENSORS, buffers.count))
        return false;
    for (uint64_t i = 0; i < buffers.count; i++) {
        FlatTable table = flat_table_at(buffers, i);
        FlatVector data = flat_vector(table, BUFFER_DATA, 1);
        TfliteBuffer buffer = {.offset = data.at, .length = data.count};
        uint64_t outside = flat_number(table, BUFFER_OUTSIDE_OFFSET, LONG_BYTES);
        if (outside > 1)
            buffer = (TfliteBuffer){.offset = outside, .length = flat_number(table, BUFFER_OUTSIDE_LENGTH, LONG_BYTES)};
        if (!flat_is_sound(&model->flat) || !expect_outside(model, buffer.offset, buffer.length) ||
            !PUSH(model->probe->scratch, &model->buffers, buffer))
            return false;
    }
    return true;
}

static void visit_entries(Tflite *model, FlatVector entries)
{
    for (uint64_t i = 0; i < entries.count && flat_is_sound(&model->flat); i++)
        model->is_compressed |= text_is(flat_text(flat_table_at(entries, i), ENTRY_NAME), "COMPRESSION_METADATA");
}

static void visit_signatures(Tflite *model, FlatVector signatures)
{
    for (uint64_t i = 0; i < signatures.count && flat_is_sound(&model->flat); i++) {
        FlatTable signature = flat_table_at(signatures, i);
        visit_entries(model, flat_tables(signature, SIGNATURE_INPUTS));
        visit_entries(model, flat_tables(signature, SIGNATURE_OUTPUTS));
        flat_text(signature, SIGNATURE_NAME);
    }
}

static uint32_t weight_inputs(uint64_t code, bool output_is_weight)
{
    for (size_t i = 0; i < COUNT_OF(weighted_operators); i++)
        if (weighted_operators[i].code == code)
            return weighted_operators[i].inputs == AS_ITS_OUTPUT ? output_is_weight : weighted_operators[i].inputs;
    return 0;
}

static bool read_operator(Tflite *model, FlatTable operator, bool * is_weight, uint64_t tensor_count)
{
    uint64_t code = flat_number(operator, OPERATOR_CODE, INT_BYTES);
    FlatVector inputs = flat_vector(operator, OPERATOR_INPUTS, INT_BYTES);
    FlatVector outputs = flat_vector(operator, OPERATOR_OUTPUTS, INT_BYTES);
    flat_table(operator, OPERATOR_OPTIONS);
    uint64_t custom_bytes = flat_vector(operator, OPERATOR_CUSTOM_DATA, 1).count;
    uint64_t outside = flat_number(operator, OPERATOR_OUTSIDE_OFFSET, LONG_BYTES);
    if (outside > 1 && !expect_outside(model, outside, flat_number(operator, OPERATOR_OUTSIDE_LENGTH, LONG_BYTES)))
        return false;
    if (outside > 1 || custom_bytes > LONGEST_CUSTOM_SETTINGS)
        probe_skip(model->probe, "a custom operator holds data of its own, which is not read");
    if (code >= model->codes.count)
        return refuse_index(model, "an operator");

    uint64_t output = outputs.count ? flat_number_at(outputs, 0) : tensor_count;
    uint32_t weights = weight_inputs(model->codes.items[code], output < tensor_count && is_weight[output]);
    for (uint64_t i = 0; i < inputs.count && flat_is_sound(&model->flat); i++, weights >>= 1) {
        uint64_t input = flat_number_at(inputs, i);
        if (input < tensor_count)
            is_weight[input] |= weights & 1;
        else if (input != (uint32_t)NO_TENSOR)
            return refuse_index(model, "a tensor");
    }
    return flat_is_sound(&model->flat);
}

/* Names may be stripped or repeated; such a tensor also gets its number in the file. */
static const char *unique_name(Tflite *model, const char *name)
{
    Arena *scratch = model->probe->scratch;
    if (*name && map_add(scratch, &model->names, name))
        return name;
    return text_format(scratch, "%s#%s", name, show_plain(model->tensor_count - 1).text);
}

static bool add_scales(Tflite *model, const char *name, FlatVector scales)
{
    Probe *probe = model->probe;
    Tensor *tensor = probe_add_other(probe, TENSOR_CONSTANT, text_format(probe->scratch, "%s.scale", name),
                                     dtype_named("float32"), &scales.count, 1);
    return tensor && probe_add_view(probe, &probe->pass.views, dense_view(tensor, scales.at));
}

static Tensor *add_constant(Tflite *model, FlatTable table, const char *name, bool is_weight)
{
    Probe *probe = model->probe;
    FlatVector sizes = flat_vector(table, FIELD_SHAPE, INT_BYTES);
    uint64_t shape[MOST_DIMENSIONS];
    if (!within_limit(&probe->fault, LIMIT_RANK, sizes.count))
        return NULL;
    size_t rank = (size_t)sizes.count;
    bool is_single = true;
    for (size_t i = 0; i < rank; i++) {
        shape[i] = flat_number_at(sizes, i);
        is_single &= shape[i] == 1;
    }
    uint64_t type = flat_number(table, FIELD_TYPE, 1);
    const Dtype *dtype = type < COUNT_OF(types) ? dtype_named(types[type]) : dtype_unknown();
    if (is_weight)
        return probe_add_tensor(probe, name, dtype, shape, rank);
    /* A graph may well fill with NaN. */
    return probe_add_other(probe, is_single ? TENSOR_RECORD : TENSOR_CONSTANT, name, dtype, shape, rank);
}

static bool place(Tflite *model, Tensor *tensor, const TfliteBuffer *buffer, bool is_sparse)
{
    Probe *probe = model->probe;
    View view = dense_view(tensor, buffer->offset);
    if (!tensor->dtype->unit_bytes) {
        tensor->bytes = buffer->length;
        tensor->scanned |= tensor->dtype != dtype_unknown();
        tensor->tally.nonzero = true;
        return true;
    }
    view.is_partial = is_sparse;
    if (is_sparse)
        view.length = buffer->length - buffer->length % tensor->dtype->unit_bytes;
    if (view.length <= buffer->length)
        return probe_add_view(probe, &probe->pass.views, view);
    if (!model->is_compressed)
        return fail(&probe->fault, FAULT_MALFORMED, "%.200s has %s bytes of data, but its shape and type need %s",
                    tensor->name, show_grouped(buffer->length).text, show_grouped(tensor->bytes).text);
    probe_skip(probe, "%.200s is compressed, which is not read", tensor->name);
    return true;
}

static bool read_tensor(Tflite *model, FlatTable table, bool is_weight)
{
    Probe *probe = model->probe;
    const char *name = unique_name(model, flat_text(table, FIELD_NAME));
    uint64_t index = flat_number(table, FIELD_BUFFER, INT_BYTES);
    FlatTable quantisation = flat_table(table, FIELD_QUANTISATION);
    FlatVector scales = flat_vector(quantisation, QUANTISATION_SCALES, sizeof(float));
    flat_vector(quantisation, QUANTISATION_ZERO_POINTS, LONG_BYTES);
    flat_vector(table, FIELD_SHAPE, INT_BYTES);
    flat_vector(table, FIELD_SIGNATURE, INT_BYTES);
    model->name_bytes += strlen(name);
    if (!flat_is_sound(&model->flat) || !within_limit(&probe->fault, LIMIT_HEADER_BYTES, model->name_bytes) ||
        (scales.count && !add_scales(model, name, scales)))
        return false;
    if (flat_number(table, FIELD_EXTERNAL_BUFFER, INT_BYTES))
        probe_skip(probe, "%.200s lies in another file, which is not read", name);
    /* Buffer 0 stands for none. */
    if (index && index >= model->buffers.count)
        return refuse_index(model, "a buffer");
    if (!index || !model->buffers.items[index].length)
        return true;

    TfliteBuffer *buffer = &model->buffers.items[index];
    is_weight &= !flat_number(table, FIELD_IS_VARIABLE, 1);
    Tensor *tensor = add_constant(model, table, name, is_weight);
    if (!tensor)
        return false;
    model->distinct_elements += is_weight && !buffer->is_counted ? tensor->elements : 0;
    buffer->is_counted |= is_weight;
    return place(model, tensor, buffer, flat_table(table, FIELD_SPARSITY).at != 0);
}

static bool read_graph(Tflite *model, FlatTable graph)
{
    Probe *probe = model->probe;
    FlatVector tensors = flat_tables(graph, GRAPH_TENSORS);
    FlatVector operators = flat_tables(graph, GRAPH_OPERATORS);
    flat_vector(graph, GRAPH_INPUTS, INT_BYTES);
    flat_vector(graph, GRAPH_OUTPUTS, INT_BYTES);
    flat_vector(graph, GRAPH_NAME, 1);
    if (!flat_is_sound(&model->flat) ||
        !within_limit(&probe->fault, LIMIT_TENSORS, model->tensor_count + tensors.count))
        return false;
    bool *is_weight = NEW_ARRAY(probe->scratch, bool, (size_t)tensors.count + 1);
    if (!is_weight)
        return false;
    /* Backwards, so that what an output is for is known when its inputs are met. */
    for (uint64_t i = operators.count; i-- > 0;)
        if (!read_operator(model, flat_table_at(operators, i), is_weight, tensors.count))
            return false;
    for (uint64_t i = 0; i < tensors.count; i++) {
        model->tensor_count++;
        if (!read_tensor(model, flat_table_at(tensors, i), is_weight[i]))
            return false;
    }
    return true;
}

static Bid bid(const Probe *probe)
{
    return probe->head_length >= MAGIC_AT + 4 && memcmp(probe->head + MAGIC_AT, "TFL3", 4) == 0 ? BID_MAGIC : BID_NONE;
}

/* Anything may follow the flatbuffer: the metadata tools append a zip of labels and vocabularies. */
static bool probe_tflite(Probe *probe)
{
    probe_claim(probe);
    Tflite model = {.probe = probe, .flat = {.stream = &probe->stream}};
    FlatTable root = flat_root(&model.flat);
    uint64_t version = flat_number(root, MODEL_VERSION, INT_BYTES);
    if (!flat_is_sound(&model.flat))
        return false;
    if (version != SCHEMA_VERSION) {
        probe_leave_unread(
            probe, text_format(probe->scratch, "version %s of its schema is not known", show_plain(version).text));
        return true;
    }
    flat_text(root, MODEL_DESCRIPTION);
    visit_entries(&model, flat_tables(root, MODEL_METADATA));
    visit_signatures(&model, flat_tables(root, MODEL_SIGNATURES));
    if (!read_codes(&model, flat_tables(root, MODEL_CODES)) || !read_buffers(&model, flat_tables(root, MODEL_BUFFERS)))
        return false;
    FlatVector graphs = flat_tables(root, MODEL_GRAPHS);
    if (!graphs.count)
        return fail(&probe->fault, FAULT_MALFORMED, "it has no graph");
    for (uint64_t i = 0; i < graphs.count; i++)
        if (!read_graph(&model, flat_table_at(graphs, i)))
            return false;
    if (probe->inventory->tensors.count)
        probe->inventory->weights_at = "subgraphs";
    if (model.distinct_elements != probe->inventory->elements)
        probe->inventory->tied_elements = count_of(model.distinct_elements);
    return flat_is_sound(&model.flat);
}

const Format format_tflite = {
    .name = "tflite",
    .endings = NO_ENDINGS,
    .rank = 8,
    .bid = bid,
    .probe = probe_tflite,
};
