/* `tensors.<name>.{offset, length, shape}`: float32 tensors that tile one blob. Offsets count bytes, lengths elements.
 */
#include "base/limit.h"
#include "base/path.h"
#include "dialect/dialect.h"

typedef struct {
    Loader *loader;
    Entry *entry;
    const Doc *tensors;
    Views *views;
} Table;

static bool bid(const Doc *doc)
{
    const Doc *tensors = doc_get(doc, "tensors");
    EACH_ITEM (tensor, doc_is(tensors, DOC_MAP) ? tensors : NULL)
        if (doc_get(tensor->value, "offset") && doc_get(tensor->value, "length"))
            return true;
    return false;
}

static void table_invalid(const Table *table, uint32_t line, const char *message)
{
    PUSH(table->loader->arena, &table->entry->defects, (Defect){RULE_TENSOR_TABLE_INVALID, line, message});
}

static bool read_shape(Arena *arena, const Doc *list, Tensor *tensor)
{
    uint64_t *shape =
        doc_is(list, DOC_LIST) && list->count <= MOST_DIMENSIONS ? NEW_ARRAY(arena, uint64_t, list->count) : NULL;
    for (size_t i = 0; shape && i < list->count; i++) {
        Count size = doc_count(list->items[i].value);
        if (!size.known)
            return false;
        shape[i] = size.value;
    }
    tensor->shape = shape;
    tensor->rank = shape ? (uint8_t)list->count : 0;
    return shape != NULL;
}

/* Returns whether the tensor's place in the blob is known. */
static bool load_tensor(const Table *table, const DocItem *item)
{
    Arena *arena = table->loader->arena;
    uint32_t line = item->value->line;
    Count offset = doc_count(doc_get(item->value, "offset"));
    Count length = doc_count(doc_get(item->value, "length"));
    const char *type = doc_text(doc_get(item->value, "dtype"));
    Tensor *tensor = NEW(arena, Tensor);
    if (!tensor)
        return false;
    *tensor = (Tensor){.name = item->key, .dtype = dtype_named("float32"), .elements = length.value};
    if (type && !word_in_nocase(type, "float32 f32 fp32 float <f4"))
        return fail_at(table->loader->fault, line, "%.100s has the type %.40s; a tensor table holds float32", item->key,
                       type);
    uint64_t end;
    if (!offset.known || !length.known || !read_shape(arena, doc_get(item->value, "shape"), tensor) ||
        !dtype_bytes(tensor->dtype, length.value, &tensor->bytes) || !checked_add(offset.value, tensor->bytes, &end)) {
        table_invalid(table, line,
                      text_format(arena, "%s needs an offset, a length and a shape of whole numbers", item->key));
        return false;
    }
    uint64_t product;
    if (!shape_elements(tensor->shape, tensor->rank, &product) || product != length.value)
        table_invalid(table, line,
                      text_format(arena, "%s has length %s, but its shape %s holds %s", item->key,
                                  show_grouped(length.value).text, shape_describe(arena, tensor),
                                  show_grouped(product).text));
    if (offset.value % tensor->dtype->unit_bytes)
        table_invalid(table, line,
                      text_format(arena, "%s starts at byte %s, which is not aligned to a multiple of 4", item->key,
                                  show_grouped(offset.value).text));
    return PUSH(arena, table->views, dense_view(tensor, offset.value));
}

static void check_tiling(const Table *table)
{
    Arena *arena = table->loader->arena;
    uint64_t end = 0;
    const char *previous = "the start of the blob";
    EACH (const View, view, table->views) {
        const char *name = view->tensor->name;
        uint32_t line = doc_get(table->tensors, name)->line;
        if (view->offset < end && view->length)
            table_invalid(table, line,
                          text_format(arena, "%s overlaps %.200s by %s bytes", name, previous,
                                      show_grouped(min_u64(end - view->offset, view->length)).text));
        else if (view->offset > end)
            table_invalid(table, line,
                          text_format(arena, "a gap of %s bytes lies between %.200s and %s",
                                      show_grouped(view->offset - end).text, previous, name));
        if (view->offset + view->length > end) {
            end = view->offset + view->length;
            previous = name;
        }
    }
}

/* NAME_manifest.json describes NAME_weights.bin. Returns "" for any other name. */
static const char *blob_named_after(Arena *arena, const char *manifest)
{
    const char *stem = manifest ? path_stem(arena, path_normalise(arena, manifest, true)) : "";
    if (!ends_with_nocase(stem, "manifest"))
        return "";
    return text_format(arena, "%.*sweights.bin", (int)(strlen(stem) - strlen("manifest")), stem);
}

static void load_totals(const Table *table, FileClaim *claim)
{
    Loader *loader = table->loader;
    Count total = read_count(loader, table->entry, loader->doc, "total_bytes");
    if (total.known && claim->bytes.known && total.value != claim->bytes.value)
        table_invalid(table, doc_get(loader->doc, "total_bytes")->line,
                      text_format(loader->arena, "total_bytes is %s, but the tensors need %s",
                                  show_grouped(total.value).text, show_grouped(claim->bytes.value).text));
    read_digest(loader, table->entry, doc_get(loader->doc, "sha256"), "sha256", claim);
}

static bool load(Loader *loader)
{
    Table table = {.loader = loader, .tensors = doc_get(loader->doc, "tensors"), .views = NEW(loader->arena, Views)};
    const char *blob = blob_named_after(loader->arena, loader->manifest->path);
    if (!*blob)
        blob = blob_named_after(loader->arena, loader->file->title);
    table.entry = loader_entry(loader, *blob ? path_stem(loader->arena, blob) : "tensors", table.tensors->line);
    if (!table.entry || !table.views || !within_limit(loader->fault, LIMIT_TENSORS, table.tensors->count))
        return false;

    bool all_placed = true;
    EACH_ITEM (item, table.tensors)
        all_placed &= load_tensor(&table, item);
    views_sort(table.views);
    if (all_placed)
        check_tiling(&table);
    FileClaim claim = {
        .path = blob,
        .locate = LOCATE_BLOB,
        .role = ROLE_CHECKPOINT,
        .bytes = {!table.entry->defects.count, views_end(table.views)},
        .line = table.tensors->line,
        .bytes_line = table.tensors->line,
        .table = table.views,
    };
    load_totals(&table, &claim);
    loader_claim(loader, table.entry, claim);
    return true;
}

const Dialect dialect_tensor_table = {
    .name = "tensor-table",
    .traits = {.has_blob = true},
    .bid = bid,
    .load = load,
};
