/* Flax's serialisation: a MessagePack tree whose arrays are extensions. MessagePack with no array is no model. */
#include "base/limit.h"
#include "base/path.h"
#include "format/tensor_path.h"
#include "syntax/msgpack.h"

#define CHUNKED_KEY "__msgpack_chunked_array__"

enum { EXTENSION_ARRAY = 1, EXTENSION_SCALAR = 3, ARRAY_OF_THREE = 0x93, LONGEST_TEXT = 4096 };

typedef struct {
    Probe *probe;
    uint64_t items, text_bytes;
    bool has_arrays;
    const char *unreadable; /* the path of an extension that has an array's type and is none */
    DocItems metadata;
    Map metadata_keys;
} FlaxTree;

/* An array's head. The stream is then at its elements. */
typedef struct {
    const Dtype *dtype;
    uint64_t shape[MOST_DIMENSIONS];
    size_t rank;
    uint64_t length;
} FlaxArray;

static bool next(FlaxTree *tree, MsgpackItem *item)
{
    return msgpack_next(&tree->probe->stream, item) && within_limit(&tree->probe->fault, LIMIT_VALUES, ++tree->items);
}

static bool refuse_array(FlaxTree *tree, const char *path)
{
    return fail(&tree->probe->fault, FAULT_MALFORMED, "the array %.200s is described wrongly", path);
}

static bool expect(FlaxTree *tree, const char *path, MsgpackKind kind, MsgpackItem *item)
{
    return next(tree, item) && (item->kind == kind || refuse_array(tree, path));
}

/* Keeps the start of a long text. Returns NULL on a fault. */
static const char *read_text(FlaxTree *tree, const MsgpackItem *item)
{
    Probe *probe = tree->probe;
    uint64_t kept = min_u64(item->value, LONGEST_TEXT);
    tree->text_bytes += kept;
    if (!within_limit(&probe->fault, LIMIT_HEADER_BYTES, tree->text_bytes))
        return NULL;
    const char *text = stream_text(&probe->stream, probe->scratch, kept);
    return text && stream_skip(&probe->stream, item->value - kept) ? text : NULL;
}

static bool expect_key(FlaxTree *tree, const char *path, const char *wanted)
{
    MsgpackItem item;
    const char *key = expect(tree, path, MSGPACK_TEXT, &item) ? read_text(tree, &item) : NULL;
    return key && (text_is(key, wanted) || refuse_array(tree, path));
}

/* In a chunked array's shape, a list is a map from "0", "1" and so on. */
static bool read_shape(FlaxTree *tree, const char *path, MsgpackKind kind, FlaxArray *array)
{
    MsgpackItem item;
    if (!expect(tree, path, kind, &item) || !within_limit(&tree->probe->fault, LIMIT_RANK, item.value))
        return false;
    array->rank = (size_t)item.value;
    for (size_t i = 0; i < array->rank; i++) {
        if ((kind == MSGPACK_MAP && !expect_key(tree, path, show_plain(i).text)) ||
            !expect(tree, path, MSGPACK_UNSIGNED, &item))
            return false;
        array->shape[i] = item.value;
    }
    return true;
}

/* NumPy names a type as PyTorch does, but gives a narrow one a whole byte. */
static const Dtype *dtype_of(const char *name)
{
    const Dtype *dtype = dtype_named(name);
    return dtype && dtype->unit_elements == 1 && dtype->unit_bytes ? dtype : dtype_unknown();
}

static bool fits(const FlaxArray *array)
{
    uint64_t elements;
    return shape_elements(array->shape, array->rank, &elements) &&
           (!array->dtype->unit_bytes || saturating_mul(elements, array->dtype->unit_bytes) == array->length);
}

/* An extension holds a list of shape, type and bytes. */
static bool read_array_head(FlaxTree *tree, const char *path, const MsgpackItem *extension, FlaxArray *array)
{
    Stream *stream = &tree->probe->stream;
    uint64_t end = stream->position + extension->value;
    MsgpackItem item;
    if (!expect(tree, path, MSGPACK_ARRAY, &item) || !read_shape(tree, path, MSGPACK_ARRAY, array) ||
        !expect(tree, path, MSGPACK_TEXT, &item))
        return false;
    const char *type = read_text(tree, &item);
    if (!type || !expect(tree, path, MSGPACK_BYTES, &item))
        return false;
    tree->has_arrays = true;
    array->dtype = dtype_of(type);
    array->length = item.value;
    return (stream->position + array->length == end && fits(array)) || refuse_array(tree, path);
}

static bool scan_elements(Probe *probe, Tensor *tensor, uint64_t length)
{
    View view = dense_view(tensor, probe->stream.position);
    view.length = length;
    return probe_add_view(probe, &probe->pass.views, view);
}

/* Single values at the top are where a step is kept. */
static bool add_metadata(FlaxTree *tree, const char *key, const Doc *value)
{
    Probe *probe = tree->probe;
    if (!value)
        return false;
    return !map_add(probe->scratch, &tree->metadata_keys, key) ||
           PUSH(probe->scratch, &tree->metadata, (DocItem){text_clone(probe->arena, key), value});
}

static bool read_array(FlaxTree *tree, const char *path, const MsgpackItem *extension, size_t depth)
{
    Probe *probe = tree->probe;
    FlaxArray array;
    if (!read_array_head(tree, path, extension, &array))
        return false;
    Tensor *tensor = tensor_path_add(probe, path, path, array.dtype, array.shape, array.rank);
    if (!tensor || !scan_elements(probe, tensor, array.length))
        return false;
    tensor->bytes = array.length;
    uint8_t bytes[8];
    if (depth != 1 || array.rank || array.length > sizeof bytes)
        return stream_skip(&probe->stream, array.length);
    return stream_read(&probe->stream, bytes, (size_t)array.length) &&
           add_metadata(tree, path, element_doc(probe->arena, array.dtype, false, bytes));
}

/* An array of more than 1 GiB is a map of the mark, a shape, and flat chunks. The stream is past the mark's key. */
static bool read_chunked_array(FlaxTree *tree, const char *path)
{
    Probe *probe = tree->probe;
    FlaxArray whole = {0};
    MsgpackItem chunks;
    if (!expect(tree, path, MSGPACK_BOOL, &chunks) || !expect_key(tree, path, "shape") ||
        !read_shape(tree, path, MSGPACK_MAP, &whole) || !expect_key(tree, path, "chunks") ||
        !expect(tree, path, MSGPACK_MAP, &chunks))
        return false;
    Tensor *tensor = NULL;
    for (uint64_t i = 0; i < chunks.value; i++) {
        MsgpackItem extension;
        FlaxArray chunk;
        if (!expect_key(tree, path, show_plain(i).text) || !expect(tree, path, MSGPACK_EXTENSION, &extension) ||
            !read_array_head(tree, path, &extension, &chunk))
            return false;
        if (!tensor)
            tensor = tensor_path_add(probe, path, path, chunk.dtype, whole.shape, whole.rank);
        if (!tensor)
            return false;
        if (chunk.dtype != tensor->dtype)
            return refuse_array(tree, path);
        if (!scan_elements(probe, tensor, chunk.length) || !stream_skip(&probe->stream, chunk.length))
            return false;
        whole.dtype = chunk.dtype;
        whole.length += chunk.length;
    }
    return (tensor && fits(&whole)) || refuse_array(tree, path);
}

static bool read_extension(FlaxTree *tree, const char *path, const MsgpackItem *item, size_t depth)
{
    Stream *stream = &tree->probe->stream;
    if (item->extension != EXTENSION_ARRAY && item->extension != EXTENSION_SCALAR)
        return stream_skip(stream, item->value);
    uint8_t first = 0;
    if (item->value && !stream_peek(stream, &first))
        return false;
    if (first == ARRAY_OF_THREE)
        return read_array(tree, path, item, depth);
    tree->unreadable = path;
    return stream_skip(stream, item->value);
}

static const Doc *number_doc(Arena *arena, const MsgpackItem *item)
{
    static const char *const signed_types[] = {[1] = "int8", [2] = "int16", [4] = "int32", [8] = "int64"};
    const char *type = "uint64";
    if (item->kind == MSGPACK_BOOL)
        type = "bool";
    else if (item->kind == MSGPACK_SIGNED)
        type = signed_types[item->width];
    else if (item->kind == MSGPACK_FLOAT)
        type = item->width == 4 ? "float32" : "float64";
    uint8_t bytes[8];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(item->value >> 8 * i);
    return element_doc(arena, dtype_named(type), false, bytes);
}

static bool read_scalar(FlaxTree *tree, const char *path, const MsgpackItem *item, size_t depth)
{
    Probe *probe = tree->probe;
    if (depth != 1 && item->kind == MSGPACK_TEXT)
        return stream_skip_text(&probe->stream, item->value);
    if (depth != 1 || item->kind == MSGPACK_NIL || item->kind == MSGPACK_BYTES)
        return !msgpack_has_bytes(item) || stream_skip(&probe->stream, item->value);
    if (item->kind != MSGPACK_TEXT)
        return add_metadata(tree, path, number_doc(probe->arena, item));
    const char *text = read_text(tree, item);
    return text && add_metadata(tree, path, doc_scalar(probe->arena, DOC_TEXT, text_clone(probe->arena, text), 0));
}

static const char *read_key(FlaxTree *tree)
{
    MsgpackItem key;
    if (!next(tree, &key))
        return NULL;
    if (msgpack_has_bytes(&key))
        return read_text(tree, &key);
    if (key.kind != MSGPACK_ARRAY && key.kind != MSGPACK_MAP)
        return text_clone(tree->probe->scratch, show_plain(key.value).text);
    fail(&tree->probe->fault, FAULT_MALFORMED, "a key is a list or a map");
    return NULL;
}

static bool read_value(FlaxTree *tree, const char *path, size_t depth);

static bool read_container(FlaxTree *tree, const char *path, const MsgpackItem *item, size_t depth)
{
    Probe *probe = tree->probe;
    bool is_map = item->kind == MSGPACK_MAP;
    if (!within_limit(&probe->fault, LIMIT_DEPTH, depth + 1))
        return false;
    for (uint64_t i = 0; i < item->value; i++) {
        Label index = show_plain(i);
        const char *key = is_map ? read_key(tree) : index.text;
        if (!key)
            return false;
        if (i == 0 && item->value == 3 && text_is(key, CHUNKED_KEY))
            return read_chunked_array(tree, path);
        const char *inner = text_format(probe->scratch, "%s%s%s", path, depth ? "/" : "", key);
        tree->text_bytes += strlen(inner);
        if (!within_limit(&probe->fault, LIMIT_HEADER_BYTES, tree->text_bytes) || !read_value(tree, inner, depth + 1))
            return false;
    }
    return true;
}

static bool read_value(FlaxTree *tree, const char *path, size_t depth)
{
    MsgpackItem item;
    if (!next(tree, &item))
        return false;
    if (item.kind == MSGPACK_MAP || item.kind == MSGPACK_ARRAY)
        return read_container(tree, path, &item, depth);
    if (item.kind == MSGPACK_EXTENSION)
        return read_extension(tree, path, &item, depth);
    return read_scalar(tree, path, &item, depth);
}

static bool has_msgpack_ending(const Probe *probe)
{
    return text_is_nocase(path_extension(probe->path), "msgpack");
}

/* There is no magic number: a tree opens with a map, then its first key. flax.training writes no ending either. */
static Bid bid(const Probe *probe)
{
    enum { SMALL_MAP = 0x80, SMALL_ARRAY = 0x90, MAP = 0xde, SHORT_TEXT = 0xa0, NIL = 0xc0, TEXT = 0xd9 };
    const uint8_t *head = probe->head;
    if (probe->head_length < 4 || head[0] < SMALL_MAP)
        return BID_NONE;
    uint8_t key = head[head[0] == MAP ? 3 : 1];
    bool is_map = (head[0] > SMALL_MAP && head[0] < SMALL_ARRAY) || head[0] == MAP;
    if (is_map && ((key > SHORT_TEXT && key < NIL) || key == TEXT))
        return BID_WEAK;
    return has_msgpack_ending(probe) ? BID_GUESS : BID_NONE;
}

static bool probe_flax(Probe *probe)
{
    FlaxTree tree = {.probe = probe};
    bool read = read_value(&tree, "", 0);
    bool is_whole = read && !stream_left(&probe->stream);
    bool is_named_model = has_msgpack_ending(probe) && starts_with_word_nocase(path_basename(probe->path), "flax");
    if (!tree.has_arrays && !(is_whole ? has_msgpack_ending(probe) : is_named_model))
        return false;
    probe_claim(probe);
    if (!read || !probe_expect_end(probe, probe->stream.position, 0))
        return false;
    if (!tree.has_arrays) {
        probe->inventory->format_name = "msgpack";
        probe->inventory->may_be_no_model = true;
        return true;
    }
    if (tree.unreadable)
        return refuse_array(&tree, tree.unreadable);
    probe->inventory->metadata = doc_container(probe->arena, DOC_MAP, tree.metadata.items, tree.metadata.count, 0);
    return tensor_path_finish(probe);
}

const Format format_flax = {
    .name = "flax",
    .endings = NO_ENDINGS,
    .rank = 14,
    .bid = bid,
    .probe = probe_flax,
};
