#include "syntax/hdf5/heap.h"

#include "base/number.h"

#define WHAT "a group's heap"

enum { HEADER_FIXED_BYTES = 26, HEADER_LENGTHS = 12, HEADER_ADDRESSES = 3, HEAP_HAS_CHECKSUMS = 2 };

size_t hdf5_width_for(uint64_t largest)
{
    size_t width = 1;
    while (largest >>= 8)
        width++;
    return width;
}

bool hdf5_heap_open(Hdf5File *file, uint64_t address, Hdf5Heap *heap)
{
    *heap = (Hdf5Heap){.file = file};
    Hdf5Block header;
    size_t length = HEADER_FIXED_BYTES + HEADER_LENGTHS * file->length_bytes + HEADER_ADDRESSES * file->address_bytes;
    if (!hdf5_read_block(file, address, length, &header) || !hdf5_expect_signature(&header, "FRHP", WHAT))
        return false;
    hdf5_take(&header, 3); /* version, and the length of an id */
    heap->is_filtered = hdf5_take_number(&header, 2) != 0;
    if (heap->is_filtered)
        return true;
    heap->has_checksums = hdf5_take_number(&header, 1) & HEAP_HAS_CHECKSUMS;
    uint64_t largest_object = hdf5_take_number(&header, 4);
    hdf5_take(&header, 10 * file->length_bytes + 2 * file->address_bytes); /* what only a writer needs */
    heap->width = hdf5_take_number(&header, 2);
    heap->first_block_bytes = hdf5_take_length(&header);
    heap->largest_block_bytes = hdf5_take_length(&header);
    heap->offset_bytes = (size_t)(hdf5_take_number(&header, 2) + 7) / 8;
    heap->length_bytes = hdf5_width_for(min_u64(largest_object, heap->largest_block_bytes - 1));
    hdf5_take(&header, 2); /* the root's rows to begin with */
    heap->root = hdf5_take_address(&header);
    heap->root_rows = hdf5_take_number(&header, 2);
    if (!hdf5_expect_checksum(&header, WHAT))
        return false;
    return (heap->width && heap->first_block_bytes && heap->offset_bytes <= 8) || hdf5_refuse(file, WHAT);
}

static size_t prefix_bytes(const Hdf5Heap *heap)
{
    return HDF5_SIGNATURE_BYTES + 1 + heap->file->address_bytes + heap->offset_bytes;
}

/* This checksum lies within the bytes that it covers, and counts as zero there. */
static bool expect_inner_checksum(const Hdf5Heap *heap, const Hdf5Block *block)
{
    size_t at = prefix_bytes(heap);
    if (block->length < at + HDF5_CHECKSUM_BYTES)
        return hdf5_refuse(heap->file, WHAT);
    uint8_t *copy = arena_copy(heap->file->stream->scratch, block->bytes, block->length, 1);
    if (!copy)
        return false;
    memset(copy + at, 0, HDF5_CHECKSUM_BYTES);
    return hdf5_checksum(copy, block->length) == load_le(block->bytes + at, HDF5_CHECKSUM_BYTES) ||
           fail(heap->file->stream->fault, FAULT_CRC, WHAT " does not match its checksum");
}

/* Reads each block once. It holds either objects, or the addresses of further blocks. */
static bool load(Hdf5Heap *heap, uint64_t address, uint64_t length, bool holds_objects, Hdf5Block *block)
{
    Arena *scratch = heap->file->stream->scratch;
    const Hdf5Block *known = map_get_bytes(&heap->blocks, &address, sizeof address);
    if (known) {
        *block = *known;
        return true;
    }
    if (!hdf5_read_block(heap->file, address, length, block) ||
        !hdf5_expect_signature(block, holds_objects ? "FHDB" : "FHIB", WHAT))
        return false;
    if (!holds_objects && !hdf5_expect_checksum(block, WHAT))
        return false;
    if (holds_objects && heap->has_checksums && !expect_inner_checksum(heap, block))
        return false;
    block->position = 0;
    known = arena_copy(scratch, block, 1, sizeof *block);
    if (known)
        map_put_bytes(scratch, &heap->blocks, &known->address, sizeof known->address, known);
    return known != NULL;
}

/* A block of the table, and an offset within what it spans. */
typedef struct {
    uint64_t address, bytes, rows, offset;
} HeapPlace;

/* The row that holds an offset, which becomes an offset within that row. */
static uint64_t find_row(const Hdf5Heap *heap, uint64_t *offset, uint64_t *block_bytes)
{
    uint64_t row = 0;
    for (*block_bytes = heap->first_block_bytes; *offset / heap->width >= *block_bytes; row++) {
        *offset -= *block_bytes * heap->width;
        *block_bytes = saturating_mul(*block_bytes, row ? 2 : 1);
    }
    return row;
}

static bool descend(Hdf5Heap *heap, HeapPlace *place)
{
    size_t address_bytes = heap->file->address_bytes;
    uint64_t length = prefix_bytes(heap) + place->rows * heap->width * address_bytes + HDF5_CHECKSUM_BYTES;
    uint64_t row = find_row(heap, &place->offset, &place->bytes);
    Hdf5Block table;
    if (row >= place->rows)
        return hdf5_refuse(heap->file, WHAT);
    if (!load(heap, place->address, length, false, &table))
        return false;
    hdf5_take(&table, prefix_bytes(heap) + (row * heap->width + place->offset / place->bytes) * address_bytes);
    place->address = hdf5_take_address(&table);
    place->offset %= place->bytes;
    place->rows = 0;
    if (place->bytes > heap->largest_block_bytes) {
        uint64_t last_offset = place->bytes - 1;
        uint64_t last_block_bytes;
        place->rows = min_u64(row, find_row(heap, &last_offset, &last_block_bytes) + 1);
    }
    return hdf5_is_sound(heap->file);
}

bool hdf5_heap_find(Hdf5Heap *heap, Hdf5Block id, Hdf5Block *object)
{
    *object = (Hdf5Block){.file = heap->file};
    if (heap->is_filtered || hdf5_take_number(&id, 1) != 0)
        return hdf5_leave_unread(heap->file, "a group whose links are compressed or very long");
    HeapPlace place = {heap->root, heap->first_block_bytes, heap->root_rows, hdf5_take_number(&id, heap->offset_bytes)};
    while (place.rows)
        if (!descend(heap, &place))
            return false;
    Hdf5Block block;
    if (!load(heap, place.address, place.bytes, true, &block))
        return false;
    hdf5_take(&block, place.offset);
    *object = hdf5_take(&block, hdf5_take_number(&id, heap->length_bytes));
    return hdf5_is_sound(heap->file);
}
