/* The table of layouts. */
#include "layout/layout.h"

#include "layout/assembler.h"

/* Each sees every folder before the next sees any: first those that make models of files, then those that join models.
 */
#define LAYOUTS(X)           \
    X(orbax)                 \
    X(coreml)                \
    X(saved_model)           \
    X(tf_checkpoint)         \
    X(tfjs)                  \
    X(keras_shards)          \
    X(shard_index)           \
    X(external_data)         \
    X(split_gguf)            \
    X(dcp)                   \
    X(dcp_safetensors)       \
    X(megatron)              \
    X(deepspeed)             \
    X(fsdp)                  \
    X(consolidated)          \
    X(loose_shards)          \
    X(single_file)           \
    X(copies)                \
    X(diffusers)             \
    X(sentence_transformers) \
    X(weightless)

#define X(name) extern const Layout layout_##name;
LAYOUTS(X)
#undef X

static const Layout *const layouts[] = {
#define X(name) &layout_##name,
    LAYOUTS(X)
#undef X
};

typedef VEC(const Folder *) FolderList;

/* As a dataset has by the thousand. */
static bool holds_only_plain_files(const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        const File *file = item->file;
        if (!file || file->inventory || file->config || file->name.traits || file->role != ROLE_OTHER)
            return false;
    }
    return true;
}

static void offer_folders(Plan *plan, const Layout *layout, const FolderList *folders)
{
    Assembler assembler = {.arena = plan->arena, .plan = plan, .layout = layout->name};
    for (size_t i = 0; i < folders->count && !plan->arena->failed; i++)
        if (!layout->bid || layout->bid(folders->items[i]))
            layout->assemble(&assembler, folders->items[i]);
}

void layout_assemble(Plan *plan)
{
    if (plan->options->mode == MODE_MANIFEST_ONLY || plan->release->is_assembled || plan->arena->failed)
        return;
    plan->release->is_assembled = true;
    plan_read_surroundings(plan);
    /* Layouts may list further folders, which hold nothing that was read. */
    FolderList folders = {0};
    for (size_t i = 0; i < plan->folders.count; i++)
        if (!holds_only_plain_files(plan->folders.items[i]))
            PUSH(plan->arena, &folders, plan->folders.items[i]);
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        offer_folders(plan, layouts[i], &folders);
}
