/*
 * What a probe reads through. Each of its reads becomes a range, which the pass will hold to the same CRC. On a slow
 * store its many small reads are served from a few large ones.
 */
#ifndef CKPTCHECK_OBSERVE_PROBE_SOURCE_H
#define CKPTCHECK_OBSERVE_PROBE_SOURCE_H

#include "observe/file_source.h"

typedef struct {
    Source source;
    FileSource *file;
    Arena *arena; /* for the ranges */
    ParsedRanges parsed;

    Arena cache;
    ReadRequest window; /* around the last read that missed */
    size_t window_capacity;
    VEC(ReadRequest) fetched; /* what the probe said it would need */
} ProbeSource;

ProbeSource probe_source(FileSource *file, Arena *arena);

/* Frees what was read ahead, and returns the ranges in order of offset. */
ParsedRanges probe_source_finish(ProbeSource *probe);

#endif
