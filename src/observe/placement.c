#include "observe/placement.h"

static const Placement *placement_of(Arena *arena, Placement within, const View *view)
{
    if (view->strides) {
        within.strides = arena_copy(arena, view->strides, view->tensor->rank, sizeof *view->strides);
        within.strided_length = view->length;
    }
    within.big_endian = view->big_endian;
    return arena_copy(arena, &within, 1, sizeof within);
}

static void place_views(Arena *arena, Placement within, const Views *views)
{
    const Placement *last = NULL;
    EACH (const View, view, views) {
        Tensor *tensor = view->tensor;
        /* A block mixes fields of several widths, so its bytes cannot simply be turned round. */
        if (!view_is_whole(view) || (view->big_endian && tensor->dtype->encoding == ENCODING_BLOCK))
            continue;
        if (!last || last->strides || view->strides || last->big_endian != view->big_endian)
            last = placement_of(arena, within, view);
        tensor->placement = last;
        tensor->offset = view->offset;
    }
}

void place_tensors(Arena *arena, const char *path, const PassPlan *plan)
{
    place_views(arena, (Placement){.path = path}, &plan->views);
    for (size_t i = 0; i < plan->spans.count; i++) {
        const Span *span = plan->spans.items[i];
        Placement within = {
            .path = path, .deflated = {span->offset, span->length}, .inflated_length = span->inflated_length};
        if (span->deflated)
            place_views(arena, within, &span->views);
    }
}
