#include "format/tf_tensor.h"

enum { SHAPE_DIMENSION = 2, DIMENSION_SIZE = 1 };

/* Handles and variants are opaque, and a type narrower than a byte takes a whole one. */
static const char *const types[] = {
    "unknown",         "float32",   "float64", "int32",       "uint8",         "int16",           "int8",
    "string",          "complex64", "int64",   "bool",        "qint8",         "quint8",          "qint32",
    "bfloat16",        "int16",     "uint16",  "uint16",      "complex128",    "float16",         "unknown",
    "unknown",         "uint32",    "uint64",  "float8_e5m2", "float8_e4m3fn", "float8_e4m3fnuz", "unknown",
    "float8_e5m2fnuz",
};

const Dtype *tf_dtype(uint64_t code)
{
    return code < COUNT_OF(types) ? dtype_named(types[code]) : dtype_unknown();
}

typedef struct {
    Stream *stream;
    TfShape *shape;
} ShapeReader;

static bool visit_dimension(void *context, const ProtoField *field)
{
    uint64_t *size = context;
    if (field->number == DIMENSION_SIZE && field->wire == WIRE_VARINT)
        *size = field->value;
    return true;
}

static bool visit_shape(void *context, const ProtoField *field)
{
    ShapeReader *reader = context;
    TfShape *shape = reader->shape;
    if (field->number != SHAPE_DIMENSION || field->wire != WIRE_BYTES)
        return true;
    if (!within_limit(reader->stream->fault, LIMIT_RANK, shape->rank + 1))
        return false;
    uint64_t *size = &shape->sizes[shape->rank++];
    *size = 0;
    return proto_each_field(reader->stream, field->end, visit_dimension, size);
}

bool tf_read_shape(Stream *stream, const ProtoField *field, TfShape *shape)
{
    return field->wire != WIRE_BYTES ||
           proto_each_field(stream, field->end, visit_shape, &(ShapeReader){stream, shape});
}
