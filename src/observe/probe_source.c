#include "observe/probe_source.h"

#include <libdeflate.h>

#include "store/latency.h"

enum {
    FIRST_WINDOW_BYTES = 64 << 10,
    FETCHED_BYTES_IN_ALL = 8 << 20,
    MOST_FETCHED_BYTES = 1024,
    LEAST_FETCHED_BYTES = 64
};

/* Between batches, a cancellation is noticed. */
enum { MOST_A_BATCH = 1024 };

static bool copy_if_held(const ReadRequest *held, ByteRange range, uint8_t *buffer)
{
    if (!held->buffer || range.offset < held->range.offset || range_end(range) > range_end(held->range))
        return false;
    memcpy(buffer, held->buffer + (range.offset - held->range.offset), (size_t)range.length);
    return true;
}

static bool copy_if_fetched(const ProbeSource *probe, ByteRange range, uint8_t *buffer)
{
    size_t after = 0;
    for (size_t high = probe->fetched.count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (probe->fetched.items[middle].range.offset <= range.offset)
            after = middle + 1;
        else
            high = middle;
    }
    return after && copy_if_held(&probe->fetched.items[after - 1], range, buffer);
}

/* It grows while the probe moves forward in short steps. Near the end it reaches back, as footers point backwards. */
static ByteRange next_window(const ProbeSource *probe, ByteRange wanted)
{
    ByteRange last = probe->window.range;
    const Store *store = probe->file->file.store;
    /* A server counts requests against a quota, so there three must do for any usual header. */
    uint64_t growth = store->is_remote ? 8 : 2;
    uint64_t block = store->is_remote ? LARGEST_BLOCK_BYTES : store_block_bytes(store);
    bool follows = last.length && wanted.offset >= last.offset && wanted.offset <= range_end(last) + block / 8;
    uint64_t length = max_u64(follows ? min_u64(growth * last.length, block) : FIRST_WINDOW_BYTES, wanted.length);
    length = min_u64(length, probe->source.size);
    return (ByteRange){min_u64(wanted.offset, probe->source.size - length), length};
}

static bool read_through_window(ProbeSource *probe, ByteRange range, uint8_t *buffer)
{
    ByteRange window = next_window(probe, range);
    if (window.length > probe->window_capacity) {
        probe->window.buffer = arena_alloc(&probe->cache, (size_t)window.length, 1);
        probe->window_capacity = probe->window.buffer ? (size_t)window.length : 0;
    }
    bool is_read = probe->window.buffer && file_source_read(probe->file, window, probe->window.buffer);
    probe->window.range = is_read ? window : (ByteRange){0};
    return is_read && copy_if_held(&probe->window, range, buffer);
}

static bool read_range(ProbeSource *probe, ByteRange range, uint8_t *buffer)
{
    if (!file_source_proceed(probe->file))
        return false;
    if (copy_if_held(&probe->window, range, buffer) || copy_if_fetched(probe, range, buffer))
        return true;
    if (range.length < SMALLEST_BLOCK_BYTES && store_is_slow(probe->file->file.store))
        return read_through_window(probe, range, buffer);
    return file_source_read(probe->file, range, buffer);
}

static bool read_at(Source *source, uint64_t offset, void *buffer, size_t length, Fault *fault)
{
    ProbeSource *probe = (ProbeSource *)source;
    if (!read_range(probe, (ByteRange){offset, length}, buffer))
        return fail_reading(fault);
    ParsedRanges *parsed = &probe->parsed;
    bool goes_on = parsed->count && LAST(parsed)->offset + LAST(parsed)->length == offset;
    if (!goes_on && !PUSH(probe->arena, parsed, (ParsedRange){.offset = offset}))
        return false;
    LAST(parsed)->crc = libdeflate_crc32(LAST(parsed)->crc, buffer, length);
    LAST(parsed)->length += length;
    return true;
}

static void make_room_for_ranges(ProbeSource *probe, size_t count)
{
    enum { OTHER_READS = 64 };
    ParsedRanges earlier = probe->parsed;
    RESERVE(probe->arena, &probe->parsed, earlier.count + count + OTHER_READS);
    probe->parsed.count = 0;
    EACH (const ParsedRange, range, &earlier)
        PUSH(probe->arena, &probe->parsed, *range);
}

static void expect_reads(Source *source, const uint64_t *offsets, size_t count)
{
    ProbeSource *probe = (ProbeSource *)source;
    make_room_for_ranges(probe, count);
    size_t each = count ? (size_t)min_u64(FETCHED_BYTES_IN_ALL / count, MOST_FETCHED_BYTES) : 0;
    if (each < LEAST_FETCHED_BYTES || probe->fetched.count || !store_is_slow(probe->file->file.store))
        return;
    uint8_t *bytes = arena_alloc(&probe->cache, count, each);
    ReadRequest *requests = NEW_ARRAY(&probe->cache, ReadRequest, count);
    size_t wanted = 0;
    for (; bytes && requests && wanted < count && offsets[wanted] < source->size; wanted++)
        requests[wanted] =
            (ReadRequest){{offsets[wanted], min_u64(each, source->size - offsets[wanted])}, bytes + wanted * each};
    probe->fetched.items = requests;
    while (probe->fetched.count < wanted) {
        size_t batch = (size_t)min_u64(wanted - probe->fetched.count, MOST_A_BATCH);
        if (!file_source_read_batch(probe->file, requests + probe->fetched.count, batch))
            return;
        probe->fetched.count += batch;
    }
}

ProbeSource probe_source(FileSource *file, Arena *arena)
{
    return (ProbeSource){.source = {file->file.size, read_at, expect_reads}, .file = file, .arena = arena};
}

static int compare_ranges(const void *a, const void *b)
{
    return compare_u64(((const ParsedRange *)a)->offset, ((const ParsedRange *)b)->offset);
}

ParsedRanges probe_source_finish(ProbeSource *probe)
{
    arena_discard(&probe->cache, probe->arena);
    SORT(&probe->parsed, compare_ranges);
    return probe->parsed;
}
