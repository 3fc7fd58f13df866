/* Builds sorted tables, as TensorFlow's index is one. */
#ifndef CKPTCHECK_TESTS_TABLE_H
#define CKPTCHECK_TESTS_TABLE_H

#include "support/bytes.h"

void put_varint(Bytes *bytes, uint64_t value);

/* Shares nothing with the row before. */
void put_row(Bytes *block, const void *key, size_t key_length, const Bytes *value);

/* Ends a block of rows with its one restart point. */
void put_restarts(Bytes *block);

/* Adds the checksums, the index and the footer. `compression` is the byte that follows each of the blocks. */
void put_table(Bytes *file, const Bytes *blocks, size_t count, uint8_t compression);

#endif
