/* Scale, step, epoch and element count, by the same rules that the check then holds them to. */
#include "draft/drafter.h"
#include "layout/stated.h"
#include "names/scale.h"

static void bind_file(Arena *arena, BoundEntry *bound, const File *file, Role role)
{
    if (file)
        PUSH(arena, &bound->files, (Binding){.path = file->path, .file = file, .name = file->name, .role = role});
}

/* NULL if nothing states it, or if two counters differ: the check then says whether that is a fault. */
static const Doc *settle(Arena *arena, const BoundEntry *bound, const Map *scales, Topic topic, const char *key)
{
    StatedQuery query = {.topic = topic, .scales = scales, .config_key = key};
    StatedValues values = stated_values(arena, bound, &query);
    const StatedValue *winner = deciding_value(&values);
    if (!winner)
        return NULL;
    EACH (const StatedValue, value, &values)
        if (topic != TOPIC_SCALE && stated_value_decides(value) &&
            !statements_agree(topic, winner->statement.value, value->statement.value))
            return NULL;
    return winner->statement.value;
}

static void settle_entry(Arena *arena, const Options *options, DraftEntry *entry, const Map *scales)
{
    SealedEntry *sealed = &entry->sealed;
    BoundEntry bound = {.entry = &(Entry){.named_step = entry->named_step}, .model = sealed->checkpoint->model};
    bind_file(arena, &bound, sealed->checkpoint, ROLE_CHECKPOINT);
    bind_file(arena, &bound, sealed->config, ROLE_CONFIG);
    EACH (const SealedFile, other, &sealed->others)
        if (!other->is_common)
            bind_file(arena, &bound, other->file, other->role);
    if (arena->failed)
        return;
    bound.checkpoint = bound.files.items;

    sealed->scale = doc_text(settle(arena, &bound, scales, TOPIC_SCALE, options->scale_key));
    /* Where a name states a scale, that is the claim, and the check then finds the contents that say otherwise. */
    if (sealed->scale && entry->named_scale &&
        !path_fits_scale(sealed->checkpoint->path, entry->named_scale, sealed->scale))
        sealed->scale = entry->named_scale;
    sealed->step = doc_count(settle(arena, &bound, scales, TOPIC_STEP, options->step_key));
    sealed->epoch = doc_real(settle(arena, &bound, scales, TOPIC_EPOCH, NULL));
    sealed->elements = sealed->model->elements;
}

void settle_values(Drafter *drafter)
{
    const DraftEntries *entries = &drafter->draft->entries;
    Map scales = {0};
    for (size_t i = 0; i < entries->count; i++) {
        const DraftEntry *entry = entries->items[i];
        const char *scale = entry->named_scale ? entry->named_scale : entry->sealed.name;
        map_add(drafter->arena, &scales, text_fold(drafter->arena, scale));
        if (entry->sealed.config)
            plan_request(drafter->plan, entry->sealed.config->path, ROLE_CONFIG, false);
    }
    plan_read(drafter->plan);
    for (size_t i = 0; i < entries->count && !drafter->arena->failed; i++)
        if (!entries->items[i]->sealed.is_kept)
            settle_entry(drafter->arena, drafter->plan->options, entries->items[i], &scales);
}
