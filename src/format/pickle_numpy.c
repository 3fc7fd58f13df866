/* NumPy scalars and arrays inside a pickle. */
#include <utf8proc.h>

#include "base/limit.h"
#include "format/npy.h"
#include "format/torch.h"

#define MULTIARRAY "numpy.core.multiarray numpy._core.multiarray"
#define NUMERIC "numpy.core.numeric numpy._core.numeric"

static const Dtype *read_dtype(const Py *value, bool *big_endian)
{
    const char *code = py_calls(value, "numpy", "dtype") ? py_text(py_argument(value, 0)) : NULL;
    const char *order = code ? py_text(py_item(value->object.state, 1)) : NULL;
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

bool numpy_is_array(const Py *value)
{
    return py_calls(value, MULTIARRAY, "_reconstruct") || py_calls(value, NUMERIC, "_frombuffer");
}

bool numpy_add_array(Torch *torch, const char *name, const Py *value)
{
    Probe *probe = torch->probe;
    /* The state is (1, shape, dtype, fortran, data); protocol 5 passes (data, dtype, shape, order). */
    const Py *state = value->object.state;
    const Py *dimensions = state ? py_item(state, 1) : py_argument(value, 2);
    const Py *data = state ? py_item(state, 4) : py_argument(value, 0);
    bool big_endian;
    const Dtype *dtype = read_dtype(state ? py_item(state, 2) : py_argument(value, 1), &big_endian);
    uint64_t shape[MOST_DIMENSIONS];
    size_t rank = 0;
    for (; py_item(dimensions, rank); rank++) {
        if (!within_limit(&probe->fault, LIMIT_RANK, rank + 1))
            return false;
        shape[rank] = py_count(py_item(dimensions, rank)).value;
    }
    Tensor *tensor = probe_add_tensor(probe, name, dtype, shape, rank);
    if (!tensor || !torch_spend(torch, rank))
        return false;
    if (!torch->inline_base.known || !py_is(data, PY_BYTES) || data->string.length != tensor->bytes)
        return true;
    View view = dense_view(tensor, torch->inline_base.value + data->string.offset);
    view.big_endian = big_endian;
    return probe_add_view(probe, &probe->pass.views, view);
}
