/* A tensor's elements, row-major and little-endian, however its file holds them, in bounded memory. */
#ifndef CKPTCHECK_OBSERVE_ELEMENTS_H
#define CKPTCHECK_OBSERVE_ELEMENTS_H

#include <stdatomic.h>

#include "model/inventory.h"
#include "syntax/stream.h"

enum { ELEMENT_CHUNK_BYTES = 128 << 10 };

/* Shared by all readers. Only repeated, overlapping or strided and deflated tensors come near the limit. */
typedef struct {
    uint64_t allowed;
    _Atomic uint64_t done;
} ReadWork;

/* Set the first five members. It keeps its buffers from one tensor to the next, and must not move. */
typedef struct {
    Arena *arena;
    Fault *fault;
    ReadWork *work;
    size_t block_bytes; /* in which strided elements are put in order; ELEMENT_CHUNK_BYTES or more */
    bool reads_ahead;   /* within a plain tensor, where each read is a request to a server */

    const Tensor *tensor;
    Source *source;
    uint64_t next; /* unit */
    uint8_t *chunk;
    Stream inflating;
    uint8_t *block, *window;
    uint64_t block_first, block_end; /* units */
    ByteRange window_range;          /* within the tensor's placement */
    size_t window_bytes;             /* how much is worth reading at once */
    uint8_t *ahead;
    ByteRange ahead_range; /* within the file */
} ElementReader;

/* The tensor must have a placement in the source. */
void elements_start(ElementReader *reader, Source *source, const Tensor *tensor);

/* The next units, of at most ELEMENT_CHUNK_BYTES; valid until the next call. NULL on a fault or out of memory. */
const uint8_t *elements_next(ElementReader *reader, size_t count);

#endif
