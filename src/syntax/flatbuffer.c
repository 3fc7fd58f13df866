#include "syntax/flatbuffer.h"

#include "base/limit.h"
#include "base/number.h"

enum { PAGE_BYTES = 512, VTABLE_PREFIX_BYTES = 4, VTABLE_ENTRY_BYTES = 2, LONGEST_TEXT = 1024 };

struct FlatPage {
    uint64_t start;
    uint8_t bytes[PAGE_BYTES];
};

static bool expect_range(Flatbuffer *buffer, uint64_t at, uint64_t length)
{
    return range_fits(at, length, buffer->stream->source->size) ||
           fail(buffer->stream->fault, FAULT_TRUNCATED, "a part of it lies past the end of the file");
}

static const FlatPage *page_at(Flatbuffer *buffer, uint64_t start)
{
    Stream *stream = buffer->stream;
    const FlatPage *known = map_get_bytes(&buffer->pages, &start, sizeof start);
    if (known)
        return known;
    if (!within_limit(stream->fault, LIMIT_HEADER_BYTES, (buffer->pages.count + 1) * PAGE_BYTES))
        return NULL;
    FlatPage *page = NEW(stream->scratch, FlatPage);
    size_t length = (size_t)min_u64(PAGE_BYTES, stream->source->size - start);
    if (!page || !stream->source->read_at(stream->source, start, page->bytes, length, stream->fault))
        return NULL;
    page->start = start;
    map_put_bytes(stream->scratch, &buffer->pages, &page->start, sizeof page->start, page);
    return page;
}

static bool read_bytes(Flatbuffer *buffer, uint64_t at, uint8_t *out, size_t length)
{
    /* Any number of tables may point at one vector, so the file's size does not bound the work. */
    buffer->reads += 1 + length / 8;
    if (!flat_is_sound(buffer) || !expect_range(buffer, at, length) ||
        !within_limit(buffer->stream->fault, LIMIT_FLATBUFFER_READS, buffer->reads))
        return false;
    for (size_t done = 0, part; done < length; done += part) {
        size_t within = (size_t)((at + done) % PAGE_BYTES);
        uint64_t start = at + done - within;
        if (!buffer->last_page || buffer->last_page->start != start)
            buffer->last_page = page_at(buffer, start);
        if (!buffer->last_page)
            return false;
        part = (size_t)min_u64(length - done, PAGE_BYTES - within);
        memcpy(out + done, buffer->last_page->bytes + within, part);
    }
    return true;
}

static uint64_t number_at(Flatbuffer *buffer, uint64_t at, size_t width)
{
    uint8_t bytes[8] = {0};
    return read_bytes(buffer, at, bytes, width) ? load_le(bytes, width) : 0;
}

static uint64_t follow(Flatbuffer *buffer, uint64_t at)
{
    return at + number_at(buffer, at, FLAT_OFFSET_BYTES);
}

/* A table starts with the signed distance back to its vtable, which gives the place of each field. */
static FlatTable table_at(Flatbuffer *buffer, uint64_t at)
{
    int64_t distance = (int32_t)(uint32_t)number_at(buffer, at, FLAT_OFFSET_BYTES);
    uint64_t vtable = at - (uint64_t)distance;
    uint64_t vtable_bytes = distance <= (int64_t)at ? number_at(buffer, vtable, VTABLE_ENTRY_BYTES) : 0;
    if (vtable_bytes < VTABLE_PREFIX_BYTES)
        fail(buffer->stream->fault, FAULT_MALFORMED, "one of its tables is damaged");
    else if (expect_range(buffer, vtable, vtable_bytes))
        expect_range(buffer, at, number_at(buffer, vtable + VTABLE_ENTRY_BYTES, VTABLE_ENTRY_BYTES));
    if (!flat_is_sound(buffer))
        return (FlatTable){.buffer = buffer};
    return (FlatTable){buffer, at, vtable, (vtable_bytes - VTABLE_PREFIX_BYTES) / VTABLE_ENTRY_BYTES};
}

/* 0 if it is absent. */
static uint64_t field_at(FlatTable table, unsigned field)
{
    if (field >= table.field_count)
        return 0;
    uint64_t entry = table.vtable + VTABLE_PREFIX_BYTES + (uint64_t)field * VTABLE_ENTRY_BYTES;
    uint64_t offset = number_at(table.buffer, entry, VTABLE_ENTRY_BYTES);
    return offset ? table.at + offset : 0;
}

FlatTable flat_root(Flatbuffer *buffer)
{
    return table_at(buffer, follow(buffer, 0));
}

uint64_t flat_number(FlatTable table, unsigned field, size_t width)
{
    uint64_t at = field_at(table, field);
    return at ? number_at(table.buffer, at, width) : 0;
}

FlatTable flat_table(FlatTable table, unsigned field)
{
    uint64_t at = field_at(table, field);
    return at ? table_at(table.buffer, follow(table.buffer, at)) : (FlatTable){.buffer = table.buffer};
}

FlatVector flat_vector(FlatTable table, unsigned field, size_t width)
{
    FlatVector vector = {.buffer = table.buffer, .width = width};
    uint64_t at = field_at(table, field);
    if (!at)
        return vector;
    uint64_t start = follow(table.buffer, at);
    uint64_t count = number_at(table.buffer, start, FLAT_OFFSET_BYTES);
    vector.at = start + FLAT_OFFSET_BYTES;
    vector.count = expect_range(table.buffer, vector.at, count * width) ? count : 0;
    return vector;
}

FlatVector flat_tables(FlatTable table, unsigned field)
{
    return flat_vector(table, field, FLAT_OFFSET_BYTES);
}

const char *flat_text(FlatTable table, unsigned field)
{
    FlatVector letters = flat_vector(table, field, 1);
    /* A NUL follows the letters. */
    if (!letters.at || !expect_range(table.buffer, letters.at, letters.count + 1))
        return "";
    size_t length = (size_t)min_u64(letters.count, LONGEST_TEXT);
    uint8_t *text = flat_is_sound(table.buffer) ? arena_alloc(table.buffer->stream->scratch, length + 1, 1) : NULL;
    return text && read_bytes(table.buffer, letters.at, text, length) ? (const char *)text : "";
}

uint64_t flat_number_at(FlatVector vector, uint64_t index)
{
    return number_at(vector.buffer, vector.at + index * vector.width, vector.width);
}

FlatTable flat_table_at(FlatVector vector, uint64_t index)
{
    return table_at(vector.buffer, follow(vector.buffer, vector.at + index * FLAT_OFFSET_BYTES));
}
