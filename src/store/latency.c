#include "store/latency.h"

#include "base/io.h"

/* Times are in microseconds. A block is what a good link carries during one wait. */
enum { SLOW_WAIT = 300, LONGEST_WAIT = 1000000, BYTES_COPIED_IN_ONE = 1000, BYTES_CARRIED_IN_ONE = 250 };

enum { NEAR_SERVER_WAIT = 5000, TRIAL_WAIT = 40000 };

static void learn(Store *store, double wait)
{
    unsigned known = atomic_load_explicit(&store->wait, memory_order_relaxed);
    unsigned learnt;
    if (wait < SLOW_WAIT)
        learnt = (unsigned)min_u64(known, 4 * SLOW_WAIT) * 3 / 4;
    else if (known < SLOW_WAIT / 2) /* One long read may only be a thread that lost its core. */
        learnt = SLOW_WAIT - 1;
    else
        learnt = (unsigned)max_u64((known + (uint64_t)(wait < LONGEST_WAIT ? wait : LONGEST_WAIT)) / 2, SLOW_WAIT);
    /* Threads may overwrite each other's news, which does no harm. On a fast store they write nothing. */
    if (learnt != known)
        atomic_store_explicit(&store->wait, learnt, memory_order_relaxed);
}

int store_timed_read(const StoreFile *file, ByteRange range, uint8_t *buffer)
{
    double start = monotonic_seconds();
    int error = file->store->type->read(file, range, buffer);
    double taken = (monotonic_seconds() - start) * 1e6;
    learn(file->store, taken - (double)range.length / BYTES_COPIED_IN_ONE);
    if (file->store->is_remote && range.length && taken < NEAR_SERVER_WAIT)
        file->store->is_near = true;
    return error;
}

bool store_is_slow(const Store *store)
{
    return store->is_remote || atomic_load_explicit(&store->wait, memory_order_relaxed) >= SLOW_WAIT;
}

int store_read_in_order(const StoreFile *file, ByteRange range, uint8_t *buffer)
{
    Store *store = file->store;
    if (store->lags || !store_is_slow(store))
        return store_timed_read(file, range, buffer);
    double start = monotonic_seconds();
    int error = store_timed_read(file, range, buffer);
    uint64_t taken = (uint64_t)((monotonic_seconds() - start) * 1e6);
    uint64_t bytes = atomic_fetch_add(&store->trial_bytes, range.length) + range.length;
    uint64_t wait = atomic_fetch_add(&store->trial_wait, taken) + taken;
    if (wait >= TRIAL_WAIT) {
        store->lags = bytes < wait * BYTES_CARRIED_IN_ONE;
        store->trial_wait = 0;
        store->trial_bytes = 0;
    }
    return error;
}

bool store_needs_reading_ahead(const Store *store)
{
    return store->is_remote || (store->lags && store_is_slow(store));
}

size_t store_block_bytes(const Store *store)
{
    uint64_t carried = (uint64_t)atomic_load_explicit(&store->wait, memory_order_relaxed) * BYTES_CARRIED_IN_ONE;
    size_t bytes = SMALLEST_BLOCK_BYTES;
    while (bytes < carried && bytes < LARGEST_BLOCK_BYTES)
        bytes *= 2;
    return bytes;
}

/* Each request costs a server work. A far one needs many at once to fill the link; a near one does better with few. */
size_t store_ahead_bytes(const Store *store)
{
    if (!store->is_remote)
        return store_block_bytes(store);
    return store->is_near ? 2 * LARGEST_BLOCK_BYTES : LARGEST_BLOCK_BYTES;
}
