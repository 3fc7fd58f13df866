/* A TensorFlow.js model: model.json, and its weights, which are not read, in `group1-shard1of3.bin` and so on. */
#include "base/path.h"
#include "layout/ranks.h"

typedef struct {
    uint64_t group, number, total;
} ShardName;

static bool parse_name(const char *name, ShardName *shard)
{
    uint64_t numbers[3];
    if (!match_ranks(name, "group#-shard#of#.bin", numbers) && !match_ranks(name, "group#-shard#of#", numbers))
        return false;
    *shard = (ShardName){numbers[0], numbers[1], numbers[2]};
    return shard->number && shard->number <= shard->total;
}

static void require_group(RankRoll *roll, const char *name, ShardName shard)
{
    Arena *arena = roll->assembler->arena;
    for (uint64_t number = 1; number <= shard.total; number++) {
        const char *other = text_format(arena, "group%llu-shard%llu%s", (unsigned long long)shard.group,
                                        (unsigned long long)number, strstr(name, "of"));
        if (!rank_roll_add(roll, path_join(arena, roll->model->folder, other), ROLE_DATA))
            break;
    }
    rank_roll_report(roll, text_format(arena, "%s is one of %s", name, show_grouped(shard.total).text));
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    RankRoll roll = {.assembler = assembler};
    EACH (const FolderItem, item, folder) {
        ShardName shard;
        if (!untaken_file(item) || !parse_name(item->name, &shard))
            continue;
        roll.model = roll.model ? roll.model : model_start(assembler, item->file, ROLE_CHECKPOINT);
        if (!roll.model)
            return;
        require_group(&roll, item->name, shard);
    }
    if (!roll.model)
        return;
    roll.model->fills_folder = folder_item(folder, "model.json") && !folder_has_weights(folder);
    model_finish(assembler, roll.model);
}

const Layout layout_tfjs = {.name = "TensorFlow.js", .assemble = assemble};
