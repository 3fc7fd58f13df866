/* Keeps several large reads of a slow store in flight, each on a thread of its own, and hands their bytes on in order.
 */
#ifndef CKPTCHECK_STORE_READ_AHEAD_H
#define CKPTCHECK_STORE_READ_AHEAD_H

#include "store/store.h"

typedef struct ReadAhead ReadAhead;

/* Takes about `memory` bytes. NULL if the system will not give it those, or its threads. */
ReadAhead *read_ahead_start(const StoreFile *file, ByteRange range, size_t memory);

/* Copies the next bytes, which must lie within the range. Returns 0, or the error of the store. */
int read_ahead_take(ReadAhead *ahead, uint8_t *buffer, size_t length);

/* Waits for the reads in flight, and frees it. */
void read_ahead_stop(ReadAhead *ahead);

#endif
