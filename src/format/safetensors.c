/* safetensors: a length, a JSON header, and dense data that the header must cover exactly. */
#include "base/limit.h"
#include "base/map.h"
#include "format/format.h"
#include "syntax/json_tree.h"

enum { LENGTH_BYTES = 8 };

static const Dtype *dtype_of(const char *code)
{
    static const char *const names[][2] = {
        {"F32", "float32"},
        {"BF16", "bfloat16"},
        {"F16", "float16"},
        {"F64", "float64"},
        {"BOOL", "bool"},
        {"U8", "uint8"},
        {"I8", "int8"},
        {"U16", "uint16"},
        {"I16", "int16"},
        {"U32", "uint32"},
        {"I32", "int32"},
        {"U64", "uint64"},
        {"I64", "int64"},
        {"C64", "complex64"},
        {"F8_E5M2", "float8_e5m2"},
        {"F8_E4M3", "float8_e4m3fn"},
        {"F8_E8M0", "float8_e8m0fnu"},
        {"F8_E4M3FNUZ", "float8_e4m3fnuz"},
        {"F8_E5M2FNUZ", "float8_e5m2fnuz"},
        {"F4", "float4_e2m1"},
        {"F6_E2M3", "float6_e2m3"},
        {"F6_E3M2", "float6_e3m2"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_is(code, names[i][0]))
            return dtype_named(names[i][1]);
    return dtype_unknown();
}

static Bid bid(const Probe *probe)
{
    if (probe->head_length <= LENGTH_BYTES)
        return BID_NONE;
    size_t at = LENGTH_BYTES;
    while (at + 1 < probe->head_length && probe->head[at] && strchr(" \t\r\n", probe->head[at]))
        at++;
    uint64_t length = load_le(probe->head, LENGTH_BYTES);
    if (probe->head[at] != '{')
        return probe_is_as_named(probe) && length && range_fits(LENGTH_BYTES, length, probe->source->size) ? BID_WEAK
                                                                                                           : BID_NONE;
    if (probe_is_as_named(probe))
        return BID_MAGIC;
    bool opens_header =
        at + 1 == probe->head_length || (probe->head[at + 1] && strchr("\"} \t\r\n", probe->head[at + 1]));
    bool plausible = length > 1 && (length <= probe->source->size || length <= limit_value(LIMIT_HEADER_BYTES));
    return opens_header && plausible ? BID_MAGIC : BID_NONE;
}

typedef struct {
    Probe *probe;
    JsonReader json;
    Arena arena;
    VEC(uint64_t) offsets; /* of each tensor, in the file */
    Views scales;          /* second views of the bytes that are exponents */
    uint64_t data_start;
    bool has_metadata;
} Header;

typedef struct {
    uint64_t values[MOST_DIMENSIONS];
    size_t count;
    bool is_read;
} Integers;

typedef struct {
    const char *name;
    const Dtype *dtype;
    Integers shape, range;
} Record;

/* The reference reader takes only plain integers: not 1.0, and not "1". */
static bool read_integers(Header *header, const JsonValue *list, Integers *integers)
{
    if (list->kind != DOC_LIST || integers->is_read)
        return false;
    integers->is_read = true;
    for (JsonValue item; json_next(&header->json, list, &item);) {
        const char *text = item.text;
        if (!within_limit(&header->probe->fault, LIMIT_RANK, integers->count + 1) || item.kind != DOC_NUMBER ||
            !parse_digits(&text, &integers->values[integers->count++]) || *text)
            return false;
    }
    return true;
}

static bool read_field(Header *header, const JsonValue *field, Record *record)
{
    if (text_is(field->key, "shape"))
        return read_integers(header, field, &record->shape);
    if (text_is(field->key, "data_offsets"))
        return read_integers(header, field, &record->range);
    if (!text_is(field->key, "dtype"))
        return true;
    if (field->kind != DOC_TEXT || record->dtype)
        return false;
    record->dtype = dtype_of(field->text);
    if (record->dtype == dtype_unknown())
        probe_skip(header->probe, "%.200s has the unknown type %.40s", record->name, field->text);
    return true;
}

static bool read_record(Header *header, const JsonValue *item, Record *record)
{
    if (item->kind != DOC_MAP)
        return false;
    for (JsonValue field; json_next(&header->json, item, &field);)
        if (!read_field(header, &field, record))
            return false;
    const uint64_t *range = record->range.values;
    return !header->json.failed && record->dtype && record->shape.is_read && record->range.count == 2 &&
           range[0] <= range[1] && range[1] <= UINT64_MAX - header->data_start;
}

static bool read_tensor(Header *header, const JsonValue *item)
{
    Probe *probe = header->probe;
    size_t name_length = strlen(item->key);
    char *name = arena_copy(&header->arena, item->key, name_length + 1, 1);
    if (!name)
        return false;
    stream_hide_secrets(&probe->stream, name, name_length);
    Record record = {.name = name};
    if (!read_record(header, item, &record))
        return fail(&probe->fault, FAULT_MALFORMED, "the record of %.200s is malformed", record.name);
    Tensor *tensor = probe_add_tensor(probe, record.name, record.dtype, record.shape.values, record.shape.count);
    if (!tensor)
        return false;
    uint64_t length = record.range.values[1] - record.range.values[0];
    if (!record.dtype->unit_bytes)
        tensor->bytes = length;
    if (tensor->bytes != length || tensor->elements % record.dtype->unit_elements)
        return fail(&probe->fault, FAULT_MALFORMED, "%.200s has %s bytes, but its shape and type need %s", record.name,
                    show_grouped(length).text, show_grouped(tensor->bytes).text);
    return PUSH(&header->arena, &header->offsets, header->data_start + record.range.values[0]);
}

static bool read_metadata(Header *header, const JsonValue *metadata)
{
    Probe *probe = header->probe;
    DocItems items = {0};
    if (header->has_metadata)
        return fail(&probe->fault, FAULT_MALFORMED, "duplicate key \"__metadata__\"");
    header->has_metadata = true;
    bool is_all_text = metadata->kind == DOC_NULL || metadata->kind == DOC_MAP;
    for (JsonValue item; is_all_text && json_next(&header->json, metadata, &item);) {
        is_all_text = item.kind == DOC_TEXT;
        const Doc *value = doc_scalar(probe->arena, DOC_TEXT, text_clone(probe->arena, item.text), 0);
        if (!value || !within_limit(&probe->fault, LIMIT_VALUES, items.count + 1) ||
            !PUSH(&header->arena, &items, (DocItem){text_clone(probe->arena, item.key), value}))
            return false;
    }
    if (!is_all_text)
        return fail(&probe->fault, FAULT_MALFORMED, "__metadata__ holds something other than text");
    probe->inventory->metadata = json_container(probe->arena, DOC_MAP, items.items, items.count, 0, &probe->fault);
    return probe->inventory->metadata != NULL;
}

static bool read_items(Header *header, uint64_t length)
{
    JsonValue root;
    if (!json_start(&header->json, &header->probe->stream, length, JSON_STRICT, &root))
        return false;
    if (root.kind != DOC_MAP)
        return fail(&header->probe->fault, FAULT_MALFORMED, "not a JSON object");
    for (JsonValue item; json_next(&header->json, &root, &item);) {
        bool is_read = text_is(item.key, "__metadata__") ? read_metadata(header, &item) : read_tensor(header, &item);
        if (!is_read)
            return false;
    }
    return json_finish(&header->json);
}

static bool read_header(Header *header)
{
    Probe *probe = header->probe;
    uint64_t length;
    if (!stream_le(&probe->stream, LENGTH_BYTES, &length))
        return false;
    if (length > stream_left(&probe->stream))
        return fail(&probe->fault, FAULT_TRUNCATED, "it ends inside its header of %s bytes", show_grouped(length).text);
    header->data_start = LENGTH_BYTES + length;
    if (within_limit(&probe->fault, LIMIT_HEADER_BYTES, length) && read_items(header, length))
        return true;
    if (probe->fault.kind != FAULT_MALFORMED)
        return false;
    /* A line of the header is no line of the file. */
    Fault cause = probe->fault;
    probe->fault = (Fault){0};
    return fail(&probe->fault, FAULT_MALFORMED, "its header: %.300s", cause.text);
}

/* save_model keeps one of a tied pair, and maps the dropped name to the kept one in the metadata. */
static void count_ties(Inventory *inventory, const Map *by_name)
{
    uint64_t elements = inventory->elements;
    EACH_ITEM (item, inventory->metadata) {
        const Tensor *kept = map_get(by_name, item->value->text);
        if (kept && !map_get(by_name, item->key))
            elements = saturating_add(elements, kept->elements);
    }
    inventory->tied_elements = (Count){elements != inventory->elements, elements};
}

/* Microscaled weights keep one E8M0 exponent for every 32 values, most often as a plain byte. The name suggests which
 * values those are, and their size confirms it. */
static bool holds_exponents(Arena *arena, const Tensor *tensor, const Map *by_name)
{
    enum { VALUES_A_SCALE = 32 };
    static const char *const endings[][2] = {
        {"scales", "blocks"}, {"scales", "weight"}, {"_scale", "_packed"}, {"_scale", ""}, {"_scale_inv", ""},
    };
    if (!text_is(tensor->dtype->name, "uint8") || !tensor->elements)
        return false;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (!ends_with_nocase(tensor->name, endings[i][0]))
            continue;
        int stem = (int)(strlen(tensor->name) - strlen(endings[i][0]));
        const Tensor *values = map_get(by_name, text_format(arena, "%.*s%s", stem, tensor->name, endings[i][1]));
        if (!values)
            continue;
        /* An integer type packs two values into each byte. */
        uint64_t count =
            dtype_is_float(values->dtype) ? values->elements : saturating_add(values->bytes, values->bytes);
        if (count % VALUES_A_SCALE == 0 && count / VALUES_A_SCALE == tensor->elements)
            return true;
    }
    return false;
}

/* The tensor keeps the type that the file gives it, and its bytes are scanned once more as what they mean. */
static void find_exponents(Header *header, const Map *by_name)
{
    Probe *probe = header->probe;
    for (size_t i = 0; i < header->offsets.count && !probe->fault.kind; i++) {
        const Tensor *bytes = probe->inventory->tensors.items[i];
        if (!holds_exponents(&header->arena, bytes, by_name))
            continue;
        const Dtype *exponent = dtype_named("float8_e8m0fnu");
        Tensor *scales = probe_add_other(probe, TENSOR_CONSTANT, bytes->name, exponent, bytes->shape, bytes->rank);
        if (scales)
            PUSH(&header->arena, &header->scales, dense_view(scales, header->offsets.items[i]));
    }
}

static bool match_names(Header *header)
{
    Probe *probe = header->probe;
    const Tensors *tensors = &probe->inventory->tensors;
    Arena arena = {0};
    Map by_name = {0};
    map_reserve(&arena, &by_name, tensors->count);
    for (size_t i = 0; i < tensors->count && !arena.failed && !probe->fault.kind; i++) {
        map_put(&arena, &by_name, tensors->items[i]->name, tensors->items[i]);
        if (by_name.count == i)
            fail(&probe->fault, FAULT_MALFORMED, "its header has the duplicate key \"%.200s\"",
                 tensors->items[i]->name);
    }
    count_ties(probe->inventory, &by_name);
    find_exponents(header, &by_name);
    arena_discard(&arena, probe->arena);
    return !probe->fault.kind;
}

static bool place_tensors(const Header *header)
{
    Probe *probe = header->probe;
    size_t count = header->offsets.count;
    Views ranges = {NEW_ARRAY(probe->scratch, View, count), count, count};
    if (!ranges.items)
        return false;
    for (size_t i = 0; i < count; i++)
        ranges.items[i] = dense_view(probe->inventory->tensors.items[i], header->offsets.items[i]);
    views_sort(&ranges);
    uint64_t end = header->data_start;
    probe->pass.views = (Views){.items = ranges.items, .capacity = count};
    EACH (const View, range, &ranges) {
        if (range->offset != end)
            return fail(&probe->fault, FAULT_MALFORMED, "%.200s %s", range->tensor->name,
                        range->offset < end ? "overlaps another tensor" : "follows a gap in the data");
        end += range->length;
        /* This keeps some of the ranges in their own array. */
        probe_add_view(probe, &probe->pass.views, *range);
    }
    EACH (const View, scales, &header->scales)
        probe_add_view(probe, &probe->pass.views, *scales);
    return probe_expect_end(probe, end, 0);
}

static bool probe_safetensors(Probe *probe)
{
    probe_claim(probe);
    probe->inventory->weights_at = "<root>";
    probe->inventory->metadata = doc_container(probe->arena, DOC_MAP, NULL, 0, 0);
    Header header = {.probe = probe};
    bool is_read = read_header(&header) && match_names(&header) && place_tensors(&header);
    arena_discard(&header.arena, probe->arena);
    return is_read;
}

const Format format_safetensors = {
    .name = "safetensors",
    .endings = WORDS(".safetensors"),
    .rank = 60,
    .traits = FORMAT_HOLDS_STATE_DICT,
    .bid = bid,
    .probe = probe_safetensors,
};
