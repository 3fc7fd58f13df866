/* The content checks of the single pass over a file: CRCs, inflation and the tensor scan. */
#ifndef CKPTCHECK_OBSERVE_EXTENTS_H
#define CKPTCHECK_OBSERVE_EXTENTS_H

#include "observe/sweep.h"
#include "syntax/stream.h"

typedef struct {
    const Span *span;
    uint32_t crc;
} OpenSpan;

/* Must not move once started. */
typedef struct {
    Arena *arena;
    PassPlan pass;
    size_t next;
    VEC(OpenSpan) active;
    uint64_t position, work_left;
    Sweep stored, inflated;
    z_stream *inflater;
    uint8_t *inflate_buffer;
    bool inflater_is_done;
    Fault damage;
    bool probe_differs; /* bytes that the probe parsed are not those that went by */
} Extents;

void extents_start(Extents *extents, Arena *arena, PassPlan pass, uint64_t file_size);
void extents_feed(Extents *extents, const uint8_t *data, size_t length);
void extents_finish(Extents *extents);

#endif
