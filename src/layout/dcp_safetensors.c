/*
 * torch.distributed.checkpoint's safetensors writer: `shard-R-model-I-of-N.safetensors`, with ranks from 1 and no
 * index. A rank writes no file where it has no chunk, so a gap proves nothing; but the chunks of each tensor must fill
 * it.
 */
#include "base/path.h"
#include "layout/ranks.h"
#include "syntax/json.h"

enum { RANK, NUMBER, TOTAL, NAME_NUMBERS };

/* The box that the chunks seen so far reach to, and how much of it they fill. */
typedef struct {
    const char *name;
    uint64_t *extent;
    size_t rank;
    uint64_t elements;
} Coverage;

typedef struct {
    Arena *arena;
    Map by_name;
    VEC(Coverage *) tensors;
} Coverages;

static bool parse_name(const char *name, uint64_t numbers[NAME_NUMBERS])
{
    return match_ranks(name, "shard-#-model-#-of-#.safetensors", numbers);
}

static File *find_lead(const Folder *folder)
{
    uint64_t numbers[NAME_NUMBERS];
    EACH (const FolderItem, item, folder)
        if (untaken_file(item) && parse_name(item->name, numbers))
            return item->file;
    return NULL;
}

static bool bid(const Folder *folder)
{
    return find_lead(folder) != NULL;
}

static void cover(Coverages *coverages, const Tensor *chunk, const Doc *offsets)
{
    Arena *arena = coverages->arena;
    Coverage *coverage = map_get(&coverages->by_name, chunk->name);
    if (!coverage) {
        coverage = NEW(arena, Coverage);
        if (!coverage || !PUSH(arena, &coverages->tensors, coverage))
            return;
        *coverage = (Coverage){chunk->name, NEW_ARRAY(arena, uint64_t, chunk->rank), chunk->rank, 0};
        map_put(arena, &coverages->by_name, chunk->name, coverage);
    }
    if (!coverage->extent || !doc_is(offsets, DOC_LIST) || offsets->count != chunk->rank ||
        chunk->rank != coverage->rank)
        return;
    for (size_t i = 0; i < chunk->rank; i++) {
        uint64_t end = saturating_add(doc_count(offsets->items[i].value).value, chunk->shape[i]);
        coverage->extent[i] = max_u64(coverage->extent[i], end);
    }
    coverage->elements = saturating_add(coverage->elements, chunk->elements);
}

static void cover_file(Coverages *coverages, const Inventory *inventory)
{
    const char *text = doc_text(doc_get(inventory->metadata, "DCP_SHARDING_INFO"));
    Arena scratch = {0};
    const Doc *places = text ? json_parse(&scratch, text, strlen(text), false, &(Fault){0}) : NULL;
    for (size_t i = 0; places && i < inventory->tensors.count; i++) {
        const Tensor *chunk = inventory->tensors.items[i];
        if (chunk->elements && chunk->rank)
            cover(coverages, chunk, doc_get(doc_get(places, chunk->name), "saved_offsets"));
    }
    arena_discard(&scratch, coverages->arena);
}

static const Coverage *find_unfilled(Arena *arena, const Model *model)
{
    Coverages coverages = {.arena = arena};
    EACH (const Part, part, &model->parts)
        cover_file(&coverages, part->file->inventory);
    for (size_t i = 0; i < coverages.tensors.count && !arena->failed; i++) {
        const Coverage *coverage = coverages.tensors.items[i];
        uint64_t whole;
        if (shape_elements(coverage->extent, coverage->rank, &whole) && coverage->elements < whole)
            return coverage;
    }
    return NULL;
}

/* The first name that the folder lacks, up to its highest rank. */
static const char *first_absent(Arena *arena, const Folder *folder, const uint64_t highest[NAME_NUMBERS])
{
    unsigned long long total = highest[TOTAL];
    for (unsigned long long i = 0; i / total < highest[RANK] && !arena->failed; i++) {
        const char *name =
            text_format(arena, "shard-%05llu-model-%05llu-of-%05llu.safetensors", i / total + 1, i % total + 1, total);
        if (!folder_item(folder, name))
            return path_join(arena, folder->path, name);
    }
    return NULL;
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    Model *model = model_start(assembler, find_lead(folder), ROLE_CHECKPOINT);
    if (!model)
        return;
    uint64_t highest[NAME_NUMBERS] = {[TOTAL] = 1};
    uint64_t numbers[NAME_NUMBERS];
    EACH (const FolderItem, item, folder) {
        if (!parse_name(item->name, numbers))
            continue;
        model_add_part(assembler, model, path_join(assembler->arena, folder->path, item->name), ROLE_CHECKPOINT);
        for (size_t i = 0; i < NAME_NUMBERS; i++)
            highest[i] = max_u64(highest[i], numbers[i]);
    }
    model->fills_folder = ranks_fill_folder(model);
    model_finish(assembler, model);
    const Coverage *unfilled = model->has_every_part ? find_unfilled(assembler->arena, model) : NULL;
    const char *absent = unfilled ? first_absent(assembler->arena, folder, highest) : NULL;
    if (absent && !model_add_part(assembler, model, absent, ROLE_CHECKPOINT))
        model_add_flaw(assembler, model, RULE_PART_MISSING, absent,
                       "%s is missing, and the other ranks' chunks do not fill %.200s", absent, unfilled->name);
    finish_cut_model(assembler, model, unfilled ? (Count){0} : model->elements);
    excuse_empty_shares(model);
}

const Layout layout_dcp_safetensors = {.name = "torch.distributed.checkpoint", .bid = bid, .assemble = assemble};
