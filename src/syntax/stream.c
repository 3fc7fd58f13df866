#include "syntax/stream.h"

#include "base/number.h"

/* Read-ahead starts small after each jump, so that hopping between headers reads little else. */
enum { LEAST_READ_AHEAD = 128, BUFFER_BYTES = 32 << 10 };

static bool read_memory(Source *source, uint64_t offset, void *buffer, size_t length, Fault *fault)
{
    (void)fault;
    memcpy(buffer, ((MemorySource *)source)->bytes + offset, length);
    return true;
}

MemorySource memory_source(const uint8_t *bytes, size_t size)
{
    return (MemorySource){{size, read_memory, NULL}, bytes};
}

static void *allocate_for_zlib(void *arena, uInt count, uInt size)
{
    return arena_alloc(arena, count, size);
}

static void free_for_zlib(void *arena, void *memory)
{
    (void)arena;
    (void)memory;
}

z_stream *inflater_new(Arena *arena)
{
    z_stream *inflater = NEW(arena, z_stream);
    if (!inflater)
        return NULL;
    *inflater = (z_stream){.zalloc = allocate_for_zlib, .zfree = free_for_zlib, .opaque = arena};
    arena->failed |= inflateInit2(inflater, -MAX_WBITS) != Z_OK;
    return arena->failed ? NULL : inflater;
}

Stream stream_over(Source *source, Arena *scratch, Fault *fault)
{
    return (Stream){.source = source, .scratch = scratch, .fault = fault, .region = stored_region(0, source->size)};
}

bool stream_enter(Stream *stream, Region region)
{
    if (!range_fits(region.offset, region.stored_length, stream->source->size))
        return fail(stream->fault, FAULT_TRUNCATED, "a part of it lies past the end of the file");
    stream->region = region;
    stream->position = stream->deflated_taken = 0;
    stream->buffer_next = stream->buffer_end = stream->read_ahead = 0;
    if (!region.deflated)
        return true;
    if (!stream->inflater) {
        stream->deflated_buffer = arena_alloc(stream->scratch, BUFFER_BYTES, 1);
        stream->inflater = inflater_new(stream->scratch);
    }
    if (!stream->inflater)
        return false;
    stream->inflater->avail_in = 0;
    return inflateReset(stream->inflater) == Z_OK;
}

static bool inflate_into(Stream *stream, uint8_t *out, size_t length)
{
    z_stream *inflater = stream->inflater;
    inflater->next_out = out;
    inflater->avail_out = (uInt)length;
    while (inflater->avail_out) {
        size_t more = (size_t)min_u64(stream->region.stored_length - stream->deflated_taken, stream->read_ahead);
        if (!inflater->avail_in && more) {
            if (!stream->source->read_at(stream->source, stream->region.offset + stream->deflated_taken,
                                         stream->deflated_buffer, more, stream->fault))
                return false;
            stream->deflated_taken += more;
            inflater->next_in = stream->deflated_buffer;
            inflater->avail_in = (uInt)more;
        }
        int status = inflate(inflater, Z_NO_FLUSH);
        if (status != Z_OK && inflater->avail_out)
            return fail(stream->fault, FAULT_MALFORMED, "its compressed data is damaged");
    }
    return true;
}

/* Only with the buffer empty and bytes left. */
static bool refill(Stream *stream)
{
    size_t room = stream->region.deflated ? BUFFER_BYTES : (size_t)min_u64(stream->source->size, BUFFER_BYTES);
    if (stream->buffer_room < room) {
        stream->buffer = arena_alloc(stream->scratch, room, 1);
        stream->buffer_room = room;
    }
    if (!stream->buffer)
        return false;
    stream->read_ahead = (size_t)min_u64(max_u64(stream->read_ahead * 2, LEAST_READ_AHEAD), BUFFER_BYTES);
    size_t length = (size_t)min_u64(stream_left(stream), stream->read_ahead);
    bool filled = stream->region.deflated
                      ? inflate_into(stream, stream->buffer, length)
                      : stream->source->read_at(stream->source, stream->region.offset + stream->position,
                                                stream->buffer, length, stream->fault);
    stream->buffer_next = 0;
    stream->buffer_end = filled ? length : 0;
    return filled;
}

bool stream_has(const Stream *stream, uint64_t length)
{
    return length <= stream_left(stream) || fail(stream->fault, FAULT_TRUNCATED, "it ends in the middle of a record");
}

/* Copies to `out`, or skips if that is NULL. */
static bool advance(Stream *stream, uint8_t *out, uint64_t length)
{
    if (!stream_has(stream, length))
        return false;
    while (length) {
        if (stream->buffer_next == stream->buffer_end) {
            if (!out && !stream->region.deflated && length > stream->read_ahead) {
                stream->position += length;
                stream->read_ahead = 0;
                return true;
            }
            if (!refill(stream))
                return false;
        }
        size_t part = (size_t)min_u64(length, stream->buffer_end - stream->buffer_next);
        if (out) {
            memcpy(out, stream->buffer + stream->buffer_next, part);
            out += part;
        }
        stream->buffer_next += part;
        stream->position += part;
        length -= part;
    }
    return true;
}

bool stream_read(Stream *stream, void *out, size_t length)
{
    return advance(stream, out, length);
}

bool stream_skip(Stream *stream, uint64_t length)
{
    return advance(stream, NULL, length);
}

bool stream_peek(Stream *stream, uint8_t *byte)
{
    if (!stream_has(stream, 1) || (stream->buffer_next == stream->buffer_end && !refill(stream)))
        return false;
    *byte = stream->buffer[stream->buffer_next];
    return true;
}

bool stream_le(Stream *stream, size_t width, uint64_t *value)
{
    if (width <= stream->buffer_end - stream->buffer_next) {
        *value = load_le(stream->buffer + stream->buffer_next, width);
        stream->buffer_next += width;
        stream->position += width;
        return true;
    }
    uint8_t bytes[8] = {0};
    bool read = advance(stream, bytes, width);
    *value = load_le(bytes, width);
    return read;
}

void stream_hide_secrets(Stream *stream, char *text, size_t length)
{
    secret_hide(text, length, stream->last_text, &stream->secret);
    size_t kept = length <= LONGEST_SECRET_KEY ? length : 0;
    memcpy(stream->last_text, text, kept);
    stream->last_text[kept] = '\0';
}

char *stream_text(Stream *stream, Arena *arena, uint64_t length)
{
    char *text = stream_has(stream, length) ? arena_alloc(arena, (size_t)length + 1, 1) : NULL;
    if (!text || !stream_read(stream, text, (size_t)length))
        return NULL;
    stream_hide_secrets(stream, text, (size_t)length);
    return text;
}

bool stream_skip_text_but_head(Stream *stream, uint64_t length, TextHead *head)
{
    char part[8 * LONGEST_SECRET];
    size_t carried = (size_t)min_u64(length, sizeof head->bytes);
    *head = (TextHead){{0}};
    if (!stream_has(stream, length) || !stream_read(stream, head->bytes, carried))
        return false;
    memcpy(part, head->bytes, carried);
    length -= carried;
    for (bool is_text = carried + length >= SHORTEST_SECRET; is_text && length;) {
        size_t more = (size_t)min_u64(length, sizeof part - carried);
        if (!stream_read(stream, part + carried, more))
            return false;
        length -= more;
        size_t filled = carried + more;
        size_t whole = length ? secret_whole_words(part, filled) : filled;
        if (filled - whole > LONGEST_SECRET)
            whole = filled;
        stream_hide_secrets(stream, part, whole);
        is_text = !memchr(part, '\0', whole);
        carried = filled - whole;
        memmove(part, part + whole, carried);
    }
    return stream_skip(stream, length);
}

bool stream_skip_text(Stream *stream, uint64_t length)
{
    TextHead head;
    return stream_skip_text_but_head(stream, length, &head);
}
