#include "store/read_ahead.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "store/latency.h"

enum { LEAST_DEPTH = 2, MOST_DEPTH = 16 };

/* Slot i reads blocks i, i + depth and so on, each once the one before has been taken. */
typedef struct {
    ReadAhead *ahead;
    pthread_t thread;
    uint8_t *buffer;
    uint64_t offset;
    int error;
    bool is_full;
} Slot;

struct ReadAhead {
    const StoreFile *file;
    ByteRange range;
    uint64_t taken;
    size_t block_bytes, depth, threads;
    pthread_mutex_t lock;
    pthread_cond_t filled, emptied;
    bool must_stop;
    Slot slots[MOST_DEPTH];
};

static void *fill_slot(void *argument)
{
    Slot *slot = argument;
    ReadAhead *ahead = slot->ahead;
    uint64_t end = range_end(ahead->range);
    pthread_mutex_lock(&ahead->lock);
    for (; slot->offset < end; slot->offset += ahead->depth * ahead->block_bytes) {
        while (slot->is_full && !ahead->must_stop)
            pthread_cond_wait(&ahead->emptied, &ahead->lock);
        if (ahead->must_stop)
            break;
        pthread_mutex_unlock(&ahead->lock);
        ByteRange block = {slot->offset, min_u64(ahead->block_bytes, end - slot->offset)};
        int error = store_timed_read(ahead->file, block, slot->buffer);
        pthread_mutex_lock(&ahead->lock);
        slot->error = error;
        slot->is_full = true;
        pthread_cond_signal(&ahead->filled);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

ReadAhead *read_ahead_start(const StoreFile *file, ByteRange range, size_t memory)
{
    size_t block = store_block_bytes(file->store);
    while (block > SMALLEST_BLOCK_BYTES && block * LEAST_DEPTH > memory)
        block /= 2;
    size_t depth = (size_t)min_u64(max_u64(memory / block, LEAST_DEPTH), MOST_DEPTH);
    depth = (size_t)min_u64(depth, (range.length + block - 1) / block);
    ReadAhead *ahead = malloc(sizeof *ahead + depth * block);
    if (!ahead)
        return NULL;
    *ahead = (ReadAhead){
        .file = file,
        .range = range,
        .block_bytes = block,
        .depth = depth,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .filled = PTHREAD_COND_INITIALIZER,
        .emptied = PTHREAD_COND_INITIALIZER,
    };
    for (; ahead->threads < depth; ahead->threads++) {
        size_t skipped = ahead->threads * block;
        Slot *slot = &ahead->slots[ahead->threads];
        *slot = (Slot){.ahead = ahead, .buffer = (uint8_t *)(ahead + 1) + skipped, .offset = range.offset + skipped};
        if (!pool_start_thread(&slot->thread, fill_slot, slot)) {
            read_ahead_stop(ahead);
            return NULL;
        }
    }
    return ahead;
}

int read_ahead_take(ReadAhead *ahead, uint8_t *buffer, size_t length)
{
    while (length) {
        Slot *slot = &ahead->slots[ahead->taken / ahead->block_bytes % ahead->depth];
        pthread_mutex_lock(&ahead->lock);
        while (!slot->is_full)
            pthread_cond_wait(&ahead->filled, &ahead->lock);
        pthread_mutex_unlock(&ahead->lock);
        if (slot->error)
            return slot->error;

        size_t within = (size_t)(ahead->taken % ahead->block_bytes);
        size_t part = (size_t)min_u64(length, ahead->block_bytes - within);
        memcpy(buffer, slot->buffer + within, part);
        buffer += part;
        length -= part;
        ahead->taken += part;
        if (within + part == ahead->block_bytes) {
            pthread_mutex_lock(&ahead->lock);
            slot->is_full = false;
            pthread_cond_broadcast(&ahead->emptied);
            pthread_mutex_unlock(&ahead->lock);
        }
    }
    return 0;
}

void read_ahead_stop(ReadAhead *ahead)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->must_stop = true;
    pthread_cond_broadcast(&ahead->emptied);
    pthread_mutex_unlock(&ahead->lock);
    for (size_t i = 0; i < ahead->threads; i++)
        pthread_join(ahead->slots[i].thread, NULL);
    pthread_cond_destroy(&ahead->filled);
    pthread_cond_destroy(&ahead->emptied);
    pthread_mutex_destroy(&ahead->lock);
    free(ahead);
}
