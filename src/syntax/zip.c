#include "syntax/zip.h"

#include "base/limit.h"
#include "base/number.h"

enum {
    LOCAL_BYTES = 30,
    CENTRAL_BYTES = 46,
    END_BYTES = 22,
    LOCATOR_BYTES = 20,
    END64_BYTES = 56,
    END_SEARCH_BYTES = END_BYTES + 0xffff,
    ZIP64_FIELD = 1,
    FLAG_ENCRYPTED = 1,
    METHOD_STORED = 0,
    METHOD_DEFLATED = 8,
    FREE_INFLATION_RATIO = 100,
};

typedef struct {
    uint64_t count, length, offset;
    uint64_t end_record_offset;
} Directory;

static bool read_record(Stream *stream, uint64_t offset, uint8_t *record, size_t length)
{
    return stream_enter(stream, stored_region(offset, length)) && stream_read(stream, record, length);
}

static bool is_signed(const uint8_t *record, const char *signature)
{
    return memcmp(record, signature, 4) == 0;
}

/* The record is nearly always the last 22 bytes, so the longer search is a second read. */
static bool find_end_record(Stream *stream, uint8_t record[END_BYTES], uint64_t *offset)
{
    static const size_t windows[] = {END_BYTES, END_SEARCH_BYTES};
    uint64_t size = stream->source->size;
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        size_t length = (size_t)min_u64(windows[i], size);
        uint8_t *tail = arena_alloc(stream->scratch, length, 1);
        if (!tail || !read_record(stream, size - length, tail, length))
            return false;
        for (size_t end = length; end >= END_BYTES; end--) {
            if (is_signed(tail + end - END_BYTES, "PK\5\6")) {
                memcpy(record, tail + end - END_BYTES, END_BYTES);
                *offset = size - length + end - END_BYTES;
                return true;
            }
        }
    }
    return fail(stream->fault, FAULT_TRUNCATED, "the zip archive has no end record");
}

/* Where there is a gap, Python shifts every offset by it and PyTorch does not, so the two read different data. */
static bool expect_adjoining(Stream *stream, uint64_t end, uint64_t next)
{
    if (end > next)
        return fail(stream->fault, FAULT_MALFORMED, "the zip directory does not fit in the archive");
    return end == next || fail(stream->fault, FAULT_TRAILING,
                               "%s bytes lie between the zip directory and its end record; were two files joined?",
                               show_grouped(next - end).text);
}

static bool read_zip64_end(Stream *stream, uint64_t end_offset, Directory *directory)
{
    uint8_t record[END64_BYTES];
    if (end_offset < LOCATOR_BYTES)
        return true;
    if (!read_record(stream, end_offset - LOCATOR_BYTES, record, LOCATOR_BYTES))
        return false;
    if (!is_signed(record, "PK\6\7"))
        return true;
    uint64_t offset = load_le(record + 8, 8);
    if (!range_fits(offset, END64_BYTES, end_offset) || !read_record(stream, offset, record, END64_BYTES) ||
        !is_signed(record, "PK\6\6"))
        return fail(stream->fault, FAULT_MALFORMED, "the zip64 end record is not where the archive says");
    *directory = (Directory){load_le(record + 32, 8), load_le(record + 40, 8), load_le(record + 48, 8), offset};
    /* The record's length leaves out its first 12 bytes. */
    return expect_adjoining(stream, saturating_add(offset + 12, load_le(record + 4, 8)), end_offset - LOCATOR_BYTES);
}

static bool find_directory(Stream *stream, Zip *zip, Directory *directory)
{
    uint8_t record[END_BYTES] = {0};
    uint64_t end_offset = 0;
    if (!find_end_record(stream, record, &end_offset))
        return false;
    uint64_t archive_end = end_offset + END_BYTES + load_le(record + 20, 2);
    if (archive_end > stream->source->size)
        return fail(stream->fault, FAULT_TRUNCATED, "the zip archive ends inside its comment");
    zip->trailing_bytes = stream->source->size - archive_end;
    *directory = (Directory){load_le(record + 10, 2), load_le(record + 12, 4), load_le(record + 16, 4), end_offset};
    if (!read_zip64_end(stream, end_offset, directory))
        return false;
    if (!expect_adjoining(stream, saturating_add(directory->offset, directory->length), directory->end_record_offset))
        return false;
    if (directory->count > directory->length / CENTRAL_BYTES)
        return fail(stream->fault, FAULT_MALFORMED, "the zip directory does not fit in the archive");
    return within_limit(stream->fault, LIMIT_ZIP_MEMBERS, directory->count) &&
           within_limit(stream->fault, LIMIT_HEADER_BYTES, directory->length);
}

/* The zip64 field holds only the values that overflowed, in this order. */
static bool read_extra_fields(Stream *stream, uint64_t length, ZipMember *member)
{
    uint64_t *const wide[] = {&member->data.length, &member->data.stored_length, &member->header_offset};
    uint64_t end = stream->position + length;
    while (end - stream->position >= 4) {
        uint64_t id;
        uint64_t left;
        if (!stream_le(stream, 2, &id) || !stream_le(stream, 2, &left))
            return false;
        left = min_u64(left, end - stream->position);
        for (size_t i = 0; id == ZIP64_FIELD && i < COUNT_OF(wide) && left >= 8; i++) {
            if (*wide[i] != UINT32_MAX)
                continue;
            if (!stream_le(stream, 8, wide[i]))
                return false;
            left -= 8;
        }
        if (!stream_skip(stream, left))
            return false;
    }
    return stream_skip(stream, end - stream->position);
}

static bool read_member(Stream *stream, ZipMember *member)
{
    uint8_t record[CENTRAL_BYTES];
    if (!stream_read(stream, record, sizeof record) || !is_signed(record, "PK\1\2"))
        return fail(stream->fault, FAULT_MALFORMED, "the zip directory is damaged");
    uint64_t method = load_le(record + 10, 2);
    *member = (ZipMember){
        .name = stream_text(stream, stream->scratch, load_le(record + 28, 2)),
        .data = {.stored_length = load_le(record + 20, 4),
                 .length = load_le(record + 24, 4),
                 .deflated = method == METHOD_DEFLATED},
        .header_offset = load_le(record + 42, 4),
        .crc = (uint32_t)load_le(record + 16, 4),
        .is_encrypted = record[8] & FLAG_ENCRYPTED,
        .has_other_method = method != METHOD_STORED && method != METHOD_DEFLATED,
    };
    if (member->name && strlen(member->name) != load_le(record + 28, 2))
        return fail(stream->fault, FAULT_MALFORMED, "a zip member's name holds a NUL");
    return member->name && read_extra_fields(stream, load_le(record + 30, 2), member) &&
           stream_skip(stream, load_le(record + 32, 2));
}

bool zip_read_directory(Stream *stream, Zip *zip)
{
    Directory directory = {0};
    if (!find_directory(stream, zip, &directory) ||
        !stream_enter(stream, stored_region(directory.offset, directory.length)))
        return false;
    zip->directory_offset = directory.offset;
    RESERVE(stream->scratch, &zip->members, (size_t)directory.count);
    for (uint64_t i = 0; i < directory.count; i++) {
        ZipMember member = {0};
        if (!read_member(stream, &member))
            return false;
        if (!ends_with_nocase(member.name, "/") && !PUSH(stream->scratch, &zip->members, member))
            return false;
    }
    /* PyTorch goes by the count and NumPy by the length, so members past the count would load unchecked. */
    return !stream_left(stream) || fail(stream->fault, FAULT_MALFORMED, "the zip directory is longer than its count");
}

static const char *key_for(const Zip *zip, Arena *arena, const char *name)
{
    const char *capital = name;
    while (*capital && *capital == ascii_lower(*capital))
        capital++;
    if (zip->rules == ZIP_FOR_PYTHON || !*capital)
        return name;
    char *lower = arena_copy(arena, name, strlen(name) + 1, 1);
    for (char *at = lower; at && *at; at++)
        *at = ascii_lower(*at);
    return lower ? lower : "";
}

/* Only the local header knows its own length: writers pad it to align the data. */
static bool locate(Stream *stream, const Zip *zip, ZipMember *member, uint64_t *free_from)
{
    uint8_t record[LOCAL_BYTES];
    if (member->is_encrypted)
        return fail(stream->fault, FAULT_MALFORMED, "the zip member %.100s is encrypted", member->name);
    if (member->has_other_method)
        return fail(stream->fault, zip->rules == ZIP_FOR_PYTHON ? FAULT_UNSUPPORTED : FAULT_MALFORMED,
                    "the zip member %.100s is compressed by another method than deflate", member->name);
    if (member->header_offset < *free_from)
        return fail(stream->fault, FAULT_MALFORMED, "the zip member %.100s overlaps another", member->name);
    if (!range_fits(member->header_offset, LOCAL_BYTES, zip->directory_offset) ||
        !read_record(stream, member->header_offset, record, sizeof record) || !is_signed(record, "PK\3\4"))
        return fail(stream->fault, FAULT_MALFORMED, "the zip member %.100s has no header", member->name);
    Region *data = &member->data;
    data->offset = member->header_offset + LOCAL_BYTES + load_le(record + 26, 2) + load_le(record + 28, 2);
    if (!range_fits(data->offset, data->stored_length, zip->directory_offset) ||
        (!data->deflated && data->length != data->stored_length))
        return fail(stream->fault, FAULT_MALFORMED, "the zip member %.100s has an impossible size", member->name);
    *free_from = data->offset + data->stored_length;
    return true;
}

static int compare_by_offset(const void *a, const void *b)
{
    return compare_u64(((const ZipMember *)a)->header_offset, ((const ZipMember *)b)->header_offset);
}

static void announce_headers(Stream *stream, const Zip *zip)
{
    Source *source = stream->source;
    uint64_t *offsets = source->expect_reads ? NEW_ARRAY(stream->scratch, uint64_t, zip->members.count) : NULL;
    if (!offsets)
        return;
    for (size_t i = 0; i < zip->members.count; i++)
        offsets[i] = zip->members.items[i].header_offset;
    source->expect_reads(source, offsets, zip->members.count);
    arena_release(stream->scratch, offsets);
}

bool zip_locate_members(Stream *stream, Zip *zip)
{
    if (zip->trailing_bytes)
        return fail(stream->fault, FAULT_TRAILING, "the zip archive is followed by %s more byte%s",
                    show_grouped(zip->trailing_bytes).text, plural(zip->trailing_bytes));
    SORT(&zip->members, compare_by_offset);
    announce_headers(stream, zip);
    map_reserve(stream->scratch, &zip->by_name, zip->members.count);
    uint64_t free_from = 0;
    uint64_t inflated = 0;
    EACH (ZipMember, member, &zip->members) {
        if (!locate(stream, zip, member, &free_from))
            return false;
        const char *key = key_for(zip, stream->scratch, member->name);
        if (map_get(&zip->by_name, key))
            return fail(stream->fault, FAULT_MALFORMED, "the zip archive holds %.100s twice", member->name);
        map_put(stream->scratch, &zip->by_name, key, member);
        inflated = saturating_add(inflated, member->data.length);
    }
    uint64_t free_of_charge = saturating_mul(stream->source->size, FREE_INFLATION_RATIO);
    return within_limit(stream->fault, LIMIT_INFLATED_BYTES, inflated - min_u64(inflated, free_of_charge));
}

void zip_release(Zip *zip, Arena *scratch)
{
    arena_release(scratch, zip->members.items);
    arena_release(scratch, zip->by_name.slots);
    *zip = (Zip){0};
}

const ZipMember *zip_find(const Zip *zip, Arena *scratch, const char *name)
{
    return map_get(&zip->by_name, key_for(zip, scratch, name));
}
