/*
 * DeepSpeed: `mp_rank_MM_model_states.pt` for each model-parallel rank, and under ZeRO a file of optimizer state for
 * each data-parallel rank of each. Under ZeRO-3 the model's files are one for each such rank too, and hold only
 * placeholders: the weights lie flattened in the optimizer's.
 */
#include "base/path.h"
#include "layout/ranks.h"

typedef struct {
    const char *prefix; /* before the data-parallel rank; NULL for files that have none */
    const char *ending;
    Role role;
} FileSeries;

typedef struct {
    uint64_t data, model;
} RankCounts;

enum { PLAIN_MODEL, PARTITIONED_MODEL, OPTIMIZER, BF16_OPTIMIZER, SERIES_COUNT };

static const FileSeries all_series[SERIES_COUNT] = {
    {NULL, "model_states.pt", ROLE_CHECKPOINT},
    {"zero_pp_rank_", "model_states.pt", ROLE_CHECKPOINT},
    {"zero_pp_rank_", "optim_states.pt", ROLE_COMPANION},
    {"bf16_zero_pp_rank_", "optim_states.pt", ROLE_COMPANION},
};

static bool parse_name(const FileSeries *series, const char *name, RankCounts *ranks)
{
    *ranks = (RankCounts){0};
    if (series->prefix) {
        if (!starts_with(name, series->prefix))
            return false;
        name += strlen(series->prefix);
        if (!parse_digits(&name, &ranks->data) || *name++ != '_')
            return false;
    }
    if (!starts_with(name, "mp_rank_"))
        return false;
    name += strlen("mp_rank_");
    return parse_digits(&name, &ranks->model) && *name == '_' && text_is(name + 1, series->ending);
}

/* One more than the highest ranks that the folder has; zeros if it has none of the series. */
static RankCounts count_ranks(const Folder *folder, const FileSeries *series)
{
    RankCounts counts = {0};
    RankCounts ranks;
    EACH (const FolderItem, item, folder)
        if (parse_name(series, item->name, &ranks))
            counts = (RankCounts){max_u64(counts.data, saturating_add(ranks.data, 1)),
                                  max_u64(counts.model, saturating_add(ranks.model, 1))};
    return counts;
}

static File *find_lead(const Folder *folder)
{
    RankCounts ranks;
    for (const FileSeries *series = all_series; series < all_series + SERIES_COUNT; series++)
        EACH (const FolderItem, item, folder)
            if (untaken_file(item) && parse_name(series, item->name, &ranks))
                return item->file;
    return NULL;
}

static bool bid(const Folder *folder)
{
    return find_lead(folder) != NULL;
}

static uint64_t stated_count(const File *lead, const char *key)
{
    const Inventory *inventory = undamaged_inventory(lead);
    return inventory ? doc_count(doc_get(inventory->metadata, key)).value : 0;
}

static void require_series(RankRoll *roll, const FileSeries *series, RankCounts counts)
{
    Arena *arena = roll->assembler->arena;
    uint64_t total = saturating_mul(counts.model, series->prefix ? counts.data : 1);
    for (uint64_t i = 0; i < total; i++) {
        const char *start =
            series->prefix ? text_format(arena, "%s%s_", series->prefix, show_plain(i / counts.model).text) : "";
        const char *name =
            text_format(arena, "%smp_rank_%02llu_%s", start, (unsigned long long)(i % counts.model), series->ending);
        if (!rank_roll_add(roll, path_join(arena, roll->model->folder, name), series->role))
            break;
    }
    rank_roll_report(roll, text_format(arena, "DeepSpeed saved %s on %s rank%s", series->ending,
                                       show_grouped(total).text, plural(total)));
}

/* A pipeline saves each layer, and a mixture each expert, in a file of its own. Returns whether there are any. */
static bool add_layer_files(Assembler *assembler, Model *model, const Folder *folder)
{
    bool has_layers = false;
    EACH (const FolderItem, item, folder) {
        bool is_layer = ends_with_nocase(item->name, "model_states.pt") &&
                        (starts_with(item->name, "layer_") || starts_with(item->name, "expert_"));
        if (is_layer)
            model_add_part(assembler, model, path_join(assembler->arena, folder->path, item->name), ROLE_CHECKPOINT);
        has_layers |= is_layer;
    }
    return has_layers;
}

/* They are alike at every step, and say nothing of the model. */
static void set_placeholders_aside(Model *model)
{
    excuse_empty_shares(model);
    model->tensors = (Tensors){0};
    model->has_every_part = false;
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    File *lead = find_lead(folder);
    Model *model = model_start(assembler, lead, ROLE_CHECKPOINT);
    if (!model)
        return;
    model->step_key = "global_steps";
    model->named_step = step_in_folder(folder, "global_step#");
    RankCounts found[SERIES_COUNT];
    RankCounts counts = {stated_count(lead, "dp_world_size"), stated_count(lead, "mp_world_size")};
    for (size_t i = 0; i < SERIES_COUNT; i++) {
        found[i] = count_ranks(folder, &all_series[i]);
        counts = (RankCounts){max_u64(counts.data, found[i].data), max_u64(counts.model, found[i].model)};
    }
    bool is_partitioned = found[PARTITIONED_MODEL].model > 0;
    bool is_wanted[SERIES_COUNT] = {
        [PLAIN_MODEL] = !is_partitioned,
        [PARTITIONED_MODEL] = is_partitioned,
        [OPTIMIZER] = found[OPTIMIZER].model > 0 || (is_partitioned && !found[BF16_OPTIMIZER].model),
        [BF16_OPTIMIZER] = found[BF16_OPTIMIZER].model > 0,
    };
    RankRoll roll = {.assembler = assembler, .model = model};
    for (size_t i = 0; i < SERIES_COUNT; i++)
        if (is_wanted[i])
            require_series(&roll, &all_series[i], counts);

    bool has_layers = add_layer_files(assembler, model, folder);
    model->fills_folder = ranks_fill_folder(model);
    if (counts.model > 1 || has_layers || is_partitioned)
        finish_cut_model(assembler, model, (Count){0});
    else
        model_finish(assembler, model);
    if (is_partitioned)
        set_placeholders_aside(model);
}

const Layout layout_deepspeed = {.name = "DeepSpeed", .bid = bid, .assemble = assemble};
