#include "format/onnx_tensor.h"

#include "base/limit.h"

enum {
    TENSOR_DIMS = 1,
    TENSOR_TYPE = 2,
    TENSOR_FLOATS = 4,
    TENSOR_INT32S = 5,
    TENSOR_STRINGS = 6,
    TENSOR_INT64S = 7,
    TENSOR_NAME = 8,
    TENSOR_RAW = 9,
    TENSOR_DOUBLES = 10,
    TENSOR_UINT64S = 11,
    TENSOR_DOC = 12,
    TENSOR_EXTERNAL = 13,
    TENSOR_LOCATION = 14,
};
enum { SPARSE_VALUES = 1, SPARSE_INDICES = 2 };
enum { PAIR_KEY = 1, PAIR_VALUE = 2, LOCATION_EXTERNAL = 1, LONGEST_TEXT = 4096 };

/* Exporters fold shapes, initial states and fill values into initializers with generated names. */
static bool is_export_constant(const Tensor *tensor)
{
    const char *name = tensor->name;
    /* A recurrent layer's initial state is named like its weights, and has a batch of one. */
    bool is_recurrent = contains_any_nocase(name, "::LSTM ::GRU ::RNN") && tensor->rank == 3 && tensor->shape[1] > 1;
    if (is_recurrent || contains_any_nocase(name, "weight kernel MatMul Conv Gemm"))
        return false;
    return tensor->elements <= 1 || strspn(name, "0123456789") == strlen(name) ||
           contains_any_nocase(name, "onnx:: const _output_ initial_");
}

static const char *const types[] = {
    "unknown",   "float32",    "uint8",       "int8",           "uint16",          "int16",       "int32",
    "int64",     "string",     "bool",        "float16",        "float64",         "uint32",      "uint64",
    "complex64", "complex128", "bfloat16",    "float8_e4m3fn",  "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz",
    "uint4",     "int4",       "float4_e2m1", "float8_e8m0fnu", "uint2",           "int2",
};

typedef struct {
    Onnx *onnx;
    OnnxPlace place;
    const char *name;
    const Dtype *dtype;
    uint64_t shape[MOST_DIMENSIONS];
    size_t rank;
    size_t runs; /* of raw or packed fixed-width data, which the pass over the file can scan in place */
    uint64_t run_offset, run_length;
    uint64_t loose_values; /* written one by one, and so tallied here */
    bool has_untallied;
    Tally tally;
    bool is_external;
    const char *location, *offset, *length;
} TensorFields;

bool onnx_read_text(Onnx *onnx, const ProtoField *field, const char **text)
{
    uint64_t length = field->wire == WIRE_BYTES ? min_u64(field->value, LONGEST_TEXT) : 0;
    onnx->text_bytes += length + 8;
    const char *read = within_limit(&onnx->probe->fault, LIMIT_HEADER_BYTES, onnx->text_bytes)
                           ? stream_text(&onnx->probe->stream, onnx->probe->scratch, length)
                           : NULL;
    *text = read ? read : "";
    return read && onnx_skip_text(onnx, field);
}

bool onnx_skip_text(Onnx *onnx, const ProtoField *field)
{
    Stream *stream = &onnx->probe->stream;
    return stream_skip_text(stream, field->end - stream->position);
}

typedef struct {
    Onnx *onnx;
    OnnxPair *pair;
} PairReader;

static bool visit_pair(void *context, const ProtoField *field)
{
    PairReader *reader = context;
    if (field->number != PAIR_KEY && field->number != PAIR_VALUE)
        return true;
    return onnx_read_text(reader->onnx, field, field->number == PAIR_KEY ? &reader->pair->key : &reader->pair->value);
}

bool onnx_read_pair(Onnx *onnx, const ProtoField *field, OnnxPair *pair)
{
    *pair = (OnnxPair){"", ""};
    return proto_each_field(&onnx->probe->stream, field->end, visit_pair, &(PairReader){onnx, pair});
}

static bool add_dimension(TensorFields *fields, uint64_t size)
{
    if (!within_limit(&fields->onnx->probe->fault, LIMIT_RANK, fields->rank + 1))
        return false;
    fields->shape[fields->rank++] = size;
    return true;
}

/* Narrow floats are written as their bit patterns. */
static bool add_loose_value(TensorFields *fields, uint64_t bits)
{
    uint8_t bytes[8];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(bits >> 8 * i);
    fields->loose_values++;
    if (fields->dtype->encoding == ENCODING_UNKNOWN || fields->dtype->encoding == ENCODING_COMPLEX)
        fields->has_untallied = true;
    else
        dtype_tally(fields->dtype, false, bytes, 1, &fields->tally);
    return true;
}

/* A repeated integer field may be packed or not. */
static bool each_integer(TensorFields *fields, const ProtoField *field, bool (*add)(TensorFields *, uint64_t))
{
    if (field->wire != WIRE_BYTES)
        return add(fields, field->value);
    Stream *stream = &fields->onnx->probe->stream;
    for (uint64_t value; stream->position < field->end;)
        if (!proto_varint(stream, &value) || !add(fields, value))
            return false;
    return true;
}

static bool read_external(TensorFields *fields, const ProtoField *field)
{
    OnnxPair pair;
    if (!onnx_read_pair(fields->onnx, field, &pair))
        return false;
    if (text_is(pair.key, "location"))
        fields->location = pair.value;
    else if (text_is(pair.key, "offset"))
        fields->offset = pair.value;
    else if (text_is(pair.key, "length"))
        fields->length = pair.value;
    return true;
}

/* A graph has thousands of small integer constants, and none can hold a NaN. */
static bool is_worth_a_record(const TensorFields *fields)
{
    return fields->place.is_counted || fields->is_external || dtype_is_float(fields->dtype) ||
           fields->dtype == dtype_unknown();
}

static bool visit_tensor(void *context, const ProtoField *field)
{
    TensorFields *fields = context;
    switch (field->number) {
    case TENSOR_DIMS:
        return each_integer(fields, field, add_dimension);
    case TENSOR_TYPE:
        fields->dtype = field->value < COUNT_OF(types) ? dtype_named(types[field->value]) : dtype_unknown();
        return true;
    case TENSOR_NAME:
        return onnx_read_text(fields->onnx, field, &fields->name);
    case TENSOR_RAW:
    case TENSOR_FLOATS:
    case TENSOR_DOUBLES:
        if (field->wire != WIRE_BYTES)
            return add_loose_value(fields, field->value);
        fields->runs++;
        fields->run_offset = field->end - field->value;
        fields->run_length += field->value;
        return true;
    case TENSOR_INT32S:
    case TENSOR_INT64S:
    case TENSOR_UINT64S:
        if (is_worth_a_record(fields) && !fields->onnx->probe->skip_values)
            return each_integer(fields, field, add_loose_value);
        fields->has_untallied = true;
        return true;
    case TENSOR_STRINGS:
        fields->loose_values++;
        fields->tally.nonzero = true;
        return true;
    case TENSOR_DOC:
        return onnx_skip_text(fields->onnx, field);
    case TENSOR_EXTERNAL:
        return read_external(fields, field);
    case TENSOR_LOCATION:
        fields->is_external = field->value == LOCATION_EXTERNAL;
        return true;
    default:
        return true;
    }
}

static bool read_decimal(const char *text, uint64_t *value)
{
    return !text || (parse_digits(&text, value) && !*text);
}

static Reference *reference_to(Onnx *onnx, const char *location)
{
    Probe *probe = onnx->probe;
    const size_t *index = map_get(&onnx->references, location);
    if (index)
        return &probe->inventory->references.items[*index];
    index = arena_copy(probe->scratch, &probe->inventory->references.count, 1, sizeof *index);
    if (!index ||
        !PUSH(probe->arena, &probe->inventory->references, (Reference){.path = text_clone(probe->arena, location)}))
        return NULL;
    map_put(probe->scratch, &onnx->references, location, index);
    return LAST(&probe->inventory->references);
}

static bool place_external(const TensorFields *fields, Tensor *tensor)
{
    Probe *probe = fields->onnx->probe;
    View view = dense_view(tensor, 0);
    if (!fields->location || !*fields->location || !read_decimal(fields->offset, &view.offset) ||
        !read_decimal(fields->length, &view.length) || !range_fits(view.offset, view.length, UINT64_MAX) ||
        (tensor->dtype->unit_bytes && view.length != tensor->bytes))
        return fail(&probe->fault, FAULT_MALFORMED, "the external data of %.200s is described wrongly", tensor->name);
    Reference *reference = reference_to(fields->onnx, fields->location);
    return reference && PUSH(probe->arena, &reference->views, view);
}

static bool place_inside(const TensorFields *fields, Tensor *tensor)
{
    Probe *probe = fields->onnx->probe;
    const Dtype *dtype = tensor->dtype;
    if (fields->has_untallied || fields->runs > 1 || dtype->encoding == ENCODING_UNKNOWN || !tensor->elements)
        return true;
    if (!fields->runs && !fields->loose_values) {
        tensor->has_no_data = true;
        return true;
    }
    bool fits = fields->runs ? fields->run_length == tensor->bytes && !fields->loose_values
                             : fields->loose_values == (tensor->elements - 1) / dtype->unit_elements + 1;
    if (!fits)
        return fail(&probe->fault, FAULT_MALFORMED, "the data of %.200s does not fit its shape", tensor->name);
    if (fields->runs)
        return probe_add_view(probe, &probe->pass.views, dense_view(tensor, fields->run_offset));
    tensor->tally = fields->tally;
    tensor->scanned = true;
    return true;
}

static Tensor *add_tensor(const TensorFields *fields)
{
    Probe *probe = fields->onnx->probe;
    OnnxPlace place = fields->place;
    const char *name = place.name ? place.name : fields->name;
    Tensor *tensor = place.is_counted
                         ? probe_add_tensor(probe, name, fields->dtype, fields->shape, fields->rank)
                         : probe_add_other(probe, place.kind, name, fields->dtype, fields->shape, fields->rank);
    if (tensor && place.kind == TENSOR_WEIGHT && is_export_constant(tensor))
        tensor->kind = TENSOR_CONSTANT;
    /* A program may spell out NaN, as in where(mask, x, nan). */
    if (tensor && place.name && tensor->elements == 1)
        tensor->kind = TENSOR_RECORD;
    return tensor;
}

bool onnx_read_tensor(Onnx *onnx, const ProtoField *field, OnnxPlace place)
{
    TensorFields fields = {.onnx = onnx, .place = place, .name = "", .dtype = dtype_unknown()};
    if (field->wire != WIRE_BYTES)
        return true;
    if (!proto_each_field(&onnx->probe->stream, field->end, visit_tensor, &fields))
        return false;
    if (!is_worth_a_record(&fields))
        return true;
    Tensor *tensor = add_tensor(&fields);
    return tensor && (fields.is_external ? place_external(&fields, tensor) : place_inside(&fields, tensor));
}

typedef struct {
    Onnx *onnx;
    OnnxPlace place;
} SparseReader;

static bool visit_sparse(void *context, const ProtoField *field)
{
    const SparseReader *reader = context;
    if (field->number != SPARSE_VALUES && field->number != SPARSE_INDICES)
        return true;
    return onnx_read_tensor(reader->onnx, field, reader->place);
}

bool onnx_read_sparse(Onnx *onnx, const ProtoField *field, OnnxPlace place)
{
    /* A weight of all zeros is stored as no values at all. */
    place = (OnnxPlace){.kind = place.kind == TENSOR_WEIGHT ? TENSOR_CONSTANT : place.kind, .name = place.name};
    return field->wire != WIRE_BYTES ||
           proto_each_field(&onnx->probe->stream, field->end, visit_sparse, &(SparseReader){onnx, place});
}
