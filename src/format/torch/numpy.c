#include "format/torch/numpy.h"

#include <utf8proc.h>

#include "base/limit.h"
#include "syntax/pickle_bytes.h"

#define MULTIARRAY "numpy.core.multiarray numpy._core.multiarray"
#define NUMERIC "numpy.core.numeric numpy._core.numeric"

enum { DECODED_BYTES = 4096 };

typedef struct {
    const Py *shape, *dtype, *data;
    bool is_column_major;
    const Py *axis_order; /* NULL, or the transposition that makes the array of what is stored */
} ArrayParts;

const Dtype *numpy_dtype(const char *code)
{
    static const char *const names[][2] = {
        {"f4", "float32"}, {"f8", "float64"}, {"f2", "float16"},   {"i8", "int64"},       {"i4", "int32"},
        {"i2", "int16"},   {"i1", "int8"},    {"u8", "uint64"},    {"u4", "uint32"},      {"u2", "uint16"},
        {"u1", "uint8"},   {"b1", "bool"},    {"c8", "complex64"}, {"c16", "complex128"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_is(code, names[i][0]))
            return dtype_named(names[i][1]);
    return dtype_unknown();
}

static const char *dtype_code(const Py *dtype)
{
    return py_calls(dtype, "numpy", "dtype") ? py_text(py_argument(dtype, 0)) : NULL;
}

static const Dtype *read_dtype(const Py *value, bool *big_endian)
{
    const char *code = dtype_code(value);
    const char *order = value && code ? py_text(py_item(value->object.state, 1)) : NULL;
    *big_endian = order && *order == '>';
    return code ? numpy_dtype(code) : dtype_unknown();
}

/* Protocol 2 has no bytes: it writes _codecs.encode(text, "latin1"), one code point a byte. */
static bool read_bytes(const Py *value, uint8_t *bytes, size_t length)
{
    if (py_is(value, PY_BYTES) || py_is(value, PY_TEXT))
        return value->string.bytes && value->string.length == length && memcpy(bytes, value->string.bytes, length);
    const Py *text = py_calls(value, "_codecs", "encode") ? py_argument(value, 0) : NULL;
    if (!py_is(text, PY_TEXT) || !text->string.bytes)
        return false;
    const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text->string.bytes;
    const utf8proc_uint8_t *end = at + text->string.length;
    for (size_t i = 0; i < length; i++) {
        utf8proc_int32_t code;
        utf8proc_ssize_t size = utf8proc_iterate(at, end - at, &code);
        if (size <= 0)
            return false;
        bytes[i] = (uint8_t)code;
        at += size;
    }
    return at == end;
}

const Doc *numpy_scalar_doc(Arena *arena, const Py *value)
{
    if (!py_calls(value, MULTIARRAY, "scalar"))
        return NULL;
    bool big_endian;
    const Dtype *dtype = read_dtype(py_argument(value, 0), &big_endian);
    uint8_t bytes[16];
    bool read = dtype->unit_bytes && read_bytes(py_argument(value, 1), bytes, dtype->unit_bytes);
    return read ? element_doc(arena, dtype, big_endian, bytes) : NULL;
}

static bool is_jax_array(const Py *value)
{
    return py_calls(value, "jax._src.array", "_reconstruct_array");
}

bool numpy_is_array(const Py *value)
{
    return py_calls(value, MULTIARRAY, "_reconstruct") || py_calls(value, NUMERIC, "_frombuffer") ||
           py_calls(value, "numpy.ma.core", "_mareconstruct") || is_jax_array(value);
}

/* The state is (1, shape, dtype, fortran, data); protocol 5 passes (data, dtype, shape, order) instead. */
static ArrayParts parts_of(const Py *array)
{
    const Py *state = is_jax_array(array) ? py_argument(array, 2) : array->object.state;
    if (!state) {
        const char *order = py_text(py_argument(array, 3));
        return (ArrayParts){py_argument(array, 2), py_argument(array, 1), py_argument(array, 0), order && *order == 'F',
                            order && *order == 'K' ? py_argument(array, 4) : NULL};
    }
    const Py *fortran = py_item(state, 3);
    /* A mask follows the data of a masked array, and may well hide NaN. */
    return (ArrayParts){py_item(state, 1), py_item(state, 2), py_item(state, 5) ? NULL : py_item(state, 4),
                        fortran && (fortran->kind == PY_BOOL || fortran->kind == PY_INT) && fortran->magnitude, NULL};
}

bool numpy_may_hold_floats(const Py *array)
{
    /* Booleans, integers, text, objects and times. */
    const char *code = dtype_code(parts_of(array).dtype);
    return !code || !*code || !strchr("biuUSOMm", *code);
}

bool numpy_has_one_element(const Py *array)
{
    const Py *shape = parts_of(array).shape;
    return !py_item(shape, 0) || (shape->count == 1 && count_is(py_count(shape->items[0]), 1));
}

/* Data that is written as text has no range that the pass could scan, so it is tallied here. */
static bool tally_text(SavedObject *saved, const Py *text, Tensor *tensor, bool big_endian)
{
    Probe *probe = saved->reader->probe;
    if (probe->skip_values || tensor->dtype->encoding == ENCODING_UNKNOWN || !tensor->bytes)
        return true;
    PyBytes bytes;
    if (!torch_seek(saved->reader, saved->part, text->string.offset, text->string.length) ||
        !py_bytes_open(&bytes, &probe->stream, text))
        return false;
    Tally tally = {0};
    uint8_t decoded[DECODED_BYTES];
    for (uint64_t left = tensor->bytes; left;) {
        size_t length = (size_t)min_u64(left, sizeof decoded);
        if (!py_bytes_read(&bytes, decoded, length))
            return !probe->fault.kind;
        dtype_tally(tensor->dtype, big_endian, decoded, length / tensor->dtype->unit_bytes, &tally);
        left -= length;
    }
    tensor->tally = tally;
    tensor->scanned = true;
    return true;
}

static bool scan_data(SavedObject *saved, const Py *data, Tensor *tensor, const uint64_t *strides, bool big_endian)
{
    if (py_calls(data, "builtins", "bytearray"))
        data = py_argument(data, 0);
    if (py_calls(data, "_codecs", "encode"))
        data = py_argument(data, 0);
    if (!py_is(data, PY_BYTES) && !py_is(data, PY_TEXT))
        return true;
    if (data->spelling != PY_SPELT_PLAINLY)
        return tally_text(saved, data, tensor, big_endian);
    if (data->string.length != tensor->bytes)
        return true;
    View view = dense_view(tensor, data->string.offset);
    view.big_endian = big_endian;
    view.strides = strides;
    return torch_add_view(saved->reader, saved->part, view);
}

/* Turns the stored shape into the array's, and gives its strides. Fails for what is no order of the axes. */
static bool transpose(const Py *axis_order, uint64_t *shape, uint64_t *strides, size_t rank)
{
    Axis stored[MOST_DIMENSIONS];
    uint64_t stride = 1;
    for (size_t axis = rank; axis--; stride *= shape[axis])
        stored[axis] = (Axis){shape[axis], stride};
    uint64_t taken = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        Count from = py_count(py_item(axis_order, axis));
        if (!from.known || from.value >= rank || taken >> from.value & 1)
            return false;
        taken |= UINT64_C(1) << from.value;
        shape[axis] = stored[from.value].count;
        strides[axis] = stored[from.value].stride;
    }
    return true;
}

bool numpy_add_array(SavedObject *saved, TensorListing listing, const Py *array)
{
    ArrayParts parts = parts_of(array);
    uint64_t shape[MOST_DIMENSIONS];
    size_t rank = 0;
    for (; py_item(parts.shape, rank); rank++) {
        if (!within_limit(&saved->reader->probe->fault, LIMIT_RANK, rank + 1))
            return false;
        shape[rank] = py_count(py_item(parts.shape, rank)).value;
    }
    Probe *probe = saved->reader->probe;
    uint64_t strides[MOST_DIMENSIONS];
    bool is_transposed = py_item(parts.axis_order, 0) != NULL;
    if (is_transposed && !transpose(parts.axis_order, shape, strides, rank))
        return fail(&probe->fault, FAULT_MALFORMED, "the array %.200s has a malformed order of axes", listing.name);
    bool big_endian;
    Tensor *tensor = torch_list_tensor(saved->reader, listing, read_dtype(parts.dtype, &big_endian), shape, rank);
    if (!tensor)
        return false;
    const uint64_t *order = parts.is_column_major ? column_major_strides(probe->scratch, tensor) : NULL;
    if (is_transposed)
        order = strides_of(probe->scratch, tensor, strides);
    return scan_data(saved, parts.data, tensor, order, big_endian);
}
