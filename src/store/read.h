/* Reading an open file of any store. Each function returns 0, an errno or STORE_SHRANK. */
#ifndef CKPTCHECK_STORE_READ_H
#define CKPTCHECK_STORE_READ_H

#include "store/store.h"

typedef struct {
    ByteRange range;
    uint8_t *buffer;
} ReadRequest;

/* Fills every buffer. The ranges are in rising order, and lie within the file. */
int store_read_at(const StoreFile *file, const ReadRequest *requests, size_t count);

/* A range that is read from its start to its end. */
typedef struct {
    const StoreFile *file;
    uint64_t position, end;
} StoreCursor;

typedef struct {
    const uint8_t *data;
    size_t length;
} Chunk;

StoreCursor store_cursor(const StoreFile *file, ByteRange range);

/* Gives the next bytes: at least one and at most `most`, for which `buffer` has room. Some must be left. */
int store_read_next(StoreCursor *cursor, uint8_t *buffer, size_t most, Chunk *chunk);

void store_close_cursor(StoreCursor *cursor);

#endif
