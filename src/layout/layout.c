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

void layout_assemble(Plan *plan)
{
    if (plan->options->mode == MODE_MANIFEST_ONLY || plan->release->is_assembled || plan->arena->failed)
        return;
    plan->release->is_assembled = true;
    plan_read_surroundings(plan);
    /* Layouts may list further folders, which hold nothing that was read. */
    size_t folders = plan->folders.count;
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        Assembler assembler = {.arena = plan->arena, .plan = plan, .layout = layouts[i]->name};
        for (size_t at = 0; at < folders && !plan->arena->failed; at++)
            if (!layouts[i]->bid || layouts[i]->bid(plan->folders.items[at]))
                layouts[i]->assemble(&assembler, plan->folders.items[at]);
    }
}
