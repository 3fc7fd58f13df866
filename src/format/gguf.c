/* GGUF: a header, typed key-value pairs, tensor descriptions, then aligned data. */
#include "base/limit.h"
#include "base/map.h"
#include "format/format.h"

enum {
    TYPE_STRING = 8,
    TYPE_ARRAY = 9,
    DEFAULT_ALIGNMENT = 32,
    LONGEST_KEY = 65535,
    LONGEST_KEPT_STRING = 4096,
};

static const char *const value_types[] = {"uint8", "int8", "uint16", "int16",  "uint32", "int32",  "float32",
                                          "bool",  NULL,   NULL,     "uint64", "int64",  "float64"};

static const char *const tensor_types[] = {
    [0] = "float32", [1] = "float16",  [2] = "Q4_0",    [3] = "Q4_1",      [6] = "Q5_0",   [7] = "Q5_1",
    [8] = "Q8_0",    [10] = "Q2_K",    [11] = "Q3_K",   [12] = "Q4_K",     [13] = "Q5_K",  [14] = "Q6_K",
    [15] = "Q8_K",   [16] = "IQ2_XXS", [17] = "IQ2_XS", [18] = "IQ3_XXS",  [19] = "IQ1_S", [20] = "IQ4_NL",
    [21] = "IQ3_S",  [22] = "IQ2_S",   [23] = "IQ4_XS", [24] = "int8",     [25] = "int16", [26] = "int32",
    [27] = "int64",  [28] = "float64", [29] = "IQ1_M",  [30] = "bfloat16", [34] = "TQ1_0", [35] = "TQ2_0",
    [39] = "MXFP4",
};

typedef struct {
    Probe *probe;
    Stream *stream;
    bool big_endian;
    DocItems metadata;
    Map names;
    Views tensors; /* with offsets from the start of the data */
} Gguf;

static Bid bid(const Probe *probe)
{
    /* Text may open with these letters; a version has zero bytes. */
    bool has_version = probe->head_length < 8 || !probe->head[5];
    return probe_starts_with(probe, "GGUF", 4) && (has_version || probe->is_model) ? BID_MAGIC : BID_NONE;
}

static bool read_integer(Gguf *gguf, size_t width, uint64_t *value)
{
    uint8_t bytes[8];
    if (!within_limit(gguf->stream->fault, LIMIT_HEADER_BYTES, gguf->stream->position) ||
        !stream_read(gguf->stream, bytes, width))
        return false;
    *value = load_ordered(bytes, width, gguf->big_endian);
    return true;
}

static const char *read_name(Gguf *gguf, Arena *arena)
{
    uint64_t length;
    if (!read_integer(gguf, 8, &length))
        return NULL;
    if (length <= LONGEST_KEY)
        return stream_text(gguf->stream, arena, length);
    fail(gguf->stream->fault, FAULT_MALFORMED, "a name in its header is %s bytes long", show_grouped(length).text);
    return NULL;
}

static const Dtype *fixed_type(uint64_t type)
{
    return type < COUNT_OF(value_types) && value_types[type] ? dtype_named(value_types[type]) : NULL;
}

static bool skip_values(Gguf *gguf, uint64_t type, uint64_t count, size_t depth)
{
    const Dtype *fixed = fixed_type(type);
    if (fixed)
        return stream_skip(gguf->stream, saturating_mul(count, fixed->unit_bytes));
    if (type != TYPE_STRING && type != TYPE_ARRAY)
        return fail(gguf->stream->fault, FAULT_MALFORMED, "its header has a value of the unknown type %s",
                    show_plain(type).text);
    for (; count; count--) {
        uint64_t inner_type;
        uint64_t length;
        bool skipped = type == TYPE_STRING ? read_integer(gguf, 8, &length) && stream_skip(gguf->stream, length)
                                           : within_limit(gguf->stream->fault, LIMIT_DEPTH, depth + 1) &&
                                                 read_integer(gguf, 4, &inner_type) && read_integer(gguf, 8, &length) &&
                                                 skip_values(gguf, inner_type, length, depth + 1);
        if (!skipped)
            return false;
    }
    return true;
}

/* Keeps single values and short strings as metadata. */
static bool read_pair(Gguf *gguf)
{
    Arena *arena = gguf->probe->arena;
    DocItem item = {.key = read_name(gguf, arena)};
    uint64_t type;
    if (!item.key || !read_integer(gguf, 4, &type))
        return false;
    const Dtype *fixed = fixed_type(type);
    uint64_t length;
    uint8_t bytes[8];
    if (fixed) {
        if (stream_read(gguf->stream, bytes, fixed->unit_bytes))
            item.value = element_doc(arena, fixed, gguf->big_endian, bytes);
    } else if (type != TYPE_STRING) {
        return skip_values(gguf, type, 1, 0);
    } else if (read_integer(gguf, 8, &length)) {
        if (length > LONGEST_KEPT_STRING)
            return stream_skip(gguf->stream, length);
        const char *text = stream_text(gguf->stream, arena, length);
        item.value = text ? doc_scalar(arena, DOC_TEXT, text, 0) : NULL;
    }
    return item.value && within_limit(gguf->stream->fault, LIMIT_VALUES, gguf->metadata.count + 1) &&
           PUSH(gguf->probe->scratch, &gguf->metadata, item);
}

static bool read_tensor(Gguf *gguf)
{
    Probe *probe = gguf->probe;
    const char *name = read_name(gguf, probe->scratch);
    uint64_t rank;
    uint64_t shape[MOST_DIMENSIONS];
    if (!name || !read_integer(gguf, 4, &rank) || !within_limit(&probe->fault, LIMIT_RANK, rank))
        return false;
    if (!map_add(probe->scratch, &gguf->names, name))
        return fail(&probe->fault, FAULT_MALFORMED, "it has the tensor %.200s twice", name);
    /* GGUF lists the fastest dimension first. */
    for (uint64_t i = rank; i; i--)
        if (!read_integer(gguf, 8, &shape[i - 1]))
            return false;
    uint64_t type;
    uint64_t offset;
    if (!read_integer(gguf, 4, &type) || !read_integer(gguf, 8, &offset))
        return false;
    const Dtype *dtype =
        type < COUNT_OF(tensor_types) && tensor_types[type] ? dtype_named(tensor_types[type]) : dtype_unknown();
    Tensor *tensor = probe_add_tensor(probe, name, dtype, shape, (size_t)rank);
    if (tensor && tensor->elements % dtype->unit_elements)
        return fail(&probe->fault, FAULT_MALFORMED, "%.200s is not a whole number of %s blocks", name, dtype->name);
    return tensor && PUSH(probe->scratch, &gguf->tensors, dense_view(tensor, offset));
}

static bool place_tensors(Gguf *gguf, uint64_t alignment)
{
    Probe *probe = gguf->probe;
    uint64_t end = gguf->stream->position;
    uint64_t data_start = saturating_add(end, (alignment - end % alignment) % alignment);
    bool end_is_known = true;
    views_sort(&gguf->tensors);
    EACH (View, view, &gguf->tensors) {
        bool aligned = view->offset % alignment == 0;
        view->offset = saturating_add(view->offset, data_start);
        view->big_endian = gguf->big_endian;
        if (!aligned || view->offset < end)
            return fail(&probe->fault, FAULT_MALFORMED, "%.200s %s", view->tensor->name,
                        aligned ? "overlaps another tensor" : "is not aligned");
        end = saturating_add(view->offset, view->length);
        end_is_known = view->tensor->dtype->unit_bytes != 0;
        if (!probe_add_view(probe, &probe->pass.views, *view))
            return false;
    }
    return probe_expect_end(probe, end, end_is_known ? (alignment - end % alignment) % alignment : UINT64_MAX);
}

static bool probe_gguf(Probe *probe)
{
    probe_claim(probe);
    Gguf gguf = {.probe = probe, .stream = &probe->stream};
    gguf.big_endian = probe->head_length >= 8 && load_le(probe->head + 4, 2) == 0;
    uint64_t version;
    uint64_t tensor_count;
    uint64_t pair_count;
    if (!stream_skip(gguf.stream, 4) || !read_integer(&gguf, 4, &version))
        return false;
    if (version != 2 && version != 3)
        return fail(&probe->fault, FAULT_MALFORMED, "it says GGUF version %s; versions 2 and 3 can be read",
                    show_plain(version).text);
    if (!read_integer(&gguf, 8, &tensor_count) || !read_integer(&gguf, 8, &pair_count))
        return false;
    PUSH(probe->scratch, &gguf.metadata, (DocItem){"GGUF.version", doc_from_count(probe->arena, version)});
    PUSH(probe->scratch, &gguf.metadata, (DocItem){"GGUF.tensor_count", doc_from_count(probe->arena, tensor_count)});
    PUSH(probe->scratch, &gguf.metadata, (DocItem){"GGUF.kv_count", doc_from_count(probe->arena, pair_count)});
    for (; pair_count; pair_count--)
        if (!read_pair(&gguf))
            return false;
    const Doc *metadata = doc_container(probe->arena, DOC_MAP, gguf.metadata.items, gguf.metadata.count, 0);
    if (!metadata)
        return false;
    if (doc_duplicate(metadata))
        return fail(&probe->fault, FAULT_MALFORMED, "its header has the key %.200s twice",
                    doc_duplicate(metadata)->key);
    probe->inventory->metadata = metadata;
    probe->inventory->weights_at = "<root>";

    const Doc *stated = doc_get(metadata, "general.alignment");
    uint64_t alignment = stated ? doc_count(stated).value : DEFAULT_ALIGNMENT;
    if (!alignment || alignment % 8)
        return fail(&probe->fault, FAULT_MALFORMED, "general.alignment is not a positive multiple of 8");
    for (; tensor_count; tensor_count--)
        if (!read_tensor(&gguf))
            return false;
    return place_tensors(&gguf, alignment);
}

const Format format_gguf = {
    .name = "gguf",
    .endings = WORDS(".gguf"),
    .rank = 30,
    .bid = bid,
    .probe = probe_gguf,
};
