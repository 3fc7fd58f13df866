/*
 * FlatBuffers: tables and vectors that point at each other. Only the pages that hold them are read.
 * A read that fails records a fault and gives zeros or an absent table, so a run of reads needs one test, at its end.
 */
#ifndef CKPTCHECK_SYNTAX_FLATBUFFER_H
#define CKPTCHECK_SYNTAX_FLATBUFFER_H

#include "base/map.h"
#include "syntax/stream.h"

typedef struct FlatPage FlatPage;

/* Start with only `stream` set. */
typedef struct {
    Stream *stream;
    Map pages;
    const FlatPage *last_page;
    uint64_t reads;
} Flatbuffer;

/* In an absent table, every field is absent. */
typedef struct {
    Flatbuffer *buffer;
    uint64_t at, vtable, field_count;
} FlatTable;

/* Known to lie within the file. An absent vector is empty. */
typedef struct {
    Flatbuffer *buffer;
    uint64_t at, count;
    size_t width;
} FlatVector;

enum { FLAT_OFFSET_BYTES = 4 };

static inline bool flat_is_sound(const Flatbuffer *buffer)
{
    return !buffer->stream->fault->kind && !buffer->stream->scratch->failed;
}

FlatTable flat_root(Flatbuffer *buffer);

/* Fields count from 0, in the schema's order; a union takes two. An absent number is 0. */
uint64_t flat_number(FlatTable table, unsigned field, size_t width);
FlatTable flat_table(FlatTable table, unsigned field);
FlatVector flat_vector(FlatTable table, unsigned field, size_t width);
FlatVector flat_tables(FlatTable table, unsigned field);

/* A copy in the stream's scratch arena, of no more than the start of a long text; "" if absent. */
const char *flat_text(FlatTable table, unsigned field);

/* `index` must be below the vector's count. */
uint64_t flat_number_at(FlatVector vector, uint64_t index);
FlatTable flat_table_at(FlatVector vector, uint64_t index);

#endif
