/* How long a store keeps a read waiting, learnt from the reads themselves. */
#ifndef CKPTCHECK_STORE_LATENCY_H
#define CKPTCHECK_STORE_LATENCY_H

#include "store/store.h"

enum { SMALLEST_BLOCK_BYTES = 256 << 10, LARGEST_BLOCK_BYTES = 4 << 20 };

/* The store's own `read`, timed. */
int store_timed_read(const StoreFile *file, ByteRange range, uint8_t *buffer);

/* Whether waiting outweighs copying, so that reads should be fewer and should overlap. */
bool store_is_slow(const Store *store);

/*
 * A disk is slow to answer too, but the system reads ahead of a pass over it, and reads of our own only get in the way.
 * So a pass is timed through the first, and reads ahead by itself only once the second says that it should.
 */
int store_read_in_order(const StoreFile *file, ByteRange range, uint8_t *buffer);
bool store_needs_reading_ahead(const Store *store);

/* The size of a read that is worth one wait. */
size_t store_block_bytes(const Store *store);

/* The size of each read that runs ahead of a pass. */
size_t store_ahead_bytes(const Store *store);

#endif
