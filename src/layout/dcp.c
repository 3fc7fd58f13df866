/*
 * torch.distributed.checkpoint: .metadata names each chunk of each tensor, and the range of a .distcp file that holds
 * it. Those files are read by themselves, so their tensors get their names and kinds here.
 */
#include "base/path.h"
#include "layout/assembler.h"
#include "names/classify.h"

#define INDEX ".metadata"
#define FSDP_MODEL "pytorch_model_fsdp_0"

enum { MOST_NAMED = 3 };

typedef struct {
    const char *path;
    File *file; /* NULL if it was not read */
    bool has_flaw;
    DocItems values;
} DataFile;

typedef struct {
    Assembler *assembler;
    Model *model;
    Map files_by_name;
    VEC(DataFile *) files;
    Strings missing;
} DcpJoin;

static bool is_data_file(const FolderItem *item)
{
    if (item->file)
        return format_has(item->file->name.format, FORMAT_HOLDS_CHUNKS);
    return format_has(classify(item->name).format, FORMAT_HOLDS_CHUNKS);
}

static bool is_index(const File *file)
{
    return file && file->inventory && format_has(file->inventory->format, FORMAT_LISTS_CHUNKS);
}

static bool bid(const Folder *folder)
{
    EACH (const FolderItem, item, folder)
        if (item->file && (is_data_file(item) || is_index(item->file)))
            return true;
    return false;
}

static DataFile *data_file_for(DcpJoin *join, const File *index, const char *name)
{
    Arena *arena = join->assembler->arena;
    DataFile *data = map_get(&join->files_by_name, name);
    if (data)
        return data;
    data = NEW(arena, DataFile);
    if (!data || !PUSH(arena, &join->files, data))
        return NULL;
    map_put(arena, &join->files_by_name, name, data);
    data->path = path_join(arena, join->model->folder, path_normalise(arena, name, false));
    if (*name == '/' || path_escapes(data->path)) {
        model_add_flaw(join->assembler, join->model, RULE_PATH_UNSAFE, index->path,
                       "%s names %.200s, which leaves the release folder", index->path, name);
        return data;
    }
    if (!model_add_part(join->assembler, join->model, data->path, ROLE_SHARD))
        PUSH(arena, &join->missing, data->path);
    const FolderItem *item = folder_item(join->model->beside, name);
    data->file = item && item->file && item->file->presence == PRESENCE_READ ? item->file : NULL;
    return data;
}

static const StoredChunk *chunk_at(const Inventory *inventory, uint64_t offset)
{
    size_t low = 0;
    size_t high = inventory->chunks.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (inventory->chunks.items[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < inventory->chunks.count && inventory->chunks.items[low].offset == offset
               ? &inventory->chunks.items[low]
               : NULL;
}

static bool is_as_listed(const StoredChunk *listed, const StoredChunk *found)
{
    if (!found || found->length != listed->length)
        return false;
    if (!listed->tensor)
        return true;
    return found->tensor && (!listed->elements.known || listed->elements.value == found->tensor->elements);
}

static void flag_chunk(DcpJoin *join, const File *index, DataFile *data, const StoredChunk *listed)
{
    if (data->has_flaw)
        return;
    data->has_flaw = true;
    uint64_t size = data->file->found.bytes;
    if (!range_fits(listed->offset, listed->length, size))
        model_add_flaw(join->assembler, join->model, RULE_CHECKPOINT_CORRUPT, data->path,
                       "%s is cut short: it has %s bytes, and %s puts %.200s at byte %s", data->path,
                       show_grouped(size).text, index->path, listed->name, show_grouped(listed->offset).text);
    else
        model_add_flaw(join->assembler, join->model, RULE_INDEX_MISMATCH, data->path,
                       "%s does not hold at byte %s the chunk of %.200s that %s lists; is it of another save?",
                       data->path, show_grouped(listed->offset).text, listed->name, index->path);
}

static void join_chunk(DcpJoin *join, const File *index, const StoredChunk *listed)
{
    DataFile *data = data_file_for(join, index, listed->path);
    const File *file = data ? data->file : NULL;
    if (!file || file->damage)
        return;
    bool holds_chunks = file->inventory && format_has(file->inventory->format, FORMAT_HOLDS_CHUNKS);
    if (!holds_chunks && file->content != CONTENT_EMPTY)
        return;
    const StoredChunk *found = holds_chunks ? chunk_at(file->inventory, listed->offset) : NULL;
    if (!is_as_listed(listed, found)) {
        flag_chunk(join, index, data, listed);
        return;
    }
    if (found->tensor) {
        found->tensor->name = listed->name;
        found->tensor->kind = listed->tensor ? listed->tensor->kind : TENSOR_STATE;
    }
    bool is_weight = listed->tensor && listed->tensor->kind == TENSOR_WEIGHT;
    if (found->value && found->value->kind != DOC_OPAQUE && !is_weight && !strchr(listed->name, '.'))
        PUSH(join->assembler->arena, &data->values, (DocItem){listed->name, found->value});
}

/* Moves the chunks of weights to where every other format has its weights. */
static void sort_out_weights(Arena *arena, const DataFile *data)
{
    Inventory *inventory = data->file && !data->file->damage ? data->file->inventory : NULL;
    if (!inventory || !format_has(inventory->format, FORMAT_HOLDS_CHUNKS))
        return;
    Tensors *others = &inventory->other_tensors;
    size_t kept = 0;
    for (size_t i = 0; i < others->count; i++) {
        Tensor *tensor = others->items[i];
        if (tensor->kind == TENSOR_WEIGHT && tensor->elements && PUSH(arena, &inventory->tensors, tensor))
            inventory->elements = saturating_add(inventory->elements, tensor->elements);
        else if (tensor->elements)
            others->items[kept++] = tensor;
    }
    others->count = kept;
    inventory->weights_at = "chunks";
    inventory->metadata = doc_container(arena, DOC_MAP, data->values.items, data->values.count, 0);
}

static void join_index(DcpJoin *join, const File *index)
{
    Assembler *assembler = join->assembler;
    model_add_part(assembler, join->model, index->path, ROLE_DATA);
    /* Damage to a known format, and a pointer, are reported as they are for any file. */
    if (!is_index(index) && !index->damage && index->content != CONTENT_POINTER)
        model_add_flaw(assembler, join->model, RULE_CHECKPOINT_CORRUPT, index->path,
                       "%s is not the metadata of a checkpoint, so the .distcp files cannot be loaded", index->path);
    if (!is_index(index) || index->damage)
        return;
    EACH (const StoredChunk, listed, &index->inventory->chunks)
        join_chunk(join, index, listed);
}

static void report_missing(DcpJoin *join)
{
    Assembler *assembler = join->assembler;
    const Strings *missing = &join->missing;
    if (missing->count)
        model_add_flaw(assembler, join->model, RULE_PART_MISSING, missing->items[0],
                       "%s %s missing, of the %s file%s that the checkpoint's metadata names",
                       text_list(assembler->arena, missing, MOST_NAMED), missing->count == 1 ? "is" : "are",
                       show_grouped(join->files.count).text, plural(join->files.count));
}

/* Ranks that saved without talking to each other write an index each, as `__0.metadata`. */
static bool is_named_as_index(const char *name)
{
    return text_is(name, INDEX) || (starts_with(name, "__") && ends_with_nocase(name, INDEX));
}

static void require_index(DcpJoin *join, const Folder *folder)
{
    Assembler *assembler = join->assembler;
    EACH (const FolderItem, item, folder)
        if (is_named_as_index(item->name))
            return;
    const char *path = path_join(assembler->arena, folder->path, INDEX);
    if (model_add_part(assembler, join->model, path, ROLE_DATA))
        return;
    Flaw *flaw = model_add_flaw(assembler, join->model, RULE_PART_MISSING, path,
                                "%s is missing, and without it the .distcp files cannot be loaded", path);
    if (flaw)
        flaw->hint = "it is hidden, and written last: copy hidden files too, or see whether the save finished";
}

/* Under FSDP, Trainer saves `optimizer_0` beside `pytorch_model_fsdp_0`; either folder is whole without the other. */
static void require_model_beside(Assembler *assembler, Model *model, const Folder *folder)
{
    const Folder *step = folder->parent;
    if (!text_is(path_basename(folder->path), "optimizer_0") || !folder_item(step, "trainer_state.json") ||
        folder_item(step, FSDP_MODEL) || folder_has_weights(step))
        return;
    const char *path = path_join(assembler->arena, step->path, FSDP_MODEL);
    if (is_listed_at_or_beneath(assembler, path))
        return;
    Flaw *flaw = model_add_flaw(assembler, model, RULE_PART_MISSING, path,
                                "%s is missing, so that step has an optimizer and no weights", path);
    if (flaw)
        flaw->is_only_implied = true;
}

static File *find_lead(const Folder *folder)
{
    File *index = untaken_file(folder_item(folder, INDEX));
    if (index)
        return index;
    EACH (const FolderItem, item, folder)
        if (untaken_file(item) && is_data_file(item) && item->file->content != CONTENT_EMPTY)
            return item->file;
    return NULL;
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    File *lead = find_lead(folder);
    DcpJoin join = {.assembler = assembler, .model = lead ? model_start(assembler, lead, ROLE_CHECKPOINT) : NULL};
    Model *model = join.model;
    if (!model)
        return;
    model->fills_folder = model->is_cut_by_rank = true;
    EACH (const FolderItem, item, folder)
        if (item->file && item->file->presence == PRESENCE_READ &&
            (is_named_as_index(item->name) || is_index(item->file)))
            join_index(&join, item->file);
    require_index(&join, folder);
    report_missing(&join);
    for (size_t i = 0; i < join.files.count; i++)
        sort_out_weights(assembler->arena, join.files.items[i]);
    /* A rank with nothing to save leaves an empty file, which the index does not name. */
    EACH (const FolderItem, item, folder)
        if (untaken_file(item) && is_data_file(item))
            model_add_part(assembler, model, path_join(assembler->arena, folder->path, item->name), ROLE_COMPANION);
    model_finish(assembler, model);

    /* The index has each tensor whole, and counts it whichever files were read. */
    const FolderItem *item = folder_item(folder, INDEX);
    const File *index = item && is_index(item->file) && !item->file->damage ? item->file : NULL;
    model->tensors = (Tensors){0};
    for (size_t i = 0; i < join.files.count; i++) {
        const File *file = join.files.items[i]->file;
        for (size_t at = 0; file && file->inventory && at < file->inventory->tensors.count; at++)
            PUSH(assembler->arena, &model->tensors, file->inventory->tensors.items[at]);
    }
    model->elements =
        index && index->inventory->elements && !model->flaws.count ? count_of(index->inventory->elements) : (Count){0};
    model->tied_elements = model->elements;
    require_model_beside(assembler, model, folder);
}

const Layout layout_dcp = {.name = "torch.distributed.checkpoint", .bid = bid, .assemble = assemble};
