#include "observe/pass_plan.h"

#include "observe/consumers.h"

/* Everything that looks at tensors, whether they lie in the file or in a deflated member. */
static void add_views(Pass *pass, Views *views, ScanWork *work)
{
    views_sort(views);
    consume_scan(pass, views, work);
}

static void add_span(Pass *pass, Span *span, ScanWork *work)
{
    if (!span->deflated) {
        if (span->has_crc)
            consume_crc(pass, span, (ByteRange){span->offset, span->length});
        return;
    }
    Pass inflated = {.arena = pass->arena};
    if (span->has_crc)
        consume_crc(&inflated, span, (ByteRange){0, span->inflated_length});
    add_views(&inflated, &span->views, work);
    consume_deflated(pass, span, inflated);
}

void pass_add_plan(Pass *pass, PassPlan *plan, uint64_t file_size)
{
    ScanWork *work = plan->spans.count || plan->views.count ? NEW(pass->arena, ScanWork) : NULL;
    if (!work)
        return;
    uint64_t data_bytes = file_size;
    for (size_t i = 0; i < plan->spans.count; i++) {
        Span *span = plan->spans.items[i];
        data_bytes = saturating_add(data_bytes, span->deflated ? span->inflated_length : 0);
        add_span(pass, span, work);
    }
    work->allowed = scan_work_allowed(data_bytes);
    add_views(pass, &plan->views, work);
}
