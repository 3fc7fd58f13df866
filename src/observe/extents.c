#include "observe/extents.h"

#include <libdeflate.h>

enum { INFLATE_BUFFER_BYTES = 64 << 10 };

static int compare_spans(const void *a, const void *b)
{
    const Span *x = *(Span *const *)a;
    const Span *y = *(Span *const *)b;
    return compare_u64(x->offset, y->offset);
}

void extents_start(Extents *extents, Arena *arena, PassPlan pass, uint64_t file_size)
{
    *extents = (Extents){.arena = arena, .pass = pass};
    SORT(&extents->pass.spans, compare_spans);
    for (size_t i = 0; i < pass.spans.count; i++)
        if (pass.spans.items[i]->deflated)
            file_size = saturating_add(file_size, pass.spans.items[i]->inflated_length);
    extents->work_left = sweep_work_allowed(file_size);
    extents->stored = (Sweep){.arena = arena, .fault = &extents->damage, .work_left = &extents->work_left};
    extents->inflated = extents->stored;
    sweep_start(&extents->stored, pass.views);
}

static void start_inflating(Extents *extents, const Span *span)
{
    if (!extents->inflater) {
        extents->inflate_buffer = arena_alloc(extents->arena, INFLATE_BUFFER_BYTES, 1);
        extents->inflater = inflater_new(extents->arena);
    }
    if (extents->inflater)
        inflateReset(extents->inflater);
    extents->inflater_is_done = false;
    sweep_start(&extents->inflated, span->views);
}

static void refuse_deflated(Extents *extents, const Span *span)
{
    fail(&extents->damage, FAULT_MALFORMED, "the compressed data of %.200s is damaged", span->label);
}

static void inflate_part(Extents *extents, OpenSpan *open, const uint8_t *data, size_t length)
{
    z_stream *inflater = extents->inflater;
    if (!inflater)
        return;
    inflater->next_in = data;
    inflater->avail_in = (uInt)length;
    for (bool has_more = true; has_more && !extents->inflater_is_done && !extents->damage.kind;) {
        inflater->next_out = extents->inflate_buffer;
        inflater->avail_out = INFLATE_BUFFER_BYTES;
        int status = inflate(inflater, Z_NO_FLUSH);
        size_t made = INFLATE_BUFFER_BYTES - inflater->avail_out;
        if ((status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) ||
            made > open->span->inflated_length - extents->inflated.position) {
            refuse_deflated(extents, open->span);
            return;
        }
        open->crc = libdeflate_crc32(open->crc, extents->inflate_buffer, made);
        sweep_feed(&extents->inflated, extents->inflate_buffer, made);
        extents->inflater_is_done = status == Z_STREAM_END;
        has_more = !inflater->avail_out;
    }
}

static void close_span(Extents *extents, const OpenSpan *open)
{
    const Span *span = open->span;
    if (span->deflated) {
        sweep_finish(&extents->inflated);
        if (extents->inflated.position != span->inflated_length)
            refuse_deflated(extents, span);
    }
    if (!span->has_crc || open->crc == span->crc)
        return;
    if (span->label)
        fail(&extents->damage, FAULT_CRC, "%.200s does not match its CRC-32", span->label);
    else
        extents->probe_differs = true;
}

/* Returns whether the span goes on past this chunk. */
static bool advance_span(Extents *extents, OpenSpan *open, const uint8_t *data, size_t length)
{
    const Span *span = open->span;
    uint64_t from = max_u64(span->offset, extents->position);
    uint64_t to = min_u64(span->offset + span->length, extents->position + length);
    data += from - extents->position;
    if (span->deflated)
        inflate_part(extents, open, data, (size_t)(to - from));
    else if (span->has_crc)
        open->crc = libdeflate_crc32(open->crc, data, (size_t)(to - from));
    if (to < span->offset + span->length)
        return true;
    close_span(extents, open);
    return false;
}

void extents_feed(Extents *extents, const uint8_t *data, size_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < extents->active.count; i++)
        if (advance_span(extents, &extents->active.items[i], data, length))
            extents->active.items[kept++] = extents->active.items[i];
    extents->active.count = kept;

    /* Zip members never overlap, so one inflater serves them all. */
    for (; extents->next < extents->pass.spans.count; extents->next++) {
        OpenSpan open = {.span = extents->pass.spans.items[extents->next]};
        if (open.span->offset >= extents->position + length)
            break;
        if (open.span->deflated)
            start_inflating(extents, open.span);
        if (advance_span(extents, &open, data, length))
            PUSH(extents->arena, &extents->active, open);
    }
    sweep_feed(&extents->stored, data, length);
    extents->position += length;
}

void extents_finish(Extents *extents)
{
    sweep_finish(&extents->stored);
}
