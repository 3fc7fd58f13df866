/* safetensors: a length, a JSON header, and dense data that the header must cover exactly. */
#include "base/limit.h"
#include "base/map.h"
#include "format/format.h"
#include "syntax/encoding.h"
#include "syntax/json.h"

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
    return NULL;
}

static Bid bid(const Probe *probe)
{
    if (probe->head_length <= LENGTH_BYTES)
        return BID_NONE;
    size_t at = LENGTH_BYTES;
    while (at + 1 < probe->head_length && probe->head[at] && strchr(" \t\r\n", probe->head[at]))
        at++;
    if (probe->head[at] != '{')
        return BID_NONE;
    uint64_t length = load_le(probe->head, LENGTH_BYTES);
    if (probe_is_as_named(probe))
        return BID_MAGIC;
    bool opens_header =
        at + 1 == probe->head_length || (probe->head[at + 1] && strchr("\"} \t\r\n", probe->head[at + 1]));
    bool plausible = length > 1 && (length <= probe->source->size || length <= limit_value(LIMIT_HEADER_BYTES));
    return opens_header && plausible ? BID_MAGIC : BID_NONE;
}

/* The reference reader takes only plain integers: not 1.0, and not "1". */
static bool read_integers(const Doc *list, uint64_t *values)
{
    EACH_ITEM (item, list) {
        const char *text = item->value->text;
        if (item->value->kind != DOC_NUMBER || !parse_digits(&text, values++) || *text)
            return false;
    }
    return doc_is(list, DOC_LIST);
}

static bool read_tensor(Probe *probe, const DocItem *item, uint64_t data_start, Views *ranges)
{
    const Doc *code = doc_get(item->value, "dtype");
    const Doc *shape = doc_get(item->value, "shape");
    const Doc *offsets = doc_get(item->value, "data_offsets");
    uint64_t dimensions[MOST_DIMENSIONS];
    uint64_t range[2] = {0};
    if (shape && !within_limit(&probe->fault, LIMIT_RANK, shape->count))
        return false;
    if (!doc_is(code, DOC_TEXT) || !shape || !read_integers(shape, dimensions) || !offsets || offsets->count != 2 ||
        !read_integers(offsets, range) || range[0] > range[1] || range[1] > UINT64_MAX - data_start)
        return fail(&probe->fault, FAULT_MALFORMED, "the header's record of %.200s is malformed", item->key);
    const Dtype *dtype = dtype_of(code->text);
    if (!dtype)
        return fail(&probe->fault, FAULT_MALFORMED, "%.200s has the unknown type %.40s", item->key, code->text);
    Tensor *tensor = probe_add_tensor(probe, item->key, dtype, dimensions, shape->count);
    if (!tensor)
        return false;
    if (tensor->bytes != range[1] - range[0] || tensor->elements % dtype->unit_elements)
        return fail(&probe->fault, FAULT_MALFORMED, "%.200s has %s bytes, but its shape and type need %s", item->key,
                    show_grouped(range[1] - range[0]).text, show_grouped(tensor->bytes).text);
    return PUSH(probe->scratch, ranges, dense_view(tensor, data_start + range[0]));
}

/* save_model keeps one of a tied pair, and maps the dropped name to the kept one in the metadata. */
static void count_ties(Probe *probe, const Doc *header)
{
    Inventory *inventory = probe->inventory;
    Map by_name = {0};
    uint64_t elements = inventory->elements;
    EACH_ITEM (item, inventory->metadata) {
        if (!doc_get(header, item->value->text) || doc_get(header, item->key))
            continue;
        for (size_t i = by_name.count; i < inventory->tensors.count; i++)
            map_put(probe->scratch, &by_name, inventory->tensors.items[i]->name, inventory->tensors.items[i]);
        const Tensor *kept = map_get(&by_name, item->value->text);
        elements = saturating_add(elements, kept ? kept->elements : 0);
    }
    inventory->tied_elements = (Count){elements != inventory->elements, elements};
}

static bool read_metadata(Probe *probe, const Doc *metadata)
{
    DocItems items = {0};
    bool all_text = doc_is_absent(metadata) || metadata->kind == DOC_MAP;
    for (size_t i = 0; all_text && metadata && i < metadata->count; i++) {
        const DocItem *item = &metadata->items[i];
        all_text = item->value->kind == DOC_TEXT;
        const Doc *value = doc_scalar(probe->arena, DOC_TEXT, text_clone(probe->arena, item->value->text), 0);
        PUSH(probe->scratch, &items, (DocItem){text_clone(probe->arena, item->key), value});
    }
    if (!all_text)
        return fail(&probe->fault, FAULT_MALFORMED, "its __metadata__ holds something other than text");
    probe->inventory->metadata = doc_container(probe->arena, DOC_MAP, items.items, items.count, 0);
    return probe->inventory->metadata != NULL;
}

static bool read_tensors(Probe *probe, const Doc *header, uint64_t data_start)
{
    Views ranges = {0};
    EACH_ITEM (item, header)
        if (!text_is(item->key, "__metadata__") && !read_tensor(probe, item, data_start, &ranges))
            return false;
    views_sort(&ranges);
    uint64_t end = data_start;
    EACH (const View, range, &ranges) {
        if (range->offset != end)
            return fail(&probe->fault, FAULT_MALFORMED, "%.200s %s", range->tensor->name,
                        range->offset < end ? "overlaps another tensor" : "follows a gap in the data");
        end += range->length;
    }
    probe->pass.views = ranges;
    return probe_expect_end(probe, end, 0);
}

static const Doc *read_header(Probe *probe, Arena *arena)
{
    uint64_t length;
    if (!stream_le(&probe->stream, LENGTH_BYTES, &length))
        return NULL;
    if (length > stream_left(&probe->stream)) {
        fail(&probe->fault, FAULT_TRUNCATED, "it ends inside its header of %s bytes", show_grouped(length).text);
        return NULL;
    }
    const char *text =
        within_limit(&probe->fault, LIMIT_HEADER_BYTES, length) ? stream_text(&probe->stream, arena, length) : NULL;
    if (!text)
        return NULL;
    Fault fault = {0};
    const Doc *header =
        require_utf8(text, (size_t)length, &fault) ? json_parse(arena, text, (size_t)length, false, &fault) : NULL;
    if (fault.kind)
        fail(&probe->fault, fault.kind, "its header: %.300s", fault.text);
    return header;
}

static bool probe_safetensors(Probe *probe)
{
    probe_claim(probe);
    probe->inventory->weights_at = "<root>";
    Arena header_arena = {0};
    const Doc *header = read_header(probe, &header_arena);
    bool read = header && read_metadata(probe, doc_get(header, "__metadata__")) &&
                read_tensors(probe, header, probe->stream.position);
    if (read)
        count_ties(probe, header);
    arena_discard(&header_arena, probe->arena);
    return read;
}

const Format format_safetensors = {
    .name = "safetensors",
    .endings = WORDS(".safetensors"),
    .rank = 60,
    .bid = bid,
    .probe = probe_safetensors,
};
