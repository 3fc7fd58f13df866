/* The bounded cursor through which every binary reader takes its bytes. */
#ifndef CKPTCHECK_SYNTAX_STREAM_H
#define CKPTCHECK_SYNTAX_STREAM_H

#define ZLIB_CONST
#include <zlib.h>

#include "base/fault.h"
#include "base/secret.h"

/* A file that can be read anywhere. Callers of `read_at` stay within `size`. */
typedef struct Source {
    uint64_t size;
    bool (*read_at)(struct Source *source, uint64_t offset, void *buffer, size_t length, Fault *fault);
    /* Hears that a header is about to be read at each of these offsets, which rise. May be NULL. */
    void (*expect_reads)(struct Source *source, const uint64_t *offsets, size_t count);
} Source;

typedef struct {
    Source source;
    const uint8_t *bytes;
} MemorySource;

MemorySource memory_source(const uint8_t *bytes, size_t size);

/* A run of bytes in a source, stored or deflated. */
typedef struct {
    uint64_t offset, stored_length, length;
    bool deflated;
} Region;

static inline Region stored_region(uint64_t offset, uint64_t length)
{
    return (Region){offset, length, length, false};
}

typedef struct {
    Source *source;
    Arena *scratch;
    Fault *fault;
    Region region;
    uint64_t position; /* within the region, as inflated */
    uint8_t *buffer;
    size_t buffer_room, buffer_next, buffer_end, read_ahead;
    z_stream *inflater;
    uint8_t *deflated_buffer;
    uint64_t deflated_taken;
    Secret secret;                          /* the first access token in its strings */
    char last_text[LONGEST_SECRET_KEY + 1]; /* which may be the key of the next */
} Stream;

/* A new stream covers its whole source. It needs no closing. */
Stream stream_over(Source *source, Arena *scratch, Fault *fault);

/* Moves the stream to the start of another region, keeping its buffers. */
bool stream_enter(Stream *stream, Region region);

static inline uint64_t stream_left(const Stream *stream)
{
    return stream->region.length - stream->position;
}

/* Running out of bytes is FAULT_TRUNCATED, here and below. */
bool stream_has(const Stream *stream, uint64_t length);
bool stream_read(Stream *stream, void *out, size_t length);
bool stream_skip(Stream *stream, uint64_t length);
bool stream_peek(Stream *stream, uint8_t *byte);

/* An unsigned integer of 1 to 8 bytes. */
bool stream_le(Stream *stream, size_t width, uint64_t *value);

/* A NUL-terminated copy with access tokens hidden, or NULL. Nothing is allocated for bytes that are not there. */
char *stream_text(Stream *stream, Arena *arena, uint64_t length);

/* Skips a string that is not wanted, looking for access tokens in it unless it proves to be binary. */
bool stream_skip_text(Stream *stream, uint64_t length);

/* The first bytes of a string, padded with zeros. */
typedef struct {
    char bytes[8];
} TextHead;

bool stream_skip_text_but_head(Stream *stream, uint64_t length, TextHead *head);

/* Hides the access tokens in a string that a reader has put together by itself. */
void stream_hide_secrets(Stream *stream, char *text, size_t length);

/* A raw-deflate inflater that lives in the arena, or NULL. */
z_stream *inflater_new(Arena *arena);

#endif
