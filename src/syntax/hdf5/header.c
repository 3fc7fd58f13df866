#include "syntax/hdf5/header.h"

#include "base/limit.h"
#include "base/number.h"

#define WHAT "an object's header"

enum { OLD_PREFIX_BYTES = 16, OLD_LENGTH_AT = 8, OLD_MESSAGE_PREFIX_BYTES = 8 };
enum { NEW_PREFIX_BYTES = 6, NEW_MESSAGE_PREFIX_BYTES = 4 };
enum { HEADER_LENGTH_WIDTH = 3, HEADER_HAS_ORDER = 4, HEADER_HAS_THRESHOLDS = 16, HEADER_HAS_TIMES = 32 };
enum { MESSAGE_IS_SHARED = 2, ATTRIBUTE_NAME_AT = 8 };

typedef struct {
    Hdf5Header *header;
    bool is_new; /* of the second version, with signatures and checksums */
    size_t message_prefix_bytes;
} HeaderParser;

static bool is_wanted(uint64_t type)
{
    return (type >= HDF5_DATASPACE && type <= HDF5_DATATYPE) || (type >= HDF5_LINK && type <= HDF5_LAYOUT) ||
           type == HDF5_ATTRIBUTE || type == HDF5_CONTINUATION || type == HDF5_SYMBOL_TABLE;
}

static bool add_messages(HeaderParser *parser, Hdf5Block block)
{
    Stream *stream = block.file->stream;
    while (hdf5_left(&block) >= parser->message_prefix_bytes) {
        Hdf5Block prefix = hdf5_take(&block, parser->message_prefix_bytes);
        Hdf5Message message = {.type = hdf5_take_number(&prefix, parser->is_new ? 1 : 2)};
        message.body = hdf5_take(&block, hdf5_take_number(&prefix, 2));
        message.is_shared = hdf5_take_number(&prefix, 1) & MESSAGE_IS_SHARED;
        if (!is_wanted(message.type))
            continue;
        /* A message takes more memory here than in the file. */
        if (!within_limit(stream->fault, LIMIT_VALUES, ++block.file->messages) ||
            !PUSH(stream->scratch, parser->header, message))
            return false;
    }
    return hdf5_is_sound(block.file);
}

static bool read_old_start(HeaderParser *parser, Hdf5Block prefix)
{
    Hdf5Block block;
    parser->message_prefix_bytes = OLD_MESSAGE_PREFIX_BYTES;
    if (hdf5_take_number(&prefix, 1) != 1)
        return hdf5_refuse(prefix.file, WHAT);
    hdf5_take(&prefix, OLD_LENGTH_AT - 1);
    return hdf5_read_block(prefix.file, prefix.address + OLD_PREFIX_BYTES, hdf5_take_number(&prefix, 4), &block) &&
           add_messages(parser, block);
}

static bool read_new_start(HeaderParser *parser, Hdf5Block prefix)
{
    Hdf5File *file = prefix.file;
    hdf5_take(&prefix, HDF5_SIGNATURE_BYTES);
    if (hdf5_take_number(&prefix, 1) != 2)
        return hdf5_leave_unread(file, "an object of an unknown version");
    uint64_t flags = hdf5_take_number(&prefix, 1);
    parser->message_prefix_bytes = NEW_MESSAGE_PREFIX_BYTES + (flags & HEADER_HAS_ORDER ? 2U : 0U);
    size_t length_at =
        NEW_PREFIX_BYTES + (flags & HEADER_HAS_TIMES ? 16U : 0U) + (flags & HEADER_HAS_THRESHOLDS ? 4U : 0U);
    size_t width = (size_t)1 << (flags & HEADER_LENGTH_WIDTH);

    Hdf5Block block;
    if (!hdf5_read_block(file, prefix.address + length_at, width, &block))
        return false;
    uint64_t length = saturating_add(hdf5_take_number(&block, width), length_at + width + HDF5_CHECKSUM_BYTES);
    if (!hdf5_read_block(file, prefix.address, length, &block) || !hdf5_expect_checksum(&block, WHAT))
        return false;
    hdf5_take(&block, length_at + width);
    return add_messages(parser, block);
}

static bool read_continuation(HeaderParser *parser, Hdf5Block message)
{
    uint64_t address = hdf5_take_address(&message);
    Hdf5Block block;
    if (!hdf5_read_block(message.file, address, hdf5_take_length(&message), &block))
        return false;
    if (parser->is_new && !(hdf5_expect_signature(&block, "OCHK", WHAT) && hdf5_expect_checksum(&block, WHAT)))
        return false;
    return add_messages(parser, block);
}

bool hdf5_read_header(Hdf5File *file, uint64_t address, Hdf5Header *header)
{
    Hdf5Block prefix;
    if (!hdf5_read_block(file, address, OLD_PREFIX_BYTES, &prefix))
        return false;
    HeaderParser parser = {.header = header, .is_new = memcmp(prefix.bytes, "OHDR", HDF5_SIGNATURE_BYTES) == 0};
    bool read = parser.is_new ? read_new_start(&parser, prefix) : read_old_start(&parser, prefix);
    for (size_t i = 0; read && i < header->count; i++)
        if (header->items[i].type == HDF5_CONTINUATION)
            read = read_continuation(&parser, header->items[i].body);
    return read;
}

const Hdf5Message *hdf5_find_message(const Hdf5Header *header, uint64_t type)
{
    EACH (const Hdf5Message, message, header)
        if (message->type == type)
            return message;
    return NULL;
}

bool hdf5_has_attribute(const Hdf5Header *header, const char *name)
{
    size_t length = strlen(name) + 1;
    EACH (const Hdf5Message, message, header) {
        const Hdf5Block *body = &message->body;
        if (message->type != HDF5_ATTRIBUTE || message->is_shared || !body->length)
            continue;
        /* From the third version, the name's encoding comes before it. */
        size_t at = ATTRIBUTE_NAME_AT + (body->bytes[0] >= 3 ? 1U : 0U);
        if (range_fits(at, length, body->length) && memcmp(body->bytes + at, name, length) == 0)
            return true;
    }
    return false;
}
