#include "syntax/hdf5/dataset.h"

#include "base/limit.h"
#include "base/number.h"

enum { CLASS_INTEGER = 0, CLASS_FLOAT = 1, CLASS_STRING = 3, CLASS_OPAQUE = 5, CLASS_ENUM = 8, CLASS_VARIABLE = 9 };
enum { TYPE_IS_BIG_ENDIAN = 1, INTEGER_IS_SIGNED = 8, FLOAT_IS_VAX = 64, VARIABLE_KIND = 15, VARIABLE_STRING = 1 };
enum { NEWEST_DATATYPE = 5, SPACE_IS_NULL = 2, NEWEST_LAYOUT = 5 };
enum { LAYOUT_COMPACT, LAYOUT_CONTIGUOUS, LAYOUT_CHUNKED };

typedef struct {
    uint64_t version, class, bits, size;
} TypePrefix;

static TypePrefix take_type_prefix(Hdf5Block *message)
{
    uint64_t first = hdf5_take_number(message, 1);
    TypePrefix prefix = {.version = first >> 4, .class = first & 15};
    prefix.bits = hdf5_take_number(message, 3);
    prefix.size = hdf5_take_number(message, 4);
    return prefix;
}

static bool take_uses_every_bit(Hdf5Block *message, TypePrefix prefix)
{
    uint64_t first_bit = hdf5_take_number(message, 2);
    return hdf5_take_number(message, 2) == 8 * prefix.size && first_bit == 0;
}

static const char *take_integer(Hdf5Block *message, TypePrefix prefix)
{
    static const char *const names[][2] = {
        {"uint8", "int8"}, {"uint16", "int16"}, {"uint32", "int32"}, {"uint64", "int64"}};
    bool is_plain = take_uses_every_bit(message, prefix);
    for (size_t i = 0; is_plain && i < COUNT_OF(names); i++)
        if (prefix.size == UINT64_C(1) << i)
            return names[i][(prefix.bits & INTEGER_IS_SIGNED) != 0];
    return NULL;
}

static const char *take_float(Hdf5Block *message, TypePrefix prefix)
{
    static const struct {
        const char *name;
        uint64_t size, mantissa_bits;
    } floats[] = {{"float32", 4, 23}, {"float64", 8, 52}, {"float16", 2, 10}, {"bfloat16", 2, 7}};
    bool is_plain = take_uses_every_bit(message, prefix) && !(prefix.bits & FLOAT_IS_VAX);
    uint64_t exponent_at = hdf5_take_number(message, 1);
    uint64_t exponent_bits = hdf5_take_number(message, 1);
    uint64_t mantissa_at = hdf5_take_number(message, 1);
    uint64_t mantissa_bits = hdf5_take_number(message, 1);
    is_plain &= mantissa_at == 0 && exponent_at == mantissa_bits && exponent_at + exponent_bits + 1 == 8 * prefix.size;
    for (size_t i = 0; is_plain && i < COUNT_OF(floats); i++)
        if (prefix.size == floats[i].size && mantissa_bits == floats[i].mantissa_bits)
            return floats[i].name;
    return NULL;
}

/* h5py writes a boolean as a byte whose values are named FALSE and TRUE. */
static const char *take_enum(Hdf5Block *message, Hdf5Dataset *dataset)
{
    TypePrefix base = take_type_prefix(message);
    const char *name = base.class == CLASS_INTEGER ? take_integer(message, base) : NULL;
    dataset->big_endian = base.bits & TYPE_IS_BIG_ENDIAN;
    bool is_bool = name && base.size == 1 && hdf5_left(message) >= sizeof "FALSE" &&
                   memcmp(message->bytes + message->position, "FALSE", sizeof "FALSE") == 0;
    return is_bool ? "bool" : name;
}

static const char *take_type(Hdf5Block message, const Hdf5Header *header, Hdf5Dataset *dataset)
{
    TypePrefix prefix = take_type_prefix(&message);
    if (prefix.version > NEWEST_DATATYPE)
        return NULL;
    dataset->big_endian = prefix.class <= CLASS_FLOAT && (prefix.bits & TYPE_IS_BIG_ENDIAN);
    switch (prefix.class) {
    case CLASS_INTEGER:
        return take_integer(&message, prefix);
    case CLASS_FLOAT:
        return take_float(&message, prefix);
    case CLASS_STRING:
        return "string";
    case CLASS_VARIABLE:
        return (prefix.bits & VARIABLE_KIND) == VARIABLE_STRING ? "string" : NULL;
    case CLASS_ENUM:
        return take_enum(&message, dataset);
    case CLASS_OPAQUE:
        /* h5py has no bfloat16, so Keras stores the bytes and adds this attribute. */
        return prefix.size == 2 && hdf5_has_attribute(header, "dtype") ? "bfloat16" : NULL;
    default:
        return NULL;
    }
}

static bool take_shape(Hdf5Block message, Hdf5Dataset *dataset)
{
    Stream *stream = message.file->stream;
    uint64_t version = hdf5_take_number(&message, 1);
    if (version != 1 && version != 2) {
        dataset->unread = "with a shape of an unknown version";
        return true;
    }
    size_t rank = (size_t)hdf5_take_number(&message, 1);
    hdf5_take(&message, version == 1 ? 6 : 1);
    bool is_null = version == 2 && hdf5_take_number(&message, 1) == SPACE_IS_NULL;
    uint64_t *shape =
        within_limit(stream->fault, LIMIT_RANK, rank) ? NEW_ARRAY(stream->scratch, uint64_t, rank + 1) : NULL;
    if (!shape)
        return false;
    for (size_t i = 0; i < rank && !is_null; i++)
        shape[i] = hdf5_take_length(&message);
    dataset->shape = shape;
    dataset->rank = is_null ? 1 : rank;
    return true;
}

static bool take_layout(Hdf5Block message, Hdf5Dataset *dataset)
{
    Hdf5File *file = message.file;
    uint64_t version = hdf5_take_number(&message, 1);
    uint64_t class = hdf5_take_number(&message, 1);
    if (version < 3 || version > NEWEST_LAYOUT) {
        dataset->unread = "in a layout of an old or unknown version";
    } else if (class == LAYOUT_COMPACT) {
        Hdf5Block data = hdf5_take(&message, hdf5_take_number(&message, 2));
        dataset->offset = file->base + data.address;
        dataset->length = data.length;
    } else if (class == LAYOUT_CONTIGUOUS) {
        uint64_t address = hdf5_take_address(&message);
        dataset->length = hdf5_take_length(&message);
        dataset->is_unwritten = address == HDF5_NO_ADDRESS;
        if (!dataset->is_unwritten && !range_fits(address, dataset->length, file->size))
            return fail(file->stream->fault, FAULT_MALFORMED, "the data of %.200s lies past its end", dataset->name);
        dataset->offset = dataset->is_unwritten ? 0 : file->base + address;
    } else {
        dataset->unread = class == LAYOUT_CHUNKED ? "in chunks" : "as a view of other datasets";
    }
    return true;
}

bool hdf5_describe_dataset(Hdf5File *file, const Hdf5Header *header, const Hdf5Message *datatype, Hdf5Dataset *dataset)
{
    const Hdf5Message *dataspace = hdf5_find_message(header, HDF5_DATASPACE);
    const Hdf5Message *layout = hdf5_find_message(header, HDF5_LAYOUT);
    if (!dataspace || !layout || !hdf5_find_message(header, HDF5_DATATYPE))
        return fail(file->stream->fault, FAULT_MALFORMED, "%.200s lacks its type, shape or data", dataset->name);
    const char *type = datatype ? take_type(datatype->body, header, dataset) : NULL;
    dataset->dtype = type ? dtype_named(type) : dtype_unknown();
    if (dataspace->is_shared)
        dataset->unread = "with a shared shape";
    else if (!take_shape(dataspace->body, dataset))
        return false;
    if (hdf5_find_message(header, HDF5_EXTERNAL_FILES))
        dataset->unread = "in another file";
    return take_layout(layout->body, dataset) && hdf5_is_sound(file);
}
