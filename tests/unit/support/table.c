#include "support/table.h"

#include "digest/crc32c.h"
#include "syntax/sorted_table.h"

enum { HANDLES_BYTES = 40 };

void put_varint(Bytes *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_number(bytes, (value & 0x7f) | 0x80, 1);
    put_number(bytes, value, 1);
}

void put_row(Bytes *block, const void *key, size_t key_length, const Bytes *value)
{
    put_varint(block, 0);
    put_varint(block, key_length);
    put_varint(block, value->length);
    put(block, key, key_length);
    put(block, value->data, value->length);
}

void put_restarts(Bytes *block)
{
    put_number(block, 0, 4);
    put_number(block, 1, 4);
}

/* Appends where the block lies to `handles`. */
static void put_block(Bytes *file, const Bytes *block, uint8_t compression, Bytes *handles)
{
    size_t start = file->length;
    put_varint(handles, start);
    put_varint(handles, block->length);
    put(file, block->data, block->length);
    put_number(file, compression, 1);
    put_number(file, crc_masked(crc32c(0, file->data + start, file->length - start)), 4);
}

void put_table(Bytes *file, const Bytes *blocks, size_t count, uint8_t compression)
{
    Bytes index = {.arena = file->arena};
    Bytes meta_index = {.arena = file->arena};
    Bytes footer = {.arena = file->arena};
    for (size_t i = 0; i < count; i++) {
        Bytes handle = {.arena = file->arena};
        put_block(file, &blocks[i], compression, &handle);
        put_row(&index, "z", 1, &handle);
    }
    put_restarts(&meta_index);
    put_restarts(&index);
    put_block(file, &meta_index, 0, &footer);
    put_block(file, &index, 0, &footer);
    put_zeros(&footer, HANDLES_BYTES - footer.length);
    put_number(&footer, UINT64_C(0xdb4775248b80fb57), 8);
    put(file, footer.data, footer.length);
}
