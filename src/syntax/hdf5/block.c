#include "syntax/hdf5/block.h"

#include "base/limit.h"
#include "base/number.h"

/* Blocks never overlap, and the start of each is read at most three times to learn its length. */
enum { MOST_READS_OF_A_BYTE = 4 };

bool hdf5_refuse(Hdf5File *file, const char *what)
{
    return fail(file->stream->fault, FAULT_MALFORMED, "%s is damaged", what);
}

bool hdf5_leave_unread(Hdf5File *file, const char *what)
{
    if (!file->unread)
        file->unread = what;
    return true;
}

bool hdf5_read_block(Hdf5File *file, uint64_t address, uint64_t length, Hdf5Block *block)
{
    Stream *stream = file->stream;
    *block = (Hdf5Block){.file = file, .address = address};
    if (!hdf5_is_sound(file))
        return false;
    if (!range_fits(address, length, file->size))
        return fail(stream->fault, FAULT_MALFORMED, "a part of its structure lies past its end");
    file->bytes_read += length + 1;
    if (file->bytes_read / MOST_READS_OF_A_BYTE > file->size)
        return fail(stream->fault, FAULT_MALFORMED, "its structure runs in a circle");
    if (!within_limit(stream->fault, LIMIT_HEADER_BYTES, file->bytes_read) ||
        !stream_enter(stream, stored_region(file->base + address, length)))
        return false;
    uint8_t *bytes = arena_alloc(stream->scratch, (size_t)length + 1, 1);
    if (!bytes || !stream_read(stream, bytes, (size_t)length))
        return false;
    block->bytes = bytes;
    block->length = (size_t)length;
    return true;
}

bool hdf5_expect_signature(Hdf5Block *block, const char *signature, const char *what)
{
    Hdf5Block found = hdf5_take(block, HDF5_SIGNATURE_BYTES);
    return (found.length && memcmp(found.bytes, signature, found.length) == 0) || hdf5_refuse(block->file, what);
}

static uint32_t rotate(uint32_t value, unsigned bits)
{
    return value << bits | value >> (32 - bits);
}

static void add_words(uint32_t state[3], const uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        state[i / 4] += (uint32_t)bytes[i] << 8 * (i % 4);
}

uint32_t hdf5_checksum(const uint8_t *bytes, size_t length)
{
    static const unsigned mixing[] = {4, 6, 8, 16, 19, 4};
    static const unsigned closing[] = {14, 11, 25, 16, 4, 14, 24};
    uint32_t start = 0xdeadbeef + (uint32_t)length;
    uint32_t state[3] = {start, start, start};
    if (!length)
        return start;
    for (; length > sizeof state; bytes += sizeof state, length -= sizeof state) {
        add_words(state, bytes, sizeof state);
        for (size_t i = 0; i < COUNT_OF(mixing); i++) {
            uint32_t other = state[(i + 2) % 3];
            state[i % 3] = (state[i % 3] - other) ^ rotate(other, mixing[i]);
            state[(i + 2) % 3] += state[(i + 1) % 3];
        }
    }
    add_words(state, bytes, length);
    for (size_t i = 0; i < COUNT_OF(closing); i++) {
        uint32_t other = state[(i + 1) % 3];
        state[(i + 2) % 3] = (state[(i + 2) % 3] ^ other) - rotate(other, closing[i]);
    }
    return state[2];
}

bool hdf5_expect_checksum(Hdf5Block *block, const char *what)
{
    if (hdf5_left(block) < HDF5_CHECKSUM_BYTES)
        return hdf5_refuse(block->file, what);
    block->length -= HDF5_CHECKSUM_BYTES;
    return hdf5_checksum(block->bytes, block->length) == load_le(block->bytes + block->length, HDF5_CHECKSUM_BYTES) ||
           fail(block->file->stream->fault, FAULT_CRC, "%s does not match its checksum", what);
}

Hdf5Block hdf5_take(Hdf5Block *block, uint64_t length)
{
    Hdf5Block part = {.file = block->file, .address = block->address + block->position};
    if (length > hdf5_left(block)) {
        fail(block->file->stream->fault, FAULT_MALFORMED, "a field runs past the end of its record");
        block->position = block->length;
    } else if (length) {
        part.bytes = block->bytes + block->position;
        part.length = (size_t)length;
        block->position += part.length;
    }
    return part;
}

uint64_t hdf5_take_number(Hdf5Block *block, size_t width)
{
    Hdf5Block field = hdf5_take(block, width);
    return load_le(field.bytes, field.length);
}

uint64_t hdf5_take_address(Hdf5Block *block)
{
    size_t width = block->file->address_bytes;
    uint64_t address = hdf5_take_number(block, width);
    bool is_all_ones = width < sizeof address && address + 1 == UINT64_C(1) << 8 * width;
    return is_all_ones ? HDF5_NO_ADDRESS : address;
}

uint64_t hdf5_take_length(Hdf5Block *block)
{
    return hdf5_take_number(block, block->file->length_bytes);
}
