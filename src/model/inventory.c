#include "model/inventory.h"

#include "base/limit.h"
#include "base/text.h"

void inventory_statements(Arena *arena, const Inventory *inventory, Topic topic, const Map *scales, Statements *found)
{
    size_t first = found->count;
    find_statements(arena, inventory->metadata, topic, scales, found);
    if (found->count > first)
        return;
    find_statements(arena, inventory->config, topic, scales, found);
    /* A config is usually written before training, so its step and epoch are where the run began. */
    for (size_t i = first; i < found->count; i++)
        found->items[i].only_confirms |= topic != TOPIC_SCALE;
}

bool shape_elements(const uint64_t *shape, size_t rank, uint64_t *elements)
{
    *elements = 1;
    for (size_t i = 0; i < rank; i++)
        *elements = saturating_mul(*elements, shape[i]);
    return *elements != UINT64_MAX;
}

const char *shape_describe(Arena *arena, const Tensor *tensor)
{
    const char *text = "";
    for (size_t i = 0; i < tensor->rank; i++)
        text = text_format(arena, "%s%s%s", text, i ? ", " : "", show_plain(tensor->shape[i]).text);
    return text_format(arena, "[%s]", text);
}

bool tensors_have_one_shape(const Tensor *a, const Tensor *b)
{
    return a->rank == b->rank && (!a->rank || memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0);
}

const uint64_t *strides_of(Arena *arena, const Tensor *tensor, const uint64_t *strides)
{
    uint64_t row_major = 1;
    for (size_t axis = tensor->rank; axis--; row_major *= tensor->shape[axis])
        if (tensor->shape[axis] > 1 && strides[axis] != row_major)
            return arena_copy(arena, strides, tensor->rank, sizeof *strides);
    return NULL;
}

const uint64_t *column_major_strides(Arena *arena, const Tensor *tensor)
{
    uint64_t strides[MOST_DIMENSIONS] = {0};
    for (size_t axis = 0; axis < tensor->rank; axis++)
        strides[axis] = axis ? strides[axis - 1] * tensor->shape[axis - 1] : 1;
    return strides_of(arena, tensor, strides);
}

bool view_is_whole(const View *view)
{
    if (view->is_partial || !view->tensor->dtype->unit_bytes)
        return false;
    return view->strides || (!view->axis_count && view->repeats == 1 && view->length == view->tensor->bytes);
}

uint64_t views_end(const Views *views)
{
    uint64_t end = 0;
    EACH (const View, view, views)
        end = max_u64(end, saturating_add(view->offset, view->length));
    return end;
}

static int compare_views(const void *a, const void *b)
{
    const View *x = a;
    const View *y = b;
    if (x->offset != y->offset)
        return compare_u64(x->offset, y->offset);
    return x->length != y->length ? compare_u64(x->length, y->length) : strcmp(x->tensor->name, y->tensor->name);
}

void views_sort(Views *views)
{
    SORT(views, compare_views);
}
