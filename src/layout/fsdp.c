/* FSDP's state as each rank saves it: `model_world_size_N_rank_K.pt`, with `optim_` and `extra_state_` files alike. */
#include "base/path.h"
#include "layout/ranks.h"
#include "model/tensor_names.h"

#define WORLD "_world_size_"

typedef struct {
    const char *series; /* `model`, `optim` */
    uint64_t world_size;
} RankName;

static bool parse_name(Arena *arena, const char *name, RankName *parsed)
{
    const char *world = strstr(name, WORLD);
    uint64_t numbers[2];
    if (!world || !match_ranks(world, WORLD "#_rank_#.pt", numbers) || numbers[1] >= numbers[0])
        return false;
    *parsed = (RankName){text_copy(arena, name, (size_t)(world - name)), numbers[0]};
    return true;
}

static bool bid(const Folder *folder)
{
    EACH (const FolderItem, item, folder)
        if (strstr(item->name, WORLD))
            return true;
    return false;
}

static bool is_training_state(const char *series)
{
    return names_an_optimizer(series) || names_a_record(series) || name_has_word(series, "extra");
}

static void require_series(RankRoll *roll, RankName name, Role role)
{
    Arena *arena = roll->assembler->arena;
    Label world_size = show_plain(name.world_size);
    for (uint64_t rank = 0; rank < name.world_size; rank++) {
        const char *file =
            text_format(arena, "%s" WORLD "%s_rank_%s.pt", name.series, world_size.text, show_plain(rank).text);
        if (!rank_roll_add(roll, path_join(arena, roll->model->folder, file), role))
            break;
    }
    rank_roll_report(roll, text_format(arena, "the names count %s ranks", world_size.text));
}

/* A DTensor has its whole shape on each rank, and the plain tensors beside it are replicas. */
static Count count_whole(const File *lead)
{
    const Inventory *inventory = undamaged_inventory(lead);
    for (size_t i = 0; inventory_is_countable(inventory) && i < inventory->tensors.count; i++)
        if (inventory->tensors.items[i]->is_spread)
            return count_of(inventory->elements);
    return (Count){0};
}

static void assemble_model(Assembler *assembler, File *lead, RankName own)
{
    Model *model = model_start(assembler, lead, ROLE_CHECKPOINT);
    if (!model)
        return;
    RankRoll roll = {.assembler = assembler, .model = model};
    require_series(&roll, own, ROLE_CHECKPOINT);
    Map seen = {0};
    RankName other;
    EACH (const FolderItem, item, lead->folder) {
        bool is_free = !item->file || !item->file->model;
        if (is_free && parse_name(assembler->arena, item->name, &other) && other.world_size == own.world_size &&
            is_training_state(other.series) && map_add(assembler->arena, &seen, other.series))
            require_series(&roll, other, ROLE_COMPANION);
    }
    model->fills_folder = ranks_fill_folder(model);
    if (own.world_size > 1)
        finish_cut_model(assembler, model, count_whole(lead));
    else
        model_finish(assembler, model);
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    RankName name;
    EACH (const FolderItem, item, folder)
        if (untaken_file(item) && parse_name(assembler->arena, item->name, &name) && !is_training_state(name.series))
            assemble_model(assembler, item->file, name);
}

const Layout layout_fsdp = {.name = "FSDP", .bid = bid, .assemble = assemble};
