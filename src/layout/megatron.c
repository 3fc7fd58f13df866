/* Megatron-LM's own format: a folder for each rank, `mp_rank_TT` with `_PPP` and `_EEE` for pipelines and experts. */
#include "base/path.h"
#include "layout/ranks.h"

enum { TENSOR_AXIS, PIPELINE_AXIS, EXPERT_AXIS, AXES };

/* How many ranks there are along each number in the folders' names. */
typedef struct {
    size_t axes;
    uint64_t sizes[AXES];
} RankGrid;

/* How many numbers the name has; 0 if it is no rank's. */
static size_t parse_rank(const char *name, uint64_t numbers[AXES])
{
    static const char *const patterns[AXES] = {"mp_rank_#", "mp_rank_#_#", "mp_rank_#_#_#"};
    for (size_t i = 0; i < AXES; i++)
        if (match_ranks(name, patterns[i], numbers))
            return i + 1;
    return 0;
}

static bool bid(const Folder *folder)
{
    uint64_t numbers[AXES];
    EACH (const FolderItem, item, folder)
        if (item->is_folder && parse_rank(item->name, numbers))
            return true;
    return false;
}

static const Folder *rank_folder(Assembler *assembler, const Folder *folder, const FolderItem *item)
{
    uint64_t numbers[AXES];
    if (!item->is_folder || !parse_rank(item->name, numbers))
        return NULL;
    return plan_folder(assembler->plan, path_join(assembler->arena, folder->path, item->name));
}

static File *find_lead(Assembler *assembler, const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        const Folder *rank = rank_folder(assembler, folder, item);
        File *file = untaken_file(folder_item(rank, "model_optim_rng.pt"));
        if (!file)
            file = untaken_file(folder_item(rank, "model_rng.pt"));
        if (file)
            return file;
    }
    return NULL;
}

static uint64_t stated_size(const File *lead, const char *key)
{
    const Inventory *inventory = undamaged_inventory(lead);
    return inventory ? doc_count(doc_get(inventory->config, key)).value : 0;
}

static RankGrid measure_grid(const Folder *folder, const File *lead)
{
    uint64_t numbers[AXES];
    RankGrid grid = {.axes = parse_rank(path_basename(lead->folder->path), numbers), .sizes = {1, 1, 1}};
    EACH (const FolderItem, item, folder) {
        if (parse_rank(item->name, numbers) != grid.axes)
            continue;
        for (size_t i = 0; i < grid.axes; i++)
            grid.sizes[i] = max_u64(grid.sizes[i], numbers[i] + 1);
    }
    /* An axis of one rank is left out of the names, so the second number may be the experts'. */
    uint64_t stated[AXES] = {stated_size(lead, "tensor_model_parallel_size")};
    uint64_t pipeline = stated_size(lead, "pipeline_model_parallel_size");
    stated[PIPELINE_AXIS] = pipeline;
    stated[pipeline > 1 ? EXPERT_AXIS : PIPELINE_AXIS] = stated_size(lead, "expert_model_parallel_size");
    for (size_t i = 0; i < grid.axes; i++)
        grid.sizes[i] = max_u64(grid.sizes[i], stated[i]);
    return grid;
}

static const char *rank_name(Arena *arena, const RankGrid *grid, const uint64_t numbers[AXES])
{
    const char *name = text_format(arena, "mp_rank_%02llu", (unsigned long long)numbers[TENSOR_AXIS]);
    for (size_t i = 1; i < grid->axes; i++)
        name = text_format(arena, "%s_%03llu", name, (unsigned long long)numbers[i]);
    return name;
}

static void require_grid(RankRoll *roll, const Folder *folder, const RankGrid *grid)
{
    Arena *arena = roll->assembler->arena;
    const uint64_t *sizes = grid->sizes;
    uint64_t total = saturating_mul(saturating_mul(sizes[TENSOR_AXIS], sizes[PIPELINE_AXIS]), sizes[EXPERT_AXIS]);
    for (uint64_t i = 0; i < total; i++) {
        uint64_t rest = i / sizes[EXPERT_AXIS];
        uint64_t numbers[AXES] = {rest / sizes[PIPELINE_AXIS], rest % sizes[PIPELINE_AXIS], i % sizes[EXPERT_AXIS]};
        const char *rank = path_join(arena, folder->path, rank_name(arena, grid, numbers));
        if (!rank_roll_add(roll, path_join(arena, rank, path_basename(roll->model->lead->path)), ROLE_CHECKPOINT))
            break;
    }
    rank_roll_report(roll, text_format(arena, "Megatron saved this model on %s ranks", show_grouped(total).text));
}

/* The distributed optimizer's state lies beside each rank's file. */
static void add_remaining_files(Assembler *assembler, Model *model, const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        const Folder *rank = rank_folder(assembler, folder, item);
        for (size_t i = 0; rank && i < rank->count; i++) {
            const File *file = untaken_file(&rank->items[i]);
            if (!file || !file_could_be_model(file))
                continue;
            bool is_rank = text_is(rank->items[i].name, path_basename(model->lead->path));
            model_add_part(assembler, model, file->path, is_rank ? ROLE_CHECKPOINT : ROLE_COMPANION);
        }
    }
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    File *lead = find_lead(assembler, folder);
    Model *model = lead ? model_start(assembler, lead, ROLE_CHECKPOINT) : NULL;
    if (!model)
        return;
    model->folder = folder->path;
    model->fills_folder = true;
    model->step_key = "iteration";
    model->named_step = step_in_folder(folder, "iter_#");
    RankGrid grid = measure_grid(folder, lead);
    bool has_experts = stated_size(lead, "expert_model_parallel_size") > 1 || grid.axes == AXES;
    /* Experts have a tensor-parallel size of their own, and then not every pair of ranks saves a file. */
    if (!has_experts || grid.sizes[TENSOR_AXIS] == 1)
        require_grid(&(RankRoll){.assembler = assembler, .model = model}, folder, &grid);
    add_remaining_files(assembler, model, folder);

    /* The stages of a pipeline add up. Other ranks hold slices and replicas, which nothing in the files tells apart. */
    bool adds_up = grid.sizes[TENSOR_AXIS] == 1 && !has_experts;
    model_finish(assembler, model);
    if (!adds_up || grid.axes > 1)
        finish_cut_model(assembler, model, adds_up ? model->elements : (Count){0});
}

const Layout layout_megatron = {.name = "Megatron", .bid = bid, .assemble = assemble};
