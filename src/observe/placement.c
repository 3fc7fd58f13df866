#include "observe/placement.h"

static void place_views(Arena *arena, Placement within, const Views *views)
{
    EACH (const View, view, views) {
        Tensor *tensor = view->tensor;
        if (!view_is_whole(view))
            continue;
        within.range = (ByteRange){view->offset, view->length};
        within.strides = view->strides ? arena_copy(arena, view->strides, tensor->rank, sizeof *view->strides) : NULL;
        within.big_endian = view->big_endian;
        /* A block mixes fields of several widths, so its bytes cannot simply be turned round. */
        if (!view->big_endian || tensor->dtype->encoding != ENCODING_BLOCK)
            tensor->placement = arena_copy(arena, &within, 1, sizeof within);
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
