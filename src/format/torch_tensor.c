/* Storages, and the calls that rebuild tensors from them. */
#include "base/limit.h"
#include "format/torch.h"

enum { MOST_WRAPPERS = 8, COST_OF_REINFLATING = 1024 };

/* A recorded call of one of torch's rebuild functions. */
typedef struct {
    const char *function;
    const Py *arguments;
} Call;

typedef struct {
    uint64_t values[MOST_DIMENSIONS];
    size_t count;
} Dimensions;

/* A tensor as a window on a storage, in elements. */
typedef struct {
    Storage *storage;
    const Dtype *dtype;
    uint64_t offset;
    Dimensions shape, strides;
} Window;

static const Dtype *storage_dtype(const Py *class)
{
    static const char *const names[][2] = {
        {"FloatStorage", "float32"},
        {"BFloat16Storage", "bfloat16"},
        {"HalfStorage", "float16"},
        {"DoubleStorage", "float64"},
        {"LongStorage", "int64"},
        {"IntStorage", "int32"},
        {"ShortStorage", "int16"},
        {"CharStorage", "int8"},
        {"ByteStorage", "uint8"},
        {"UntypedStorage", "uint8"},
        {"BoolStorage", "bool"},
        {"QInt8Storage", "qint8"},
        {"QUInt8Storage", "quint8"},
        {"QInt32Storage", "qint32"},
        {"QUInt4x2Storage", "quint4x2"},
        {"QUInt2x4Storage", "quint2x4"},
        {"ComplexFloatStorage", "complex64"},
        {"ComplexDoubleStorage", "complex128"},
    };
    for (size_t i = 0; py_is(class, PY_GLOBAL) && i < COUNT_OF(names); i++)
        if (text_is(class->global.name, names[i][0]))
            return dtype_named(names[i][1]);
    return dtype_unknown();
}

static const Dtype *dtype_of_global(const Py *global)
{
    const Dtype *dtype = py_is(global, PY_GLOBAL) ? dtype_named(global->global.name) : NULL;
    return dtype ? dtype : dtype_unknown();
}

/* An id is ("storage", class, key, device, count). Of two with one key, torch keeps the first. */
bool torch_find_storages(Torch *torch)
{
    Probe *probe = torch->probe;
    for (size_t i = 0; i < torch->pickles.persistent.count; i++) {
        const Py *id = torch->pickles.persistent.items[i]->persistent_id;
        const char *kind = py_text(py_item(id, 0));
        if (!kind || !text_is(kind, "storage"))
            continue;
        Storage storage = {.key = py_text(py_item(id, 2)), .dtype = storage_dtype(py_item(id, 1))};
        Count count = py_count(py_item(id, 4));
        if (!storage.key || !count.known || !checked_mul(count.value, storage.dtype->unit_bytes, &storage.bytes))
            return fail(&probe->fault, FAULT_MALFORMED, "its pickle describes a storage wrongly");
        if (map_get(&torch->storages_by_key, storage.key))
            continue;
        Storage *stored = arena_copy(probe->scratch, &storage, 1, sizeof storage);
        if (!stored || !PUSH(probe->scratch, &torch->storages, stored))
            return false;
        map_put(probe->scratch, &torch->storages_by_key, storage.key, stored);
    }
    return true;
}

/* Sees through parameters, subclasses and device moves. `function` is NULL for what is no tensor. */
static Call tensor_call(const Py *value)
{
    const Py *callable = py_is(value, PY_OBJECT) ? value->object.callable : NULL;
    const Py *arguments = callable ? value->object.arguments : NULL;
    for (int i = 0; i < MOST_WRAPPERS && py_is(callable, PY_GLOBAL); i++) {
        const char *function = callable->global.name;
        if (!starts_with(function, "_rebuild_") || !word_in(callable->global.module, "torch._utils torch._tensor"))
            break;
        const Py *first = py_item(arguments, 0);
        if (starts_with(function, "_rebuild_from_type")) {
            callable = first;
            arguments = py_item(arguments, 2);
        } else if (starts_with(function, "_rebuild_parameter") ||
                   starts_with(function, "_rebuild_device_tensor_from_cpu")) {
            if (!py_is(first, PY_OBJECT))
                return (Call){function, arguments};
            callable = first->object.callable;
            arguments = first->object.arguments;
        } else {
            return (Call){function, arguments};
        }
    }
    return (Call){0};
}

bool torch_is_tensor(const Py *value)
{
    return tensor_call(value).function != NULL;
}

static bool read_dimensions(Torch *torch, const Py *value, Dimensions *dimensions)
{
    if (py_calls(value, "torch", "Size"))
        value = py_argument(value, 0);
    if (!py_is_sequence(value) || !within_limit(&torch->probe->fault, LIMIT_RANK, value->count))
        return false;
    for (dimensions->count = 0; dimensions->count < value->count; dimensions->count++) {
        Count size = py_count(value->items[dimensions->count]);
        if (!size.known)
            return false;
        dimensions->values[dimensions->count] = size.value;
    }
    return true;
}

static bool is_strided(Call call)
{
    return call.function &&
           word_in(call.function, "_rebuild_tensor_v2 _rebuild_tensor_v3 _rebuild_tensor _rebuild_qtensor");
}

bool torch_is_scalar(const Py *value)
{
    Call call = tensor_call(value);
    const Py *shape = is_strided(call) ? py_item(call.arguments, 2) : NULL;
    return py_is_sequence(shape) && (!shape->count || (shape->count == 1 && count_is(py_count(shape->items[0]), 1)));
}

static Storage *storage_of(Torch *torch, Call call)
{
    const Py *reference = py_item(call.arguments, 0);
    const char *key = py_is(reference, PY_PERSISTENT) ? py_text(py_item(reference->persistent_id, 2)) : NULL;
    Storage *storage = key ? map_get(&torch->storages_by_key, key) : NULL;
    return storage && storage->is_placed ? storage : NULL;
}

static bool read_window(Torch *torch, Call call, Window *window)
{
    Count offset = py_count(py_item(call.arguments, 1));
    window->offset = offset.value;
    window->storage = storage_of(torch, call);
    window->dtype = window->storage ? window->storage->dtype : dtype_unknown();
    if (text_is(call.function, "_rebuild_tensor_v3"))
        window->dtype = dtype_of_global(py_item(call.arguments, 6));
    return offset.known && read_dimensions(torch, py_item(call.arguments, 2), &window->shape) &&
           read_dimensions(torch, py_item(call.arguments, 3), &window->strides) &&
           window->shape.count == window->strides.count;
}

/* Drops axes that expose nothing new, orders the rest by falling stride, and joins those that continue each other. */
static size_t simplify_axes(const Window *window, Axis *axes, uint64_t *repeats)
{
    size_t count = 0;
    for (size_t i = 0; i < window->shape.count; i++) {
        Axis axis = {window->shape.values[i], window->strides.values[i]};
        if (!axis.stride || axis.count == 1) {
            *repeats = saturating_mul(*repeats, axis.count);
            continue;
        }
        size_t at = count++;
        for (; at && axes[at - 1].stride < axis.stride; at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
    }
    size_t joined = 0;
    for (size_t i = 0; i < count; i++) {
        if (joined && axes[joined - 1].stride == saturating_mul(axes[i].count, axes[i].stride))
            axes[joined - 1] = (Axis){saturating_mul(axes[joined - 1].count, axes[i].count), axes[i].stride};
        else
            axes[joined++] = axes[i];
    }
    return joined;
}

/* The view is counted from the start of the storage. Fails if it leaves the storage. */
static bool window_view(Torch *torch, const Window *window, View *view)
{
    Axis axes[MOST_DIMENSIONS];
    *view = (View){.repeats = 1, .big_endian = torch->big_endian};
    size_t count = simplify_axes(window, axes, &view->repeats);
    uint64_t span = 1;
    for (size_t i = 0; i < count; i++)
        span = saturating_add(span, saturating_mul(axes[i].count - 1, axes[i].stride));
    view->offset = saturating_mul(window->offset, window->dtype->unit_bytes);
    view->length = saturating_mul(span, window->dtype->unit_bytes);
    if (count > 1 || (count && axes[0].stride != 1)) {
        view->axes = arena_copy(torch->probe->scratch, axes, count, sizeof *axes);
        view->axis_count = view->axes ? count : 0;
    }
    return range_fits(view->offset, view->length, window->storage->region.length);
}

static void count_storage(Torch *torch, const Window *window, const Tensor *tensor)
{
    Storage *storage = window->storage;
    torch->has_ties |= storage->is_counted;
    if (storage->is_counted)
        return;
    storage->is_counted = true;
    torch->distinct_bytes += storage->region.length;
    torch->distinct_elements += storage->region.length / window->dtype->unit_bytes;
    if (storage->span && *tensor->name)
        storage->span->label = text_format(torch->probe->scratch, "the tensor %s", tensor->name);
}

/* A quantised zero is the zero point. Per channel there are many, and no scan says that all is zero. */
static void set_zero_point(Call call, View *view)
{
    const Py *point = py_item(py_item(call.arguments, 4), 2);
    if (!text_is(call.function, "_rebuild_qtensor"))
        return;
    view->has_zero_point = py_is(point, PY_INT);
    if (view->has_zero_point)
        view->zero_point = point->negative ? -point->magnitude : point->magnitude;
    else
        view->tensor->tally.nonzero = true;
}

static bool malformed(Torch *torch, const char *name, const char *how)
{
    return fail(&torch->probe->fault, FAULT_MALFORMED, "the tensor %.200s %s", name, how);
}

/* A sparse tensor has the shape of its dense form and the data of its values. */
static bool add_strided(Torch *torch, const char *name, Call call, const Dimensions *dense_shape)
{
    Probe *probe = torch->probe;
    Window window;
    uint64_t stored_elements;
    if (!read_window(torch, call, &window) ||
        !shape_elements(window.shape.values, window.shape.count, &stored_elements))
        return malformed(torch, name, "has a malformed shape, offset or strides");
    const Dimensions *shape = dense_shape ? dense_shape : &window.shape;
    Tensor *tensor = probe_add_tensor(probe, name, window.dtype, shape->values, shape->count);
    if (!tensor || !torch_spend(torch, shape->count))
        return false;
    tensor->scanned |= !stored_elements;
    if (!stored_elements || !window.storage || !window.dtype->unit_bytes || window.dtype->unit_elements != 1)
        return true;

    View view;
    if (!window_view(torch, &window, &view))
        return malformed(torch, name, "reaches past the end of its storage");
    view.tensor = tensor;
    set_zero_point(call, &view);
    count_storage(torch, &window, tensor);
    if (window.storage->region.deflated)
        return probe_add_view(probe, &window.storage->span->views, view);
    view.offset += window.storage->region.offset;
    return probe_add_view(probe, &probe->pass.views, view);
}

/* COO data is (indices, values, size, ...); CSR and its kin have two index tensors first. */
static bool add_sparse(Torch *torch, const char *name, Call call)
{
    const Py *data = py_item(call.arguments, 1);
    size_t values_at = torch_is_tensor(py_item(data, 2)) ? 2 : 1;
    Call values = tensor_call(py_item(data, values_at));
    Dimensions shape;
    if (!is_strided(values) || !read_dimensions(torch, py_item(data, values_at + 1), &shape))
        return malformed(torch, name, "is a malformed sparse tensor");
    return add_strided(torch, name, values, &shape);
}

static bool add_meta(Torch *torch, const char *name, Call call)
{
    Dimensions shape;
    if (!read_dimensions(torch, py_item(call.arguments, 1), &shape))
        return malformed(torch, name, "has a malformed shape");
    Tensor *tensor =
        probe_add_tensor(torch->probe, name, dtype_of_global(py_item(call.arguments, 0)), shape.values, shape.count);
    if (tensor)
        tensor->has_no_data = tensor->elements > 0;
    return tensor && torch_spend(torch, shape.count);
}

bool torch_add_tensor(Torch *torch, const char *name, const Py *value)
{
    Call call = tensor_call(value);
    if (is_strided(call))
        return add_strided(torch, name, call, NULL);
    if (!call.function)
        return true;
    if (text_is(call.function, "_rebuild_sparse_tensor"))
        return add_sparse(torch, name, call);
    if (text_is(call.function, "_rebuild_meta_tensor_no_storage"))
        return add_meta(torch, name, call);
    probe_skip(torch->probe, "%s is made by %s, which is not inspected", name, call.function);
    return true;
}

const Doc *torch_single_element(Torch *torch, const Py *value)
{
    Call call = tensor_call(value);
    Window window;
    uint64_t elements;
    View view;
    if (!is_strided(call) || !read_window(torch, call, &window) || !window.storage || !window.dtype->unit_bytes ||
        window.dtype->unit_bytes > 8 || !shape_elements(window.shape.values, window.shape.count, &elements) ||
        elements != 1 || !window_view(torch, &window, &view))
        return NULL;
    Stream *stream = &torch->probe->stream;
    uint8_t bytes[8];
    /* Reaching far into a deflated storage costs as much as inflating it. */
    if (window.storage->region.deflated)
        torch->bytes_reinflated = saturating_add(torch->bytes_reinflated, view.offset + COST_OF_REINFLATING);
    if (!within_limit(stream->fault, LIMIT_INFLATED_BYTES, torch->bytes_reinflated) ||
        !stream_enter(stream, window.storage->region) || !stream_skip(stream, view.offset) ||
        !stream_read(stream, bytes, window.dtype->unit_bytes))
        return NULL;
    return element_doc(torch->probe->arena, window.dtype, torch->big_endian, bytes);
}
