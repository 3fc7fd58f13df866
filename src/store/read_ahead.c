#include "store/read_ahead.h"

#include <pthread.h>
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
    Arena arena; /* that it lives in, with its blocks */
    const StoreFile *file;
    ByteRange range;
    uint64_t taken, given_back; /* from the start of the range */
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
    size_t block = store_ahead_bytes(file->store);
    while (block > SMALLEST_BLOCK_BYTES && block * LEAST_DEPTH > memory)
        block /= 2;
    size_t depth = (size_t)min_u64(max_u64((memory + block / 2) / block, LEAST_DEPTH), MOST_DEPTH);
    depth = (size_t)min_u64(depth, (range.length + block - 1) / block);
    /* An arena asks for huge pages, which spares a fault for every 4 KiB of the blocks. */
    Arena arena = {0};
    ReadAhead *ahead = arena_alloc(&arena, 1, sizeof *ahead + depth * block);
    if (!ahead)
        return NULL;
    *ahead = (ReadAhead){
        .arena = arena,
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

static Slot *slot_at(ReadAhead *ahead, uint64_t offset)
{
    return &ahead->slots[offset / ahead->block_bytes % ahead->depth];
}

/* Lets the slots whose blocks end by that offset read their next ones. */
static void give_back(ReadAhead *ahead, uint64_t offset)
{
    for (; ahead->given_back + ahead->block_bytes <= offset; ahead->given_back += ahead->block_bytes) {
        pthread_mutex_lock(&ahead->lock);
        slot_at(ahead, ahead->given_back)->is_full = false;
        pthread_cond_broadcast(&ahead->emptied);
        pthread_mutex_unlock(&ahead->lock);
    }
}

int read_ahead_take(ReadAhead *ahead, uint8_t *buffer, size_t most, Chunk *chunk)
{
    /* A local file's reading ahead may stop while its chunks are in use, and a small block would be held too long. */
    bool lends = ahead->file->store->is_remote && ahead->block_bytes > CHUNK_LIFE_BYTES;
    if (lends && ahead->taken >= CHUNK_LIFE_BYTES)
        give_back(ahead, ahead->taken - CHUNK_LIFE_BYTES);
    const Slot *slot = slot_at(ahead, ahead->taken);
    pthread_mutex_lock(&ahead->lock);
    while (!slot->is_full)
        pthread_cond_wait(&ahead->filled, &ahead->lock);
    pthread_mutex_unlock(&ahead->lock);
    if (slot->error)
        return slot->error;

    size_t within = (size_t)(ahead->taken % ahead->block_bytes);
    *chunk = (Chunk){slot->buffer + within, (size_t)min_u64(most, ahead->block_bytes - within)};
    ahead->taken += chunk->length;
    if (!lends) {
        chunk->data = memcpy(buffer, chunk->data, chunk->length);
        give_back(ahead, ahead->taken);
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
    Arena arena = ahead->arena;
    arena_free(&arena);
}
