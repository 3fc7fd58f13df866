#include "store/read.h"

int store_read_at(const StoreFile *file, const ReadRequest *requests, size_t count)
{
    int error = 0;
    for (size_t i = 0; i < count && !error; i++)
        error = file->store->type->read(file, requests[i].range, requests[i].buffer);
    return error;
}

StoreCursor store_cursor(const StoreFile *file, ByteRange range)
{
    if (!range.offset && file->store->type->expect_reading_in_order)
        file->store->type->expect_reading_in_order(file);
    return (StoreCursor){.file = file, .position = range.offset, .end = range_end(range)};
}

int store_read_next(StoreCursor *cursor, uint8_t *buffer, size_t most, Chunk *chunk)
{
    const Store *store = cursor->file->store;
    ByteRange range = {cursor->position, min_u64(most, cursor->end - cursor->position)};
    if (store->largest_read)
        range.length = min_u64(range.length, store->largest_read);
    cursor->position += range.length;
    *chunk = (Chunk){buffer, (size_t)range.length};
    return store->type->read(cursor->file, range, buffer);
}

void store_close_cursor(StoreCursor *cursor)
{
    *cursor = (StoreCursor){0};
}
