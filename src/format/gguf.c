/* GGUF: a header, typed key-value pairs, tensor descriptions, then aligned data. */
#include "base/limit.h"
#include "base/map.h"
#include "format/format.h"
#include "model/gguf_keys.h"

enum {
    TYPE_UINT32 = 4,
    TYPE_STRING = 8,
    TYPE_ARRAY = 9,
    DEFAULT_ALIGNMENT = 32,
    LONGEST_KEY = 65535,
    LONGEST_KEPT_STRING = 4096,
    LARGEST_PLAUSIBLE_CODE = 255, /* a version or a type past this is damage, not news */
};

/* ggml's, as llama.cpp builds it. Loaders of image and video models take more. */
enum { LONGEST_GGML_NAME = 63, HIGHEST_GGML_RANK = 4 };

static const char *const value_types[] = {"uint8", "int8", "uint16", "int16",  "uint32", "int32",  "float32",
                                          "bool",  NULL,   NULL,     "uint64", "int64",  "float64"};

static const char *const tensor_types[] = {
    [0] = "float32", [1] = "float16", [2] = "Q4_0",     [3] = "Q4_1",    [6] = "Q5_0",      [7] = "Q5_1",
    [8] = "Q8_0",    [9] = "Q8_1",    [10] = "Q2_K",    [11] = "Q3_K",   [12] = "Q4_K",     [13] = "Q5_K",
    [14] = "Q6_K",   [15] = "Q8_K",   [16] = "IQ2_XXS", [17] = "IQ2_XS", [18] = "IQ3_XXS",  [19] = "IQ1_S",
    [20] = "IQ4_NL", [21] = "IQ3_S",  [22] = "IQ2_S",   [23] = "IQ4_XS", [24] = "int8",     [25] = "int16",
    [26] = "int32",  [27] = "int64",  [28] = "float64", [29] = "IQ1_M",  [30] = "bfloat16", [34] = "TQ1_0",
    [35] = "TQ2_0",  [39] = "MXFP4",  [40] = "NVFP4",   [41] = "Q1_0",   [42] = "Q2_0",
};

typedef struct {
    Probe *probe;
    Stream *stream;
    bool big_endian;
    DocItems metadata;
    Map keys, names;
    const char *nested_array; /* the key of one */
    Views tensors;            /* with offsets from the start of the data */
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

static bool refuse_code(Gguf *gguf, const char *what, uint64_t code)
{
    if (code && code <= LARGEST_PLAUSIBLE_CODE)
        return fail(gguf->stream->fault, FAULT_UNSUPPORTED, "GGUF %s %s cannot be read", what, show_plain(code).text);
    return fail(gguf->stream->fault, FAULT_MALFORMED, "its header has the impossible %s %s", what,
                show_plain(code).text);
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
        return refuse_code(gguf, "value type", type);
    for (; count; count--) {
        uint64_t inner_type;
        uint64_t length;
        bool skipped = type == TYPE_STRING ? read_integer(gguf, 8, &length) && stream_skip_text(gguf->stream, length)
                                           : within_limit(gguf->stream->fault, LIMIT_DEPTH, depth + 1) &&
                                                 read_integer(gguf, 4, &inner_type) && read_integer(gguf, 8, &length) &&
                                                 skip_values(gguf, inner_type, length, depth + 1);
        if (!skipped)
            return false;
    }
    return true;
}

static bool add_metadata(Gguf *gguf, const char *key, const Doc *value)
{
    return value && PUSH(gguf->probe->scratch, &gguf->metadata, (DocItem){key, value});
}

static bool add_count(Gguf *gguf, const char *key, uint64_t count)
{
    return !map_add(gguf->probe->scratch, &gguf->keys, key) ||
           add_metadata(gguf, key, doc_from_count(gguf->probe->arena, count));
}

static bool read_array(Gguf *gguf, const char *key)
{
    uint64_t type;
    uint64_t count;
    if (!read_integer(gguf, 4, &type) || !read_integer(gguf, 8, &count) || !skip_values(gguf, type, count, 1))
        return false;
    if (type == TYPE_ARRAY)
        gguf->nested_array = key;
    return !text_is(key, GGUF_TOKENS) || add_count(gguf, GGUF_TOKEN_COUNT, count);
}

static bool read_string(Gguf *gguf, const char *key)
{
    Arena *arena = gguf->probe->arena;
    uint64_t length;
    if (!read_integer(gguf, 8, &length))
        return false;
    if (length > LONGEST_KEPT_STRING)
        return stream_skip_text(gguf->stream, length);
    const char *text = stream_text(gguf->stream, arena, length);
    return text && add_metadata(gguf, key, doc_scalar(arena, DOC_TEXT, text, 0));
}

/* Keeps single values and short strings as metadata. */
static bool read_pair(Gguf *gguf)
{
    Probe *probe = gguf->probe;
    const char *key = read_name(gguf, probe->arena);
    uint64_t type;
    if (!key || !read_integer(gguf, 4, &type) || !within_limit(&probe->fault, LIMIT_VALUES, gguf->keys.count + 1))
        return false;
    if (!*key)
        return fail(&probe->fault, FAULT_MALFORMED, "its header has an empty key");
    if (!map_add(probe->scratch, &gguf->keys, key))
        return fail(&probe->fault, FAULT_MALFORMED, "its header has the key %.200s twice", key);
    if (text_is(key, GGUF_ALIGNMENT) && type != TYPE_UINT32)
        return fail(&probe->fault, FAULT_MALFORMED, GGUF_ALIGNMENT " is not a uint32");
    if (type == TYPE_ARRAY)
        return read_array(gguf, key);
    if (type == TYPE_STRING)
        return read_string(gguf, key);
    const Dtype *fixed = fixed_type(type);
    uint8_t bytes[8];
    if (!fixed)
        return refuse_code(gguf, "value type", type);
    return stream_read(gguf->stream, bytes, fixed->unit_bytes) &&
           add_metadata(gguf, key, element_doc(probe->arena, fixed, gguf->big_endian, bytes));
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
    if (!tensor)
        return false;
    for (size_t i = 0; i < rank; i++)
        if (shape[i] > INT64_MAX)
            return fail(&probe->fault, FAULT_MALFORMED, "%.200s has a negative dimension", name);
    if ((rank ? shape[rank - 1] : 1) % dtype->unit_elements)
        return fail(&probe->fault, FAULT_MALFORMED, "a row of %.200s is not a whole number of %s blocks", name,
                    dtype->name);
    if (!dtype->unit_bytes)
        probe_skip(probe, "%.200s has the unknown type %s", name, show_plain(type).text);
    return PUSH(probe->scratch, &gguf->tensors, dense_view(tensor, offset));
}

static bool is_for_llama_cpp(const Gguf *gguf)
{
    const char *architecture = doc_text(doc_get(gguf->probe->inventory->metadata, GGUF_ARCHITECTURE));
    return architecture && (text_is(architecture, "llama") ||
                            map_get(&gguf->keys, text_format(gguf->probe->scratch, "%s.block_count", architecture)));
}

static bool hold_to_llama_cpp(const Gguf *gguf)
{
    Fault *fault = &gguf->probe->fault;
    if (gguf->nested_array)
        return fail(fault, FAULT_MALFORMED, "%.200s is an array of arrays, which ggml refuses", gguf->nested_array);
    EACH (const View, view, &gguf->tensors) {
        const Tensor *tensor = view->tensor;
        if (strlen(tensor->name) > LONGEST_GGML_NAME)
            return fail(fault, FAULT_MALFORMED, "the name %.200s is longer than the %d bytes that ggml takes",
                        tensor->name, LONGEST_GGML_NAME);
        if (tensor->rank > HIGHEST_GGML_RANK)
            return fail(fault, FAULT_MALFORMED, "%.200s has more than the %d dimensions that ggml takes", tensor->name,
                        HIGHEST_GGML_RANK);
    }
    return true;
}

static uint64_t padding_after(uint64_t end, uint64_t alignment)
{
    return (alignment - end % alignment) % alignment;
}

/* ggml wants the tensors in the order of their descriptions, with nothing but padding between them. */
static bool place_tensors(Gguf *gguf, uint64_t alignment)
{
    Probe *probe = gguf->probe;
    uint64_t end = gguf->stream->position;
    uint64_t data_start = end + padding_after(end, alignment);
    bool end_is_known = true;
    EACH (View, view, &gguf->tensors) {
        const Tensor *tensor = view->tensor;
        if (view->offset % alignment)
            return fail(&probe->fault, FAULT_MALFORMED, "%.200s is not aligned", tensor->name);
        view->offset = saturating_add(view->offset, data_start);
        view->big_endian = gguf->big_endian;
        if (view->offset < end)
            return fail(&probe->fault, FAULT_MALFORMED, "%.200s overlaps another tensor", tensor->name);
        if (end_is_known && view->offset - end >= alignment)
            return fail(&probe->fault, FAULT_MALFORMED, "%.200s follows a gap in the data, which ggml refuses",
                        tensor->name);
        end_is_known = tensor->dtype->unit_bytes || !tensor->elements;
        end = saturating_add(view->offset, end_is_known ? view->length : 1);
        if (!probe_add_view(probe, &probe->pass.views, *view))
            return false;
    }
    return probe_expect_end(probe, end, end_is_known ? padding_after(end, alignment) : UINT64_MAX);
}

static bool read_metadata(Gguf *gguf, uint64_t *tensor_count)
{
    Probe *probe = gguf->probe;
    uint64_t version;
    uint64_t pair_count;
    if (!stream_skip(gguf->stream, 4) || !read_integer(gguf, 4, &version))
        return false;
    if (version != 2 && version != 3)
        return refuse_code(gguf, "version", version);
    if (!read_integer(gguf, 8, tensor_count) || !read_integer(gguf, 8, &pair_count) ||
        !add_count(gguf, "GGUF.version", version) || !add_count(gguf, "GGUF.tensor_count", *tensor_count) ||
        !add_count(gguf, "GGUF.kv_count", pair_count))
        return false;
    for (; pair_count; pair_count--)
        if (!read_pair(gguf))
            return false;
    probe->inventory->metadata = doc_container(probe->arena, DOC_MAP, gguf->metadata.items, gguf->metadata.count, 0);
    return probe->inventory->metadata != NULL;
}

static bool probe_gguf(Probe *probe)
{
    probe_claim(probe);
    Gguf gguf = {.probe = probe, .stream = &probe->stream};
    gguf.big_endian = probe->head_length >= 8 && load_le(probe->head + 4, 2) == 0;
    uint64_t tensor_count = 0;
    if (!read_metadata(&gguf, &tensor_count))
        return false;
    probe->inventory->weights_at = "<root>";
    const Doc *stated = doc_get(probe->inventory->metadata, GGUF_ALIGNMENT);
    uint64_t alignment = stated ? doc_count(stated).value : DEFAULT_ALIGNMENT;
    if (!alignment || (alignment & (alignment - 1)))
        return fail(&probe->fault, FAULT_MALFORMED, GGUF_ALIGNMENT " is not a power of 2");
    if (!tensor_count && map_get(&gguf.keys, GGUF_TOKENS) && !map_get(&gguf.keys, GGUF_SPLIT_COUNT))
        probe_skip(probe, "it holds only a vocabulary");
    for (; tensor_count; tensor_count--)
        if (!read_tensor(&gguf))
            return false;
    return (!is_for_llama_cpp(&gguf) || hold_to_llama_cpp(&gguf)) && place_tensors(&gguf, alignment);
}

const Format format_gguf = {
    .name = "gguf",
    .endings = WORDS(".gguf"),
    .rank = 30,
    .bid = bid,
    .probe = probe_gguf,
};
