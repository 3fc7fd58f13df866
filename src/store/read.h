/*
 * Reading an open file of any store: plainly while it answers at once, and in fewer, larger and overlapping reads once
 * it has proved slow. Each function returns 0, an errno or STORE_SHRANK.
 */
#ifndef CKPTCHECK_STORE_READ_H
#define CKPTCHECK_STORE_READ_H

#include "store/read_ahead.h"

typedef struct {
    ByteRange range;
    uint8_t *buffer;
} ReadRequest;

/* Fills every buffer. The ranges start in rising order, and lie within the file. */
int store_read_at(const StoreFile *file, const ReadRequest *requests, size_t count);

/* A range that is read from its start to its end. */
typedef struct {
    const StoreFile *file;
    uint64_t position, end;
    size_t memory;  /* that it may use to read ahead */
    ByteRange part; /* that is being read in one way: ahead, through a window, or plainly */
    ReadAhead *ahead;
    const uint8_t *window, *last_window;
    uint64_t last_window_end;
} StoreCursor;

StoreCursor store_cursor(const StoreFile *file, ByteRange range, size_t memory);

/* Gives the next bytes: at least one and at most `most`, for which `buffer` has room. Some must be left. */
int store_read_next(StoreCursor *cursor, uint8_t *buffer, size_t most, Chunk *chunk);

/* An error here voids chunks that were given before. */
int store_close_cursor(StoreCursor *cursor);

#endif
