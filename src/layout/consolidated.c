/* Llama as Meta publishes it: `consolidated.NN.pth` for each model-parallel rank. */
#include "base/path.h"
#include "layout/ranks.h"

/* With more ranks than key-value heads, of which Llama has at least 8, those heads are replicated too. */
enum { MOST_RANKS_WITHOUT_REPLICAS = 8 };

static bool parse_name(const char *name, uint64_t *rank)
{
    return strlen(name) == strlen("consolidated.00.pth") && match_ranks(name, "consolidated.#.pth", rank);
}

static File *find_lead(const Folder *folder)
{
    uint64_t rank;
    EACH (const FolderItem, item, folder)
        if (untaken_file(item) && parse_name(item->name, &rank))
            return item->file;
    return NULL;
}

static bool bid(const Folder *folder)
{
    return find_lead(folder) != NULL;
}

static uint64_t ranks_by_names(const Folder *folder)
{
    uint64_t count = 0;
    uint64_t rank;
    EACH (const FolderItem, item, folder)
        if (parse_name(item->name, &rank))
            count = max_u64(count, rank + 1);
    return count;
}

/* Llama's query matrix is square, and each rank has an equal share of its rows. 0 if there is none to go by. */
static uint64_t ranks_by_shape(const Inventory *inventory)
{
    for (size_t i = 0; inventory && i < inventory->tensors.count; i++) {
        const Tensor *tensor = inventory->tensors.items[i];
        if (text_is(tensor->name, "layers.0.attention.wq.weight") && tensor->rank == 2 && tensor->elements)
            return tensor->shape[1] % tensor->shape[0] ? 0 : tensor->shape[1] / tensor->shape[0];
    }
    return 0;
}

static bool is_sliced(const char *name)
{
    static const char *const endings[] = {".wq.weight", ".wk.weight", ".wv.weight", ".wo.weight",
                                          ".w1.weight", ".w2.weight", ".w3.weight"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (starts_with(name, "layers.") && ends_with_nocase(name, endings[i]))
            return true;
    return word_in(name, "tok_embeddings.weight output.weight");
}

/* Known only where every tensor is one of Llama's, whose matrices are sliced and whose norms are replicated. */
static Count count_whole(const Inventory *inventory, uint64_t ranks)
{
    if (!inventory_is_countable(inventory) || ranks > MOST_RANKS_WITHOUT_REPLICAS)
        return (Count){0};
    uint64_t elements = 0;
    for (size_t i = 0; i < inventory->tensors.count; i++) {
        const Tensor *tensor = inventory->tensors.items[i];
        bool is_replicated =
            ends_with_nocase(tensor->name, "norm.weight") || ends_with_nocase(tensor->name, "rope.freqs");
        if (!is_replicated && !is_sliced(tensor->name))
            return (Count){0};
        elements = saturating_add(elements, saturating_mul(tensor->elements, is_replicated ? 1 : ranks));
    }
    return count_of(elements);
}

static void require_ranks(RankRoll *roll, uint64_t first, uint64_t end)
{
    Arena *arena = roll->assembler->arena;
    for (uint64_t rank = first; rank < end; rank++) {
        const char *name = text_format(arena, "consolidated.%02llu.pth", (unsigned long long)rank);
        if (!rank_roll_add(roll, path_join(arena, roll->model->folder, name), ROLE_CHECKPOINT))
            return;
    }
}

/* Each rank has slices of its own, so two equal files are one that was copied over another. */
static void require_distinct(Assembler *assembler, Model *model)
{
    Map seen = {0};
    EACH (const Part, part, &model->parts) {
        const File *file = part->file;
        if (!undamaged_inventory(file) || !file->found.sha256.known)
            continue;
        const File *equal = map_get_bytes(&seen, file->found.sha256.bytes, sizeof file->found.sha256.bytes);
        map_put_bytes(assembler->arena, &seen, file->found.sha256.bytes, sizeof file->found.sha256.bytes, file);
        Flaw *flaw = equal ? model_add_flaw(assembler, model, RULE_PART_MISSING, file->path,
                                            "%s is a copy of %s, so one rank's slices are missing", file->path,
                                            path_basename(equal->path))
                           : NULL;
        if (flaw)
            flaw->hint = "copy the file again from where it was saved";
    }
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    File *lead = find_lead(folder);
    const Inventory *inventory = undamaged_inventory(lead);
    uint64_t named = ranks_by_names(folder);
    uint64_t ranks = max_u64(named, ranks_by_shape(inventory));
    Model *model = ranks > 1 ? model_start(assembler, lead, ROLE_CHECKPOINT) : NULL;
    if (!model)
        return;
    RankRoll roll = {.assembler = assembler, .model = model};
    require_ranks(&roll, 0, named);
    rank_roll_report(&roll, "the ranks count from 00 with no gap");
    require_ranks(&roll, named, ranks);
    Flaw *flaw = rank_roll_report(&roll, text_format(assembler->arena, "the matrices in %s are one of %s slices",
                                                     path_basename(lead->path), show_grouped(ranks).text));
    /* Another architecture may use the same names for a matrix that is not square. */
    if (flaw)
        flaw->is_only_implied = named == 1;
    if (ranks_by_shape(inventory) > 1)
        require_distinct(assembler, model);
    model->fills_folder = ranks_fill_folder(model);
    finish_cut_model(assembler, model, count_whole(inventory, ranks));
}

const Layout layout_consolidated = {.name = "consolidated ranks", .bid = bid, .assemble = assemble};
