#include "syntax/snappy.h"

enum { NEW_BYTES, NEAR_COPY, COPY, FAR_COPY, LONGEST_SHORT_RUN = 60 };

typedef struct {
    uint64_t length;
    uint64_t distance; /* back to the bytes that are repeated */
    bool is_copy;
} SnappyRun;

static bool read_run(Stream *stream, SnappyRun *run)
{
    uint64_t tag;
    if (!stream_le(stream, 1, &tag))
        return false;
    uint64_t kind = tag & 3;
    *run = (SnappyRun){.length = (tag >> 2) + 1, .is_copy = kind != NEW_BYTES};
    if (kind == COPY || kind == FAR_COPY)
        return stream_le(stream, kind == COPY ? 2 : 4, &run->distance);
    bool read = true;
    if (kind == NEAR_COPY) {
        read = stream_le(stream, 1, &run->distance);
        run->distance |= tag >> 5 << 8;
        run->length = (tag >> 2 & 7) + 4;
    } else if (run->length > LONGEST_SHORT_RUN) {
        read = stream_le(stream, (size_t)run->length - LONGEST_SHORT_RUN, &run->length);
        run->length++;
    }
    return read;
}

static bool refuse(Stream *stream)
{
    return fail(stream->fault, FAULT_MALFORMED, "its compressed data is damaged");
}

bool snappy_expand(Stream *stream, uint8_t *out, size_t length)
{
    size_t done = 0;
    while (stream_left(stream)) {
        SnappyRun run;
        if (!read_run(stream, &run))
            return false;
        if (run.length > length - done || (run.is_copy && (!run.distance || run.distance > done)))
            return refuse(stream);
        if (!run.is_copy && !stream_read(stream, out + done, (size_t)run.length))
            return false;
        /* Byte by byte, since a copy may overlap itself. */
        for (size_t i = 0; run.is_copy && i < run.length; i++)
            out[done + i] = out[done + i - run.distance];
        done += (size_t)run.length;
    }
    return done == length || refuse(stream);
}
