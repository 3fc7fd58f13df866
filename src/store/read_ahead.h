/* Keeps several large reads of a slow store in flight, each on a thread of its own, and hands their bytes on in order.
 */
#ifndef CKPTCHECK_STORE_READ_AHEAD_H
#define CKPTCHECK_STORE_READ_AHEAD_H

#include "store/store.h"

typedef struct {
    const uint8_t *data;
    size_t length;
} Chunk;

/* A chunk that is not in its caller's buffer stays valid until the cursor is this far past its start, or closed. */
enum { CHUNK_LIFE_BYTES = 2 << 20 };

typedef struct ReadAhead ReadAhead;

/* Takes about `memory` bytes. NULL if the system will not give it those, or its threads. */
ReadAhead *read_ahead_start(const StoreFile *file, ByteRange range, size_t memory);

/* Gives from one to `most` of the next bytes, which must lie within the range. Returns 0, or the store's error. */
int read_ahead_take(ReadAhead *ahead, uint8_t *buffer, size_t most, Chunk *chunk);

/* Waits for the reads in flight, and frees it. */
void read_ahead_stop(ReadAhead *ahead);

#endif
