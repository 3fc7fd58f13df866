/* LevelDB's sorted table, as TensorFlow writes it: blocks of keys and values, an index of the blocks, and a footer. */
#ifndef CKPTCHECK_SYNTAX_SORTED_TABLE_H
#define CKPTCHECK_SYNTAX_SORTED_TABLE_H

#include "syntax/stream.h"

typedef struct {
    const uint8_t *key;
    size_t key_length;
    Stream *value; /* at the value's start */
    uint64_t end;  /* of the value, as a position of that stream */
} TableRow;

typedef bool (*TableVisitor)(void *context, const TableRow *row);

/* Visits each row in order, once its block's checksum has matched. An unknown compression is FAULT_UNSUPPORTED. */
bool sorted_table_each_row(Stream *stream, TableVisitor visit, void *context);

/* A CRC-32C is stored rotated and offset, since that of bytes which hold their own CRC says little. */
uint32_t crc_masked(uint32_t crc);
uint32_t crc_unmasked(uint32_t masked);

#endif
