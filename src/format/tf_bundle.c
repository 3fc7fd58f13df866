/* A TensorFlow checkpoint's PREFIX.index: each tensor's range and CRC-32C in a file PREFIX.data-N-of-M. */
#include "base/path.h"
#include "digest/crc32c.h"
#include "format/tensor_path.h"
#include "format/tf_tensor.h"
#include "syntax/sorted_table.h"

#define VALUE_SUFFIX "/.ATTRIBUTES/"

enum { HEADER_SHARDS = 1, HEADER_BYTE_ORDER, HEADER_VERSIONS };
enum { VERSIONS_WRITER = 1, VERSIONS_OLDEST_READER, READER_VERSION = 1 };
enum { ENTRY_TYPE = 1, ENTRY_SHAPE, ENTRY_SHARD, ENTRY_OFFSET, ENTRY_LENGTH, ENTRY_CRC, ENTRY_SLICES };
enum { CRC_BYTES = 4, TYPE_VARIANT = 21 };

typedef struct {
    Probe *probe;
    Stream *value;
    const char *prefix; /* NULL if the file's name gives none */
    uint64_t shards, oldest_reader;
    bool big_endian;
    Map references;     /* their positions, by shard */
    const char *sliced; /* the tensor of the last slice */
    uint64_t slices;    /* how many of its slices have been met */
} IndexReader;

typedef struct {
    Stream *stream;
    uint64_t type;
    TfShape shape;
    uint64_t shard, offset, length;
    uint32_t crc;
    bool has_slices;
} BundleEntry;

static bool visit_versions(void *context, const ProtoField *field)
{
    IndexReader *bundle = context;
    if (field->number == VERSIONS_OLDEST_READER)
        bundle->oldest_reader = field->value;
    return true;
}

static bool visit_header(void *context, const ProtoField *field)
{
    IndexReader *bundle = context;
    if (field->number == HEADER_SHARDS)
        bundle->shards = field->value;
    else if (field->number == HEADER_BYTE_ORDER)
        bundle->big_endian = field->value != 0;
    else if (field->number == HEADER_VERSIONS && field->wire == WIRE_BYTES)
        return proto_each_field(bundle->value, field->end, visit_versions, bundle);
    return true;
}

static bool visit_entry(void *context, const ProtoField *field)
{
    BundleEntry *entry = context;
    if (field->number == ENTRY_TYPE)
        entry->type = field->value;
    else if (field->number == ENTRY_SHAPE)
        return tf_read_shape(entry->stream, field, &entry->shape);
    else if (field->number == ENTRY_SHARD)
        entry->shard = field->value;
    else if (field->number == ENTRY_OFFSET)
        entry->offset = field->value;
    else if (field->number == ENTRY_LENGTH)
        entry->length = field->value;
    else if (field->number == ENTRY_CRC)
        entry->crc = crc_unmasked((uint32_t)field->value);
    entry->has_slices |= field->number == ENTRY_SLICES;
    return true;
}

static Reference *reference_to(IndexReader *bundle, uint64_t shard)
{
    Probe *probe = bundle->probe;
    const size_t *position = map_get_bytes(&bundle->references, &shard, sizeof shard);
    if (position)
        return &probe->inventory->references.items[*position];
    const char *path = text_format(probe->arena, "%s.data-%05llu-of-%05llu", bundle->prefix, (unsigned long long)shard,
                                   (unsigned long long)bundle->shards);
    const uint64_t *key = arena_copy(probe->scratch, &shard, 1, sizeof shard);
    position = arena_copy(probe->scratch, &probe->inventory->references.count, 1, sizeof *position);
    if (!key || !position || !PUSH(probe->arena, &probe->inventory->references, (Reference){.path = path}))
        return NULL;
    map_put_bytes(probe->scratch, &bundle->references, key, sizeof *key, position);
    return LAST(&probe->inventory->references);
}

/*
 * One string is stored as its length, a checksum and its bytes, and the CRC is taken as if that length were a 32-bit
 * number and no varint. A CRC is linear, so the difference can be taken out of it without the bytes.
 */
static bool find_crc_of_string(const BundleEntry *entry, bool big_endian, uint32_t *crc)
{
    for (size_t width = 1; width <= 4 && entry->length >= width + CRC_BYTES; width++) {
        uint64_t length = entry->length - width - CRC_BYTES;
        if (length >> 7 * width)
            continue;
        uint8_t varint[4];
        uint8_t number[4];
        for (size_t i = 0; i < sizeof number; i++) {
            varint[i] = (uint8_t)((length >> 7 * i & 0x7f) | (i + 1 < width ? 0x80 : 0));
            number[big_endian ? sizeof number - 1 - i : i] = (uint8_t)(length >> 8 * i);
        }
        uint32_t difference = crc32c(0, varint, width) ^ crc32c(0, number, sizeof number);
        *crc = crc32c_combine(difference, entry->crc, entry->length - width);
        return true;
    }
    return false;
}

/* The CRC of several strings or of a variant is not that of the stored bytes. */
static bool add_span(IndexReader *bundle, Reference *reference, const BundleEntry *entry, const Tensor *tensor)
{
    Probe *probe = bundle->probe;
    Span span = {
        .label = tensor->name,
        .offset = entry->offset,
        .length = entry->length,
        .has_crc = entry->type != TYPE_VARIANT,
        .is_crc32c = true,
        .crc = entry->crc,
    };
    if (tensor->dtype == dtype_named("string"))
        span.has_crc = tensor->elements == 1 && find_crc_of_string(entry, bundle->big_endian, &span.crc);
    if (!span.has_crc && !probe->inventory->unread)
        probe->inventory->unread = text_format(probe->arena, "the CRC-32C of %.200s is not checked", tensor->name);
    probe->inventory->has_crc |= span.has_crc;
    Span *stored = arena_copy(probe->arena, &span, 1, sizeof span);
    return stored && PUSH(probe->arena, &reference->spans, stored);
}

static bool place(IndexReader *bundle, const BundleEntry *entry, Tensor *tensor)
{
    Probe *probe = bundle->probe;
    if (entry->shard >= bundle->shards || !range_fits(entry->offset, entry->length, INT64_MAX) ||
        (tensor->dtype->unit_bytes && entry->length != tensor->bytes))
        return fail(&probe->fault, FAULT_MALFORMED, "the data of %.200s is described wrongly", tensor->name);
    tensor->bytes = entry->length;
    if (tensor->dtype == dtype_named("string"))
        tensor->scanned = tensor->tally.nonzero = true;
    if (!bundle->prefix || !entry->length)
        return true;
    View view = dense_view(tensor, entry->offset);
    view.big_endian = bundle->big_endian;
    Reference *reference = reference_to(bundle, entry->shard);
    return reference && PUSH(probe->arena, &reference->views, view) && add_span(bundle, reference, entry, tensor);
}

static const char *name_of(IndexReader *bundle, const uint8_t *key, size_t length)
{
    char *name = arena_alloc(bundle->probe->scratch, length + 1, 1);
    if (!name)
        return "";
    memcpy(name, key, length);
    stream_hide_secrets(&bundle->probe->stream, name, length);
    return name;
}

/*
 * A slice's key is a NUL, its tensor's name, another NUL and its extents. Slices may lie in several files, which are
 * scanned apart, so each is a tensor here.
 */
static bool add_entry(IndexReader *bundle, const TableRow *row, const BundleEntry *entry)
{
    Probe *probe = bundle->probe;
    bool is_slice = row->key[0] == '\0';
    const char *whole = name_of(bundle, row->key + is_slice, row->key_length - is_slice);
    const char *name = whole;
    if (is_slice) {
        bundle->slices = bundle->sliced && text_is(bundle->sliced, whole) ? bundle->slices + 1 : 1;
        bundle->sliced = whole;
        name = text_format(probe->scratch, "%s (slice %s)", whole, show_plain(bundle->slices).text);
    }
    const char *suffix = strstr(whole, VALUE_SUFFIX);
    const char *path = suffix ? text_copy(probe->scratch, whole, (size_t)(suffix - whole)) : whole;
    const TfShape *shape = &entry->shape;
    const Dtype *dtype = tf_dtype(entry->type);
    Tensor *tensor = entry->type == TYPE_VARIANT
                         ? probe_add_other(probe, TENSOR_STATE, name, dtype, shape->sizes, shape->rank)
                         : tensor_path_add(probe, name, path, dtype, shape->sizes, shape->rank);
    if (!tensor)
        return false;
    /* Rows of an embedding that training never met may fill a slice. */
    tensor->may_be_zero |= is_slice;
    return place(bundle, entry, tensor);
}

static bool visit_row(void *context, const TableRow *row)
{
    IndexReader *bundle = context;
    if (!row->key_length) {
        bundle->value = row->value;
        if (!proto_each_field(row->value, row->end, visit_header, bundle))
            return false;
        return bundle->oldest_reader <= READER_VERSION ||
               fail(&bundle->probe->fault, FAULT_UNSUPPORTED, "version %s of TensorFlow's bundle is not known",
                    show_plain(bundle->oldest_reader).text);
    }
    BundleEntry entry = {.stream = row->value};
    return proto_each_field(row->value, row->end, visit_entry, &entry) &&
           (entry.has_slices || add_entry(bundle, row, &entry));
}

/* The header's row has no key. Its value opens with the count of data files, and ends in a version. */
static bool is_header_row(const uint8_t *row, size_t length)
{
    enum { VALUE_AT = 3, SHORTEST_VALUE = 6, LONGEST_VALUE = 24 };
    if (length < VALUE_AT + SHORTEST_VALUE || row[0] || row[1] || row[2] > LONGEST_VALUE ||
        row[VALUE_AT] != HEADER_SHARDS << 3)
        return false;
    size_t end = VALUE_AT + (size_t)row[2];
    for (size_t at = VALUE_AT + 2; at + 2 < min_u64(end, length); at++)
        if (row[at] == (HEADER_VERSIONS << 3 | WIRE_BYTES) && at + 2 + row[at + 1] == end)
            return row[at + 2] == VERSIONS_WRITER << 3;
    return false;
}

/* The magic is in the footer, which a cut removes. In a compressed block, two lengths come before the first row. */
static Bid bid(const Probe *probe)
{
    enum { MOST_BYTES_BEFORE = 6 };
    for (size_t at = 0; at <= MOST_BYTES_BEFORE && at < probe->head_length; at++)
        if (is_header_row(probe->head + at, probe->head_length - at))
            return at ? BID_GUESS : BID_MAGIC;
    return BID_NONE;
}

static bool probe_bundle(Probe *probe)
{
    probe_claim(probe);
    IndexReader bundle = {.probe = probe};
    if (text_is(path_extension(probe->path), "index"))
        bundle.prefix = path_stem(probe->scratch, probe->path);
    else
        probe_leave_unread(probe, "its data files cannot be found, since it is not named PREFIX.index");
    if (sorted_table_each_row(&probe->stream, visit_row, &bundle))
        return tensor_path_finish(probe);
    if (probe->fault.kind != FAULT_UNSUPPORTED)
        return false;
    probe_leave_unread(probe, probe->fault.text);
    probe->fault = (Fault){0};
    return true;
}

const Format format_tf_bundle = {
    .name = "tf-checkpoint",
    .endings = NO_ENDINGS,
    .rank = 17,
    .traits = FORMAT_NAMES_DATA | FORMAT_LEAVES_MODEL_UNMARKED,
    .bid = bid,
    .probe = probe_bundle,
};
