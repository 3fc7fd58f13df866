#include "syntax/msgpack.h"

#include "base/number.h"

/* The tags from `first` to `last`. Each has the `width` bytes after it for its value, and each next one twice that. */
static const struct {
    uint8_t first, last;
    MsgpackKind kind;
    size_t width; /* 0 if the value is the tag less `first` */
} tags[] = {
    {0x00, 0x7f, MSGPACK_UNSIGNED, 0}, {0x80, 0x8f, MSGPACK_MAP, 0},       {0x90, 0x9f, MSGPACK_ARRAY, 0},
    {0xa0, 0xbf, MSGPACK_TEXT, 0},     {0xc0, 0xc0, MSGPACK_NIL, 0},       {0xc2, 0xc3, MSGPACK_BOOL, 0},
    {0xc4, 0xc6, MSGPACK_BYTES, 1},    {0xc7, 0xc9, MSGPACK_EXTENSION, 1}, {0xca, 0xcb, MSGPACK_FLOAT, 4},
    {0xcc, 0xcf, MSGPACK_UNSIGNED, 1}, {0xd0, 0xd3, MSGPACK_SIGNED, 1},    {0xd4, 0xd8, MSGPACK_EXTENSION, 0},
    {0xd9, 0xdb, MSGPACK_TEXT, 1},     {0xdc, 0xdd, MSGPACK_ARRAY, 2},     {0xde, 0xdf, MSGPACK_MAP, 2},
    {0xe0, 0xff, MSGPACK_SIGNED, 0},
};

static bool read_value(Stream *stream, uint8_t tag, size_t row, MsgpackItem *item)
{
    unsigned step = (unsigned)(tag - tags[row].first);
    *item = (MsgpackItem){.kind = tags[row].kind, .value = step, .width = 1};
    if (tags[row].width) {
        uint8_t bytes[8] = {0};
        item->width = tags[row].width << step;
        if (!stream_read(stream, bytes, item->width))
            return false;
        item->value = load_ordered(bytes, item->width, true);
    } else if (item->kind == MSGPACK_EXTENSION) {
        item->value = UINT64_C(1) << step;
    } else if (item->kind == MSGPACK_SIGNED) {
        item->value = tag;
    }
    if (item->kind == MSGPACK_EXTENSION && !stream_read(stream, &item->extension, 1))
        return false;
    return !msgpack_has_bytes(item) || stream_has(stream, item->value);
}

bool msgpack_next(Stream *stream, MsgpackItem *item)
{
    uint8_t tag;
    *item = (MsgpackItem){0};
    if (!stream_read(stream, &tag, 1))
        return false;
    for (size_t row = 0; row < COUNT_OF(tags); row++)
        if (tag >= tags[row].first && tag <= tags[row].last)
            return read_value(stream, tag, row, item);
    return fail(stream->fault, FAULT_MALFORMED, "a MessagePack item has an impossible tag");
}
