/* What the formats share while they probe a file. */
#include "base/limit.h"
#include "format/format.h"

bool probe_starts_with(const Probe *probe, const char *magic, size_t length)
{
    return probe->head_length >= length && memcmp(probe->head, magic, length) == 0;
}

static Tensor *refuse_shape(Probe *probe, const char *name)
{
    fail(&probe->fault, FAULT_MALFORMED, "the tensor %.200s has an impossible shape", name);
    return NULL;
}

/* Layers and experts repeat a few shapes by turns. */
static const uint64_t *keep_shape(Arena *arena, const Tensors *earlier, const Tensor *tensor)
{
    enum { MOST_COMPARED = 8 };
    for (size_t back = 1; back <= MOST_COMPARED && back <= earlier->count; back++)
        if (tensors_have_one_shape(earlier->items[earlier->count - back], tensor))
            return earlier->items[earlier->count - back]->shape;
    return arena_copy(arena, tensor->shape, tensor->rank, sizeof *tensor->shape);
}

static Tensor *add_to(Probe *probe, Tensors *tensors, Tensor tensor, size_t rank)
{
    if (!within_limit(&probe->fault, LIMIT_TENSORS, tensors->count + 1) ||
        !within_limit(&probe->fault, LIMIT_RANK, rank))
        return NULL;
    tensor.rank = (uint8_t)rank;
    if (!shape_elements(tensor.shape, tensor.rank, &tensor.elements) ||
        (tensor.dtype->unit_bytes && !dtype_bytes(tensor.dtype, tensor.elements, &tensor.bytes)))
        return refuse_shape(probe, tensor.name);
    tensor.name = text_clone(probe->arena, tensor.name);
    tensor.shape = keep_shape(probe->arena, tensors, &tensor);
    tensor.scanned = !tensor.elements;
    Tensor *stored = arena_copy(probe->arena, &tensor, 1, sizeof tensor);
    return stored && PUSH(probe->scratch, tensors, stored) ? stored : NULL;
}

Tensor *probe_add_tensor(Probe *probe, const char *name, const Dtype *dtype, const uint64_t *shape, size_t rank)
{
    Inventory *inventory = probe->inventory;
    Tensor *tensor = add_to(probe, &inventory->tensors, (Tensor){.name = name, .dtype = dtype, .shape = shape}, rank);
    if (tensor && !checked_add(inventory->elements, tensor->elements, &inventory->elements))
        return refuse_shape(probe, name);
    return tensor;
}

Tensor *probe_add_other(Probe *probe, TensorKind kind, const char *name, const Dtype *dtype, const uint64_t *shape,
                        size_t rank)
{
    return add_to(probe, &probe->inventory->other_tensors,
                  (Tensor){.name = name, .dtype = dtype, .shape = shape, .kind = (uint8_t)kind}, rank);
}

bool probe_add_view(Probe *probe, Views *views, View view)
{
    bool wanted = view.length && view.tensor->dtype->encoding != ENCODING_UNKNOWN;
    return !wanted || PUSH(probe->scratch, views, view);
}

void probe_skip(Probe *probe, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!probe->inventory->unchecked)
        probe->inventory->unchecked = text_vformat(probe->arena, format, arguments);
    va_end(arguments);
}

void probe_leave_unread(Probe *probe, const char *why)
{
    if (!probe->inventory->unread)
        probe->inventory->unread = text_clone(probe->arena, why);
    probe_skip(probe, "%s", why);
}

bool probe_expect_end(Probe *probe, uint64_t end, uint64_t padding)
{
    uint64_t size = probe->source->size;
    if (size < end)
        return fail(&probe->fault, FAULT_TRUNCATED, "it has %s of the %s bytes that its header describes",
                    show_grouped(size).text, show_grouped(end).text);
    return size - end <= padding || fail(&probe->fault, FAULT_TRAILING, "its data is followed by %s more byte%s",
                                         show_grouped(size - end).text, plural(size - end));
}

const Doc *element_doc(Arena *arena, const Dtype *dtype, bool big_endian, const uint8_t *bytes)
{
    size_t width = dtype->unit_bytes;
    bool is_integer = dtype->encoding == ENCODING_SIGNED || dtype->encoding == ENCODING_UNSIGNED;
    if (!width || dtype->unit_elements != 1 || !(is_integer || (dtype->encoding == ENCODING_IEEE && width >= 4)))
        return doc_scalar(arena, DOC_OPAQUE, "", 0);
    uint64_t bits = load_ordered(bytes, width, big_endian);
    if (text_is(dtype->name, "bool"))
        return doc_scalar(arena, DOC_BOOL, bits ? "true" : "false", 0);
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    if (dtype->encoding == ENCODING_SIGNED && (bits & sign))
        return doc_scalar(arena, DOC_NUMBER, text_format(arena, "-%s", show_plain(2 * sign - bits).text), 0);
    if (is_integer)
        return doc_from_count(arena, bits);
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return doc_from_real(arena, width == 4 ? (double)narrow.value : wide.value);
}
