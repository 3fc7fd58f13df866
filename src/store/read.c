#include "store/read.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "store/latency.h"

enum { BATCH_MEMORY = 16 << 20, MOST_IN_FLIGHT = 16 };

/* After this much, the size and depth of the reads are chosen again. */
enum { MOST_BYTES_ONE_WAY = 256 << 20 };

/* ---- Batches ---- */

typedef struct {
    const StoreFile *file;
    const ReadRequest *requests;
    size_t count, block_bytes;
    atomic_size_t next;
    atomic_int error;
} Batch;

/* Neighbours share one read where the bytes between them cost much less than a wait. Returns how many do. */
static size_t join_neighbours(const Batch *batch, size_t first, ByteRange *joined)
{
    *joined = batch->requests[first].range;
    size_t next = first + 1;
    for (; next < batch->count; next++) {
        ByteRange range = batch->requests[next].range;
        uint64_t length = max_u64(joined->length, range_end(range) - joined->offset);
        if (range.offset > range_end(*joined) + batch->block_bytes / 8 || length > batch->block_bytes)
            break;
        joined->length = length;
    }
    return next - first;
}

static int read_joined(const StoreFile *file, const ReadRequest *requests, size_t count, ByteRange joined)
{
    if (count == 1)
        return store_timed_read(file, requests->range, requests->buffer);
    uint8_t *bytes = malloc((size_t)joined.length + 1);
    int error = bytes ? store_timed_read(file, joined, bytes) : ENOMEM;
    for (size_t i = 0; i < count && !error; i++)
        memcpy(requests[i].buffer, bytes + (requests[i].range.offset - joined.offset),
               (size_t)requests[i].range.length);
    free(bytes);
    return error;
}

static void read_from_batch(void *argument, size_t worker)
{
    (void)worker;
    Batch *batch = argument;
    for (size_t first; !batch->error && (first = batch->next) < batch->count;) {
        ByteRange joined;
        size_t count = join_neighbours(batch, first, &joined);
        if (!atomic_compare_exchange_strong(&batch->next, &first, first + count))
            continue;
        int error = read_joined(batch->file, batch->requests + first, count, joined);
        if (error)
            batch->error = error;
    }
}

int store_read_at(const StoreFile *file, const ReadRequest *requests, size_t count)
{
    size_t done = 0;
    int error = 0;
    for (; done < count && !error && (done + 1 == count || !store_is_slow(file->store)); done++)
        error = store_timed_read(file, requests[done].range, requests[done].buffer);
    if (error || done == count)
        return error;
    Batch batch = {file, requests + done, count - done, .block_bytes = store_block_bytes(file->store)};
    size_t in_flight = (size_t)min_u64(BATCH_MEMORY / batch.block_bytes, MOST_IN_FLIGHT);
    pool_run((size_t)min_u64(in_flight, batch.count), read_from_batch, &batch);
    return batch.error;
}

/* ---- Cursors ---- */

StoreCursor store_cursor(const StoreFile *file, ByteRange range, size_t memory)
{
    if (!range.offset && file->store->type->expect_reading_in_order)
        file->store->type->expect_reading_in_order(file);
    return (StoreCursor){.file = file, .position = range.offset, .end = range_end(range), .memory = memory};
}

static void stop_reading_ahead(StoreCursor *cursor)
{
    if (cursor->ahead)
        read_ahead_stop(cursor->ahead);
    cursor->ahead = NULL;
}

static void choose_way(StoreCursor *cursor)
{
    stop_reading_ahead(cursor);
    ByteRange range = {cursor->position, min_u64(cursor->end - cursor->position, MOST_BYTES_ONE_WAY)};
    if (range.length <= 2 * SMALLEST_BLOCK_BYTES || !store_is_slow(cursor->file->store))
        return;
    cursor->ahead = read_ahead_start(cursor->file, range, cursor->memory);
    cursor->ahead_end = range_end(range);
}

int store_read_next(StoreCursor *cursor, uint8_t *buffer, size_t most, Chunk *chunk)
{
    const Store *store = cursor->file->store;
    if (cursor->position >= cursor->ahead_end)
        choose_way(cursor);
    uint64_t end = cursor->ahead ? cursor->ahead_end : cursor->end;
    ByteRange range = {cursor->position, min_u64(most, end - cursor->position)};
    if (store->largest_read)
        range.length = min_u64(range.length, store->largest_read);
    cursor->position += range.length;
    *chunk = (Chunk){buffer, (size_t)range.length};
    if (cursor->ahead)
        return read_ahead_take(cursor->ahead, buffer, chunk->length);
    return store_timed_read(cursor->file, range, buffer);
}

void store_close_cursor(StoreCursor *cursor)
{
    stop_reading_ahead(cursor);
}
