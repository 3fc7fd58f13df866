#include "observe/consumers.h"
#include "syntax/stream.h"

enum { LARGEST_BUFFER_BYTES = 64 << 10 };

typedef struct {
    const Span *span;
    Pass pass;
} Member;

typedef struct {
    Member *member; /* once it has begun */
    Arena arena;    /* freed at the member's last byte: an archive has many */
    z_stream *inflater;
    uint8_t *buffer;
    uInt buffer_bytes;
    bool has_ended, is_damaged, lacked_memory;
} Inflation;

static void inflate_chunk(Inflation *inflation, const uint8_t *data, size_t length)
{
    PassSection *section = inflation->member->pass.sections;
    z_stream *inflater = inflation->inflater;
    inflater->next_in = data;
    inflater->avail_in = (uInt)length;
    for (bool has_more = true; has_more && !inflation->has_ended;) {
        inflater->next_out = inflation->buffer;
        inflater->avail_out = inflation->buffer_bytes;
        int status = inflate(inflater, Z_NO_FLUSH);
        size_t made = inflation->buffer_bytes - inflater->avail_out;
        inflation->is_damaged = (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) ||
                                made > section->range.length - section->position;
        if (!inflation->is_damaged)
            pass_feed(section, inflation->buffer, made);
        inflation->has_ended = inflation->is_damaged || status == Z_STREAM_END;
        has_more = !inflater->avail_out;
    }
}

static void feed(const Consumer *consumer, void *state, uint64_t offset, const uint8_t *data, size_t length)
{
    Inflation *inflation = state;
    if (!offset) {
        inflation->member = consumer->context;
        inflation->buffer_bytes = (uInt)min_u64(inflation->member->span->inflated_length, LARGEST_BUFFER_BYTES - 1) + 1;
        inflation->buffer = arena_alloc(&inflation->arena, inflation->buffer_bytes, 1);
        inflation->inflater = inflater_new(&inflation->arena);
    }
    if (inflation->inflater)
        inflate_chunk(inflation, data, length);
    inflation->lacked_memory |= inflation->arena.failed;
    if (offset + length == consumer->range.length)
        arena_free(&inflation->arena);
}

static void finish(const Consumer *consumer, void *state, Arena *arena, Fault *damage)
{
    Member *member = consumer->context;
    const Inflation *inflation = state;
    arena->failed |= inflation->lacked_memory;
    if (!inflation->is_damaged && member->pass.sections->position == member->span->inflated_length) {
        pass_finish(&member->pass, arena, damage);
        return;
    }
    fail(damage, FAULT_MALFORMED, "the compressed data of %s%.200s is damaged", span_prefix(member->span),
         member->span->label);
    pass_discard(&member->pass);
}

static void discard(void *state)
{
    Inflation *inflation = state;
    arena_free(&inflation->arena);
    if (inflation->member)
        pass_discard(&inflation->member->pass);
}

void consume_deflated(Pass *pass, const Span *span, Pass inflated)
{
    static const ConsumerType type = {sizeof(Inflation), feed, NULL, finish, discard};
    Member *member = arena_copy(pass->arena, &(Member){span, inflated}, 1, sizeof *member);
    if (member && pass_start(&member->pass, span->inflated_length, UINT64_MAX))
        pass_add(pass, (Consumer){&type, {span->offset, span->length}, 1, member});
}
