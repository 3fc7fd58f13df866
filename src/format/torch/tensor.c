#include "format/torch/tensor.h"

#include "format/torch/numpy.h"
#include "format/torch/strided.h"

enum { MOST_WRAPPERS = 8 };

/* A recorded call of one of torch's rebuild functions. */
typedef struct {
    const char *function; /* NULL for what is no tensor */
    const Py *arguments;
    const Py *attributes; /* of a subclass */
} RebuildCall;

static const char *rebuild_function(const Py *callable)
{
    if (!py_is(callable, PY_GLOBAL) || !starts_with(callable->global.name, "_rebuild_"))
        return NULL;
    const char *module = callable->global.module;
    return text_is(module, "torch._utils") || text_is(module, "torch._tensor") ? callable->global.name : NULL;
}

/* The call whose result a parameter or a move to a device passes on, or NULL. */
static Py *wrapped_call(const Py *callable, const Py *arguments)
{
    const char *function = rebuild_function(callable);
    bool wraps = function ? starts_with(function, "_rebuild_parameter") ||
                                starts_with(function, "_rebuild_device_tensor_from_cpu")
                          : py_names(callable, "torch.nn.parameter", "Parameter");
    return wraps && py_is(py_item(arguments, 0), PY_OBJECT) ? py_item(arguments, 0) : NULL;
}

/* Sees through parameters, subclasses and device moves. */
static RebuildCall rebuild_call(const Py *value)
{
    if (!py_is(value, PY_OBJECT))
        return (RebuildCall){0};
    const Py *callable = value->object.callable;
    RebuildCall call = {.arguments = value->object.arguments};
    for (int i = 0; i < MOST_WRAPPERS; i++) {
        const Py *inner = wrapped_call(callable, call.arguments);
        call.function = rebuild_function(callable);
        if (inner) {
            callable = inner->object.callable;
            call.arguments = inner->object.arguments;
        } else if (call.function && starts_with(call.function, "_rebuild_from_type")) {
            callable = py_item(call.arguments, 0);
            call.attributes = py_item(call.arguments, 3);
            call.arguments = py_item(call.arguments, 2);
        } else {
            return call;
        }
    }
    return (RebuildCall){0};
}

static void mark_listed(Py *value)
{
    for (int i = 0; i < MOST_WRAPPERS && value; i++) {
        value->is_listed = true;
        value = wrapped_call(value->object.callable, value->object.arguments);
    }
}

bool torch_is_tensor(const Py *value)
{
    return rebuild_call(value).function != NULL;
}

bool is_tensor_or_array(const Py *value)
{
    return torch_is_tensor(value) || numpy_is_array(value);
}

static bool is_strided(RebuildCall call)
{
    return call.function &&
           word_in(call.function, "_rebuild_tensor_v2 _rebuild_tensor_v3 _rebuild_tensor _rebuild_qtensor");
}

static bool is_quantised(RebuildCall call)
{
    return text_is(call.function, "_rebuild_qtensor");
}

bool tensor_has_one_element(const Py *value)
{
    if (numpy_is_array(value))
        return numpy_has_one_element(value);
    RebuildCall call = rebuild_call(value);
    const Py *shape = is_strided(call) ? py_item(call.arguments, 2) : NULL;
    return py_is_sequence(shape) && (!shape->count || (shape->count == 1 && count_is(py_count(shape->items[0]), 1)));
}

static const Dtype *dtype_of_global(const Py *global)
{
    const Dtype *dtype = py_is(global, PY_GLOBAL) ? dtype_named(global->global.name) : NULL;
    return dtype ? dtype : dtype_unknown();
}

static const Dtype *strided_dtype(RebuildCall call, const Storage *storage)
{
    if (text_is(call.function, "_rebuild_tensor_v3"))
        return dtype_of_global(py_item(call.arguments, 6));
    return storage ? storage->dtype : dtype_unknown();
}

bool tensor_may_hold_floats(const SavedObject *saved, const Py *value)
{
    if (numpy_is_array(value))
        return numpy_may_hold_floats(value);
    RebuildCall call = rebuild_call(value);
    if (!is_strided(call) || is_quantised(call))
        return true;
    Encoding encoding = strided_dtype(call, saved_storage(saved, py_item(call.arguments, 0)))->encoding;
    return encoding != ENCODING_SIGNED && encoding != ENCODING_UNSIGNED;
}

static bool read_dimensions(SavedObject *saved, const Py *value, Dimensions *dimensions)
{
    if (py_calls(value, "torch", "Size"))
        value = py_argument(value, 0);
    if (!py_is_sequence(value) || !within_limit(&saved->reader->probe->fault, LIMIT_RANK, value->count))
        return false;
    for (dimensions->count = 0; dimensions->count < value->count; dimensions->count++) {
        Count size = py_count(value->items[dimensions->count]);
        if (!size.known)
            return false;
        dimensions->values[dimensions->count] = size.value;
    }
    return true;
}

/* A quantised zero is the zero point. Per channel there are many. */
static void read_zero_point(RebuildCall call, Strided *strided)
{
    strided->needs_decoding = true;
    const Py *point = py_item(py_item(call.arguments, 4), 2);
    if (py_is(point, PY_INT))
        strided->zero_point = count_of(point->negative ? -point->magnitude : point->magnitude);
    else
        strided->has_unknown_zero = true;
}

/* The arguments start with (storage, offset, shape, strides). */
static bool read_strided(SavedObject *saved, RebuildCall call, Strided *strided)
{
    Count offset = py_count(py_item(call.arguments, 1));
    Storage *storage = saved_storage(saved, py_item(call.arguments, 0));
    *strided = (Strided){.storage = storage, .dtype = strided_dtype(call, storage), .offset = offset.value};
    if (is_quantised(call))
        read_zero_point(call, strided);
    /* The last argument holds the bits that negate or conjugate a view, and is left out if none is set. */
    const Py *bits = py_item(call.arguments, text_is(call.function, "_rebuild_tensor_v3") ? 7 : 6);
    strided->needs_decoding |= py_is(bits, PY_DICT) && bits->count;
    return offset.known && read_dimensions(saved, py_item(call.arguments, 2), &strided->shape) &&
           read_dimensions(saved, py_item(call.arguments, 3), &strided->strides);
}

static bool refuse_shape(SavedObject *saved, TensorListing listing)
{
    return refuse_tensor(saved->reader, listing.name, "has a malformed shape, offset or strides");
}

static bool add_strided(SavedObject *saved, TensorListing listing, Py *value, const Dimensions *whole_shape)
{
    Strided strided;
    mark_listed(value);
    if (!read_strided(saved, rebuild_call(value), &strided))
        return refuse_shape(saved, listing);
    return strided_add(saved->reader, listing, &strided, whole_shape);
}

/* The parameters are (scheme, scale, zero point); per channel the last two are tensors. */
static bool add_scales(SavedObject *saved, TensorListing owner, RebuildCall call)
{
    Py *scales = py_item(py_item(call.arguments, 4), 1);
    TensorListing listing = {
        .name = text_format(saved->reader->probe->stream.scratch, "%s%sscale", owner.name, *owner.name ? "." : ""),
        .kind = owner.kind == TENSOR_WEIGHT ? TENSOR_CONSTANT : owner.kind,
    };
    if (is_strided(rebuild_call(scales)))
        return add_strided(saved, listing, scales, NULL);
    if (!py_is(scales, PY_FLOAT))
        return true;
    Tensor *tensor = torch_list_tensor(saved->reader, listing, dtype_named("float64"), NULL, 0);
    if (!tensor)
        return false;
    uint8_t bytes[sizeof scales->real];
    memcpy(bytes, &scales->real, sizeof bytes);
    dtype_tally(tensor->dtype, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, bytes, 1, &tensor->tally);
    tensor->scanned = true;
    return true;
}

/* It has the shape of its dense form and the data of its values, which follow one or two tensors of indices. */
static bool add_sparse(SavedObject *saved, TensorListing listing, RebuildCall call)
{
    const Py *data = py_item(call.arguments, 1);
    size_t values_at = torch_is_tensor(py_item(data, 2)) ? 2 : 1;
    Py *values = py_item(data, values_at);
    Dimensions shape;
    if (!is_strided(rebuild_call(values)) || !read_dimensions(saved, py_item(data, values_at + 1), &shape))
        return refuse_tensor(saved->reader, listing.name, "is a malformed sparse tensor");
    return add_strided(saved, listing, values, &shape);
}

static bool add_meta(SavedObject *saved, TensorListing listing, RebuildCall call)
{
    Dimensions shape;
    if (!read_dimensions(saved, py_item(call.arguments, 1), &shape))
        return refuse_shape(saved, listing);
    const Dtype *dtype = dtype_of_global(py_item(call.arguments, 0));
    Tensor *tensor = torch_list_tensor(saved->reader, listing, dtype, shape.values, shape.count);
    if (tensor)
        tensor->has_no_data = tensor->elements > 0;
    return tensor != NULL;
}

/* A class with slots has attributes of (dict, slots). */
static Py *local_tensor(const Py *attributes)
{
    Py *local = py_get(attributes, "_local_tensor");
    return local ? local : py_get(py_item(attributes, 1), "_local_tensor");
}

/* A DTensor has the shape of the whole, and the data of this rank's part, which may be empty. */
static bool add_distributed(SavedObject *saved, TensorListing listing, Py *local, const Dimensions *shape)
{
    Strided strided;
    uint64_t elements;
    mark_listed(local);
    if (!read_strided(saved, rebuild_call(local), &strided))
        return refuse_shape(saved, listing);
    strided.has_unknown_zero |= shape_elements(strided.shape.values, strided.shape.count, &elements) && !elements;
    return strided_add(saved->reader, listing, &strided, shape);
}

/* The arguments start with (class, dtype, shape). A wrapper has no data but the tensors among its attributes. */
static bool add_wrapper(SavedObject *saved, TensorListing listing, RebuildCall call)
{
    Dimensions shape;
    if (!read_dimensions(saved, py_item(call.arguments, 2), &shape))
        return refuse_shape(saved, listing);
    listing.is_spread = py_names(py_item(call.arguments, 0),
                                 "torch.distributed.tensor torch.distributed._tensor.api "
                                 "torch.distributed._shard.sharded_tensor.api",
                                 "DTensor ShardedTensor");
    Py *local = local_tensor(call.attributes);
    if (is_strided(rebuild_call(local)))
        return add_distributed(saved, listing, local, &shape);
    const Dtype *dtype = dtype_of_global(py_item(call.arguments, 1));
    Tensor *tensor = torch_list_tensor(saved->reader, listing, dtype, shape.values, shape.count);
    if (tensor && call.attributes && call.attributes->count)
        tensor->scanned = tensor->tally.nonzero = true;
    return tensor != NULL;
}

bool saved_add_tensor(SavedObject *saved, TensorListing listing, Py *value)
{
    if (!torch_spend(saved->reader, WORK_OF_A_TENSOR + strlen(listing.name) / NAME_BYTES_A_WORK))
        return false;
    mark_listed(value);
    RebuildCall call = rebuild_call(value);
    if (!call.function)
        return numpy_add_array(saved, listing, value);
    if (is_strided(call))
        return add_strided(saved, listing, value, NULL) && (!is_quantised(call) || add_scales(saved, listing, call));
    if (text_is(call.function, "_rebuild_sparse_tensor"))
        return add_sparse(saved, listing, call);
    if (text_is(call.function, "_rebuild_meta_tensor_no_storage"))
        return add_meta(saved, listing, call);
    if (text_is(call.function, "_rebuild_wrapper_subclass"))
        return add_wrapper(saved, listing, call);
    Py *data = py_item(call.arguments, 0);
    if (text_is(call.function, "_rebuild_nested_tensor") && is_strided(rebuild_call(data)))
        return add_strided(saved, listing, data, NULL);
    if (text_is(call.function, "_rebuild_device_tensor_from_numpy") && numpy_is_array(data)) {
        mark_listed(data);
        return numpy_add_array(saved, listing, data);
    }
    Arena *scratch = saved->reader->probe->scratch;
    torch_skip_tensor(saved->reader, listing,
                      text_format(scratch, "is made by %.80s, which is not inspected", call.function));
    return true;
}

const Doc *saved_single_element(SavedObject *saved, const Py *value)
{
    RebuildCall call = rebuild_call(value);
    Strided strided;
    if (!is_strided(call) || !read_strided(saved, call, &strided))
        return NULL;
    return strided_single_element(saved->reader, &strided);
}
