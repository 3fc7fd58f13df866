#include "format/torch/strided.h"

/* Drops axes that expose nothing new, orders the rest by falling stride, and joins those that continue each other. */
static size_t simplify_axes(const Strided *strided, Axis *axes, uint64_t *repeats)
{
    size_t count = 0;
    for (size_t i = 0; i < strided->shape.count; i++) {
        Axis axis = {strided->shape.values[i], strided->strides.values[i]};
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
static bool make_view(Arena *arena, const Strided *strided, View *view)
{
    Axis axes[MOST_DIMENSIONS];
    *view = (View){.repeats = 1, .big_endian = strided->storage->big_endian};
    size_t count = simplify_axes(strided, axes, &view->repeats);
    uint64_t span = 1;
    for (size_t i = 0; i < count; i++)
        span = saturating_add(span, saturating_mul(axes[i].count - 1, axes[i].stride));
    view->offset = saturating_mul(strided->offset, strided->dtype->unit_bytes);
    view->length = saturating_mul(span, strided->dtype->unit_bytes);
    if (count > 1 || (count && axes[0].stride != 1)) {
        view->axes = arena_copy(arena, axes, count, sizeof *axes);
        view->axis_count = view->axes ? (uint8_t)count : 0;
    }
    return range_fits(view->offset, view->length, strided->storage->part.region.length);
}

static void count_storage(TorchReader *reader, const Strided *strided, const Tensor *tensor)
{
    Storage *storage = strided->storage;
    reader->has_ties |= storage->is_counted;
    if (storage->is_counted)
        return;
    storage->is_counted = true;
    reader->storage_bytes += storage->part.region.length;
    reader->storage_elements += storage->part.region.length / strided->dtype->unit_bytes;
    if (storage->part.span && *tensor->name) {
        storage->part.span->label = tensor->name;
        storage->part.span->is_labelled_by_tensor = true;
    }
}

bool refuse_tensor(TorchReader *reader, const char *name, const char *how)
{
    return fail(&reader->probe->fault, FAULT_MALFORMED, "the tensor %.200s %s", name, how);
}

bool strided_add(TorchReader *reader, TensorListing listing, const Strided *strided, const Dimensions *whole_shape)
{
    uint64_t elements;
    if (strided->shape.count != strided->strides.count ||
        !shape_elements(strided->shape.values, strided->shape.count, &elements))
        return refuse_tensor(reader, listing.name, "has a malformed shape, offset or strides");
    const Dimensions *shape = whole_shape ? whole_shape : &strided->shape;
    Tensor *tensor = torch_list_tensor(reader, listing, strided->dtype, shape->values, shape->count);
    if (!tensor)
        return false;
    tensor->scanned |= !elements;
    tensor->tally.nonzero = strided->has_unknown_zero;
    if (strided->storage)
        strided->storage->has_tensor = true;
    if (!elements || !strided->storage || !strided->dtype->unit_bytes || strided->dtype->unit_elements != 1)
        return true;

    View view;
    if (!make_view(reader->probe->scratch, strided, &view))
        return refuse_tensor(reader, listing.name, "reaches past the end of its storage");
    view.tensor = tensor;
    view.is_partial = whole_shape || strided->needs_decoding;
    if (!view.is_partial)
        view.strides = strides_of(reader->probe->scratch, tensor, strided->strides.values);
    view.has_zero_point = strided->zero_point.known;
    view.zero_point = strided->zero_point.value;
    if (listing.is_counted)
        count_storage(reader, strided, tensor);
    return torch_add_view(reader, strided->storage->part, view);
}

const Doc *strided_single_element(TorchReader *reader, const Strided *strided)
{
    uint8_t bytes[8];
    size_t width = strided->dtype->unit_bytes;
    uint64_t elements;
    if (!strided->storage || !width || width > sizeof bytes ||
        !shape_elements(strided->shape.values, strided->shape.count, &elements) || elements != 1)
        return NULL;
    FilePart part = strided->storage->part;
    uint64_t offset = saturating_mul(strided->offset, width);
    if (!range_fits(offset, width, part.region.length) || !torch_seek(reader, part, offset, width) ||
        !stream_read(&reader->probe->stream, bytes, width))
        return NULL;
    return element_doc(reader->probe->arena, strided->dtype, strided->storage->big_endian, bytes);
}
