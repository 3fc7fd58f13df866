#include "store/read.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "store/latency.h"

enum { BATCH_MEMORY = 16 << 20, MOST_IN_FLIGHT = 16 };

/* After this much of a local file, the size and depth of the reads are chosen again. */
enum { MOST_BYTES_AHEAD = 256 << 20 };

/* Windows end at multiples of their size, where the page cache's large pages do. */
enum { SMALLEST_WINDOW_BYTES = 512 << 10, WINDOW_BYTES = 4 << 20 };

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

/* Only reads that neighbours share need memory of their own. */
static size_t reads_in_flight(const Batch *batch)
{
    uint64_t reads = 0;
    uint64_t largest = 1;
    for (size_t first = 0; first < batch->count; reads++) {
        ByteRange joined;
        size_t count = join_neighbours(batch, first, &joined);
        if (count > 1)
            largest = max_u64(largest, joined.length);
        first += count;
    }
    return (size_t)min_u64(min_u64(BATCH_MEMORY / largest, MOST_IN_FLIGHT), reads);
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
    pool_run(reads_in_flight(&batch), read_from_batch, &batch);
    return batch.error;
}

/* ---- Cursors ---- */

static int close_window(const StoreCursor *cursor, const uint8_t **window)
{
    int error = *window ? cursor->file->store->type->unmap(cursor->file, *window) : 0;
    *window = NULL;
    return error;
}

static void stop_reading_ahead(StoreCursor *cursor)
{
    if (cursor->ahead)
        read_ahead_stop(cursor->ahead);
    cursor->ahead = NULL;
}

/* Every window but a cursor's last is at least CHUNK_LIFE_BYTES long, so two are enough. */
static void start_part(StoreCursor *cursor)
{
    const Store *store = cursor->file->store;
    stop_reading_ahead(cursor);
    if (cursor->window) {
        cursor->last_window = cursor->window;
        cursor->last_window_end = cursor->position;
        cursor->window = NULL;
    }
    uint64_t left = cursor->end - cursor->position;
    cursor->part = (ByteRange){cursor->position, store->is_remote ? left : min_u64(left, MOST_BYTES_AHEAD)};
    if (left > 2 * SMALLEST_BLOCK_BYTES && store_needs_reading_ahead(store))
        cursor->ahead = read_ahead_start(cursor->file, cursor->part, cursor->memory);
    if (cursor->ahead)
        return;
    uint64_t to_edge = WINDOW_BYTES - cursor->position % WINDOW_BYTES;
    cursor->part.length = min_u64(left, to_edge < CHUNK_LIFE_BYTES ? to_edge + WINDOW_BYTES : to_edge);
    if (store->type->map && cursor->part.length >= SMALLEST_WINDOW_BYTES)
        cursor->window = store->type->map(cursor->file, cursor->part);
}

StoreCursor store_cursor(const StoreFile *file, ByteRange range, size_t memory)
{
    if (!range.offset && file->store->type->expect_reading_in_order)
        file->store->type->expect_reading_in_order(file);
    StoreCursor cursor = {.file = file, .position = range.offset, .end = range_end(range), .memory = memory};
    /* The first blocks then travel while the caller waits for those of another cursor. */
    if (file->store->is_remote)
        start_part(&cursor);
    return cursor;
}

int store_read_next(StoreCursor *cursor, uint8_t *buffer, size_t most, Chunk *chunk)
{
    const Store *store = cursor->file->store;
    uint64_t offset = cursor->position;
    int error = offset >= cursor->last_window_end + CHUNK_LIFE_BYTES ? close_window(cursor, &cursor->last_window) : 0;
    if (error)
        return error;
    bool is_plain = !cursor->ahead && !cursor->window;
    if (offset >= range_end(cursor->part) || (is_plain && store_needs_reading_ahead(store)))
        start_part(cursor);
    size_t length = (size_t)min_u64(most, range_end(cursor->part) - offset);
    if (store->largest_read)
        length = (size_t)min_u64(length, store->largest_read);
    *chunk = (Chunk){cursor->window ? cursor->window + (offset - cursor->part.offset) : buffer, length};
    if (cursor->ahead)
        error = read_ahead_take(cursor->ahead, buffer, length, chunk);
    else if (!cursor->window)
        error = store_read_in_order(cursor->file, (ByteRange){offset, length}, buffer);
    cursor->position += chunk->length;
    return error;
}

int store_close_cursor(StoreCursor *cursor)
{
    stop_reading_ahead(cursor);
    int earlier = close_window(cursor, &cursor->last_window);
    int error = close_window(cursor, &cursor->window);
    return earlier ? earlier : error;
}
