#include <libdeflate.h>
#include <zlib.h>

#include "digest/crc32c.h"
#include "observe/consumers.h"

typedef struct {
    uint32_t crc;
    uint64_t length;
} Crc;

static void feed_crc32(const Consumer *consumer, void *state, uint64_t offset, const uint8_t *data, size_t length)
{
    (void)consumer, (void)offset;
    Crc *crc = state;
    *crc = (Crc){libdeflate_crc32(crc->crc, data, length), crc->length + length};
}

static void join_crc32(void *state, const void *later)
{
    Crc *crc = state;
    const Crc *next = later;
    *crc = (Crc){(uint32_t)crc32_combine(crc->crc, next->crc, (z_off_t)next->length), crc->length + next->length};
}

static void feed_crc32c(const Consumer *consumer, void *state, uint64_t offset, const uint8_t *data, size_t length)
{
    (void)consumer, (void)offset;
    Crc *crc = state;
    *crc = (Crc){crc32c(crc->crc, data, length), crc->length + length};
}

static void join_crc32c(void *state, const void *later)
{
    Crc *crc = state;
    const Crc *next = later;
    *crc = (Crc){crc32c_combine(crc->crc, next->crc, next->length), crc->length + next->length};
}

static void finish(const Consumer *consumer, void *state, Arena *arena, Fault *damage)
{
    (void)arena;
    const Span *span = consumer->context;
    if (((const Crc *)state)->crc != span->crc)
        fail(damage, FAULT_CRC, "%s%.200s does not match its %s", span_prefix(span), span->label,
             span->is_crc32c ? "CRC-32C" : "CRC-32");
}

static void finish_parsed(const Consumer *consumer, void *state, Arena *arena, Fault *damage)
{
    (void)arena;
    const ParsedRange *parsed = consumer->context;
    if (((const Crc *)state)->crc != parsed->crc)
        fail(damage, FAULT_CHANGED, "it was written to");
}

void consume_parsed(Pass *pass, ParsedRange *parsed)
{
    static const ConsumerType type = {sizeof(Crc), feed_crc32, join_crc32, finish_parsed, NULL};
    pass_add(pass, (Consumer){&type, {parsed->offset, parsed->length}, 1, parsed});
}

void consume_crc(Pass *pass, Span *span, ByteRange range)
{
    static const ConsumerType crc32_type = {sizeof(Crc), feed_crc32, join_crc32, finish, NULL};
    static const ConsumerType crc32c_type = {sizeof(Crc), feed_crc32c, join_crc32c, finish, NULL};
    pass_add(pass, (Consumer){span->is_crc32c ? &crc32c_type : &crc32_type, range, 1, span});
}
