#include "syntax/sorted_table.h"

#include "base/limit.h"
#include "base/number.h"
#include "digest/crc32c.h"
#include "syntax/protobuf.h"
#include "syntax/snappy.h"

#define MAGIC UINT64_C(0xdb4775248b80fb57)
#define MASK_OFFSET UINT32_C(0xa282ead8)

enum { FOOTER_BYTES = 48, MAGIC_BYTES = 8, TRAILER_BYTES = 5, RESTART_BYTES = 4, LONGEST_KEY = 65536 };
enum { STORED, SNAPPY, MOST_SNAPPY_GROWTH = 22 };

typedef struct {
    uint64_t offset, length;
} BlockPlace;

/* Reads one block after another with the same buffers. */
typedef struct {
    Stream *file;
    MemorySource memory;
    Stream stream;
    uint8_t *key;
    size_t key_length;
    uint64_t expanded_bytes; /* of compressed blocks, and of keys, each of which may repeat most of the one before */
} BlockReader;

typedef struct {
    BlockReader rows;
    uint64_t next_offset;
    TableVisitor visit;
    void *context;
} TableReader;

uint32_t crc_masked(uint32_t crc)
{
    return (crc >> 15 | crc << 17) + MASK_OFFSET;
}

uint32_t crc_unmasked(uint32_t masked)
{
    uint32_t rotated = masked - MASK_OFFSET;
    return rotated >> 17 | rotated << 15;
}

static bool refuse(Stream *stream)
{
    return fail(stream->fault, FAULT_MALFORMED, "a block of its table is damaged");
}

static bool start_reader(BlockReader *reader, Stream *file)
{
    *reader = (BlockReader){.file = file, .key = arena_alloc(file->scratch, LONGEST_KEY, 1)};
    reader->stream = stream_over(&reader->memory.source, file->scratch, file->fault);
    return reader->key != NULL;
}

static bool read_place(Stream *stream, BlockPlace *place)
{
    return proto_varint(stream, &place->offset) && proto_varint(stream, &place->length);
}

static bool expand_block(BlockReader *reader)
{
    Stream *stream = &reader->stream;
    uint64_t length;
    if (!stream_enter(stream, stored_region(0, reader->memory.source.size)) || !proto_varint(stream, &length))
        return false;
    if (length / MOST_SNAPPY_GROWTH > stream_left(stream))
        return refuse(stream);
    reader->expanded_bytes += length;
    if (!within_limit(stream->fault, LIMIT_HEADER_BYTES, reader->expanded_bytes))
        return false;
    uint8_t *bytes = arena_alloc(stream->scratch, (size_t)length + 1, 1);
    if (!bytes || !snappy_expand(stream, bytes, (size_t)length))
        return false;
    reader->memory = memory_source(bytes, (size_t)length);
    return true;
}

/* Leaves the stream over the block's rows. After them come places to restart a search from, then their number. */
static bool load_block(BlockReader *reader, BlockPlace place)
{
    Stream *file = reader->file;
    uint64_t stored = saturating_add(place.length, TRAILER_BYTES);
    if (!range_fits(place.offset, stored, file->source->size))
        return refuse(file);
    uint8_t *bytes = arena_alloc(file->scratch, (size_t)stored, 1);
    if (!bytes || !stream_enter(file, stored_region(place.offset, stored)) || !stream_read(file, bytes, (size_t)stored))
        return false;
    const uint8_t *trailer = bytes + place.length;
    if (crc_masked(crc32c(0, bytes, (size_t)place.length + 1)) != load_le(trailer + 1, 4))
        return fail(file->fault, FAULT_CRC, "a block of its table does not match its CRC-32C");
    if (trailer[0] != STORED && trailer[0] != SNAPPY)
        return fail(file->fault, FAULT_UNSUPPORTED, "its table is compressed in a way that is not known");
    reader->memory = memory_source(bytes, (size_t)place.length);
    if (trailer[0] == SNAPPY && !expand_block(reader))
        return false;

    uint64_t length = reader->memory.source.size;
    if (length < RESTART_BYTES)
        return refuse(file);
    uint64_t restarts = load_le(reader->memory.bytes + length - RESTART_BYTES, RESTART_BYTES);
    if (restarts >= length / RESTART_BYTES)
        return refuse(file);
    reader->key_length = 0;
    return stream_enter(&reader->stream, stored_region(0, length - (restarts + 1) * RESTART_BYTES));
}

/* A key is stored as how much it shares with the one before, and the rest. */
static bool read_row(BlockReader *reader, TableRow *row)
{
    Stream *stream = &reader->stream;
    uint64_t shared;
    uint64_t rest;
    uint64_t value_length;
    if (!proto_varint(stream, &shared) || !proto_varint(stream, &rest) || !proto_varint(stream, &value_length))
        return false;
    if (shared > reader->key_length || !range_fits(rest, value_length, stream_left(stream)))
        return refuse(stream);
    if (shared + rest > LONGEST_KEY)
        return fail(stream->fault, FAULT_UNSUPPORTED, "a name of %s bytes is not read",
                    show_grouped(shared + rest).text);
    reader->key_length = (size_t)(shared + rest);
    reader->expanded_bytes += reader->key_length;
    *row = (TableRow){reader->key, reader->key_length, stream, stream->position + rest + value_length};
    return within_limit(stream->fault, LIMIT_HEADER_BYTES, reader->expanded_bytes) &&
           stream_read(stream, reader->key + shared, (size_t)rest);
}

static bool each_row_of_block(BlockReader *reader, BlockPlace place, TableVisitor visit, void *context)
{
    Stream *stream = &reader->stream;
    if (!load_block(reader, place))
        return false;
    while (stream_left(stream)) {
        TableRow row = {.value = stream};
        if (!read_row(reader, &row) || !visit(context, &row))
            return false;
        if (stream->position > row.end)
            return refuse(stream);
        if (!stream_skip(stream, row.end - stream->position))
            return false;
    }
    return true;
}

static bool visit_index_row(void *context, const TableRow *row)
{
    TableReader *table = context;
    BlockPlace place;
    if (!read_place(row->value, &place))
        return false;
    if (place.offset < table->next_offset)
        return refuse(row->value);
    table->next_offset = saturating_add(place.offset, place.length);
    return each_row_of_block(&table->rows, place, table->visit, table->context);
}

static bool read_footer(Stream *stream, BlockPlace *meta_index, BlockPlace *index)
{
    uint64_t size = stream->source->size;
    uint64_t magic = 0;
    if (size >= FOOTER_BYTES && !(stream_enter(stream, stored_region(size - MAGIC_BYTES, MAGIC_BYTES)) &&
                                  stream_le(stream, MAGIC_BYTES, &magic)))
        return false;
    if (magic != MAGIC)
        return fail(stream->fault, FAULT_TRUNCATED, "it does not end in the footer of its table");
    uint64_t footer = size - FOOTER_BYTES;
    if (!stream_enter(stream, stored_region(footer, FOOTER_BYTES)) || !read_place(stream, meta_index) ||
        !read_place(stream, index))
        return false;
    return saturating_add(saturating_add(index->offset, index->length), TRAILER_BYTES) == footer ||
           fail(stream->fault, FAULT_MALFORMED, "its table does not adjoin its footer");
}

bool sorted_table_each_row(Stream *stream, TableVisitor visit, void *context)
{
    TableReader table = {.visit = visit, .context = context};
    BlockReader blocks;
    BlockPlace meta_index = {0};
    BlockPlace index = {0};
    return read_footer(stream, &meta_index, &index) &&
           within_limit(stream->fault, LIMIT_HEADER_BYTES, stream->source->size) && start_reader(&blocks, stream) &&
           start_reader(&table.rows, stream) && load_block(&blocks, meta_index) &&
           each_row_of_block(&blocks, index, visit_index_row, &table);
}
