/* From drafts and their facts to a scales manifest. It invents nothing: what the files do not state is left out. */
#include <math.h>

#include "dialect/dialect.h"
#include "engine/draft.h"
#include "names/scale.h"
#include "names/stem.h"
#include "names/step.h"

#define OWN_ENTRY_KEYS                                                                                  \
    "checkpoint checkpoint_bytes checkpoint_sha256 config config_bytes config_sha256 scale step epoch " \
    "state_tensor_elements files"

typedef struct {
    Arena *arena;
    Map scales; /* folded */
    const Doc *old_models;
    Map old_by_checkpoint;
} Writer;

static void put(Writer *writer, DocItems *items, const char *key, const Doc *value)
{
    if (value)
        PUSH(writer->arena, items, (DocItem){key, value});
}

static const Doc *text_doc(Writer *writer, const char *text)
{
    return text ? doc_scalar(writer->arena, DOC_TEXT, text, 0) : NULL;
}

/* Closes a map, after the keys of the old one that are not ours. */
static const Doc *finish_map(Writer *writer, DocItems *items, const Doc *old, const char *own_keys)
{
    EACH_ITEM (item, doc_is(old, DOC_MAP) ? old : NULL)
        if (!word_in(item->key, own_keys))
            put(writer, items, item->key, item->value);
    return doc_container(writer->arena, DOC_MAP, items->items, items->count, 0);
}

/* A file that could not be read gets a digest of zeros, and its own check then stops the run. */
static void put_file(Writer *writer, DocItems *items, const char *const keys[3], const File *file)
{
    put(writer, items, keys[0], text_doc(writer, file->path));
    put(writer, items, keys[1], doc_from_count(writer->arena, file->found.bytes));
    put(writer, items, keys[2], text_doc(writer, text_clone(writer->arena, show_digest(&file->found.sha256).text)));
}

static int compare_members(const void *a, const void *b)
{
    return text_compare_natural(((const Member *)a)->job->file.path, ((const Member *)b)->job->file.path);
}

Map files_by_path(Arena *arena, const Doc *record)
{
    Map files = {0};
    EACH_ITEM (item, doc_get(record, "files"))
        if (doc_text(doc_get(item->value, "path")))
            map_put(arena, &files, doc_get(item->value, "path")->text, item->value);
    return files;
}

static const Doc *further_files(Writer *writer, const Draft *draft, const Doc *old)
{
    static const char *const keys[] = {"path", "bytes", "sha256"};
    Map old_files = files_by_path(writer->arena, old);
    DocItems list = {0};
    EACH (const Member, member, &draft->others) {
        if (member > draft->others.items && member[-1].job == member->job)
            continue;
        DocItems items = {0};
        put_file(writer, &items, keys, &member->job->file);
        put(writer, &items, "role", text_doc(writer, role_name(member->role)));
        put(writer, &list, NULL,
            finish_map(writer, &items, map_get(&old_files, member->job->file.path), "path role bytes sha256"));
    }
    return list.count ? doc_container(writer->arena, DOC_LIST, list.items, list.count, 0) : NULL;
}

static const Inventory *usable_inventory(const File *file)
{
    return file->presence == PRESENCE_READ && !file->damage ? file->inventory : NULL;
}

static bool is_same_model(Writer *writer, const Draft *draft, const Member *member)
{
    const File *file = member->named_by ? member->named_by : &member->job->file;
    return role_holds_weights(member->role) && names_same_model(writer->arena, draft->model->file.path, file->path);
}

static const Doc *first_stated(const Statements *found)
{
    EACH (const Statement, statement, found)
        if (!statement->only_confirms)
            return statement->value;
    return NULL;
}

/* NULL if the statements are none, or if two counters differ: the check then says whether that is a fault. */
static const Doc *settle(const Statements *found, Topic topic)
{
    const Doc *first = first_stated(found);
    EACH (const Statement, statement, found)
        if (topic != TOPIC_SCALE && !statement->only_confirms && !statements_agree(topic, first, statement->value))
            return NULL;
    return first;
}

/* What the model, its trainer state and its config state; failing those, another checkpoint of the entry. */
static const Doc *stated(Writer *writer, const Draft *draft, Topic topic)
{
    Statements found = {0};
    if (usable_inventory(&draft->model->file))
        inventory_statements(writer->arena, draft->model->file.inventory, topic, &writer->scales, &found);
    EACH (const Member, member, &draft->others)
        if (usable_inventory(&member->job->file) && is_same_model(writer, draft, member))
            inventory_statements(writer->arena, member->job->file.inventory, topic, &writer->scales, &found);
    EACH (const Member, member, &draft->others)
        if (name_has(member->job->file.name, NAME_TRAINER_STATE) &&
            (draft->named_step.known || !names_earlier_best(member->job->file.config)))
            find_statements(writer->arena, member->job->file.config, topic, &writer->scales, &found);
    if (draft->config)
        find_statements(writer->arena, draft->config->file.config, topic, &writer->scales, &found);
    EACH (const Member, member, &draft->others) {
        if (first_stated(&found))
            break;
        const File *file = &member->job->file;
        found.count = 0;
        if (role_holds_weights(member->role) && usable_inventory(file) && !name_has(file->name, NAME_SIDE_MODEL))
            inventory_statements(writer->arena, file->inventory, topic, &writer->scales, &found);
    }
    return settle(&found, topic);
}

/* Where a name states a scale, that is the claim, and the check then finds any contents that say otherwise. */
static const char *scale_key(Writer *writer, const Draft *draft, const Doc *old)
{
    const char *scale = doc_text(stated(writer, draft, TOPIC_SCALE));
    if (scale && draft->named_scale && !path_fits_scale(draft->model->file.path, draft->named_scale, scale))
        scale = draft->named_scale;
    if (!scale)
        return doc_text(doc_get(old, "scale"));
    return text_is_nocase(scale, draft->name) && !names_a_moment(draft->name) ? NULL : scale;
}

static Count count_elements(const Draft *draft)
{
    const File *model = &draft->model->file;
    const Inventory *inventory = usable_inventory(model);
    /* One shard of several, with no index, is not the model. */
    if (!inventory_is_countable(inventory) || shard_number_in(model->path))
        return (Count){0};
    Count total = count_of(inventory->elements);
    EACH (const Member, member, &draft->others) {
        if (member->named_by != model || member->role != ROLE_SHARD)
            continue;
        const Inventory *shard = usable_inventory(&member->job->file);
        if (!inventory_is_countable(shard))
            return (Count){0};
        total.value = saturating_add(total.value, shard->elements);
    }
    return total;
}

static const Doc *draft_record(Writer *writer, Draft *draft)
{
    static const char *const checkpoint_keys[] = {"checkpoint", "checkpoint_bytes", "checkpoint_sha256"};
    static const char *const config_keys[] = {"config", "config_bytes", "config_sha256"};
    const Doc *old = doc_get(writer->old_models, draft->name);
    if (!old)
        old = map_get(&writer->old_by_checkpoint, draft->model->file.path);
    DocItems items = {0};
    SORT(&draft->others, compare_members);
    put_file(writer, &items, checkpoint_keys, &draft->model->file);
    if (draft->config)
        put_file(writer, &items, config_keys, &draft->config->file);
    put(writer, &items, "scale", text_doc(writer, scale_key(writer, draft, old)));
    Count step = doc_count(stated(writer, draft, TOPIC_STEP));
    Real epoch = doc_real(stated(writer, draft, TOPIC_EPOCH));
    Count elements = count_elements(draft);
    if (step.known)
        put(writer, &items, "step", doc_from_count(writer->arena, step.value));
    if (epoch.known && isfinite(epoch.value) && epoch.value >= 0)
        put(writer, &items, "epoch", doc_from_real(writer->arena, epoch.value));
    if (elements.known)
        put(writer, &items, "state_tensor_elements", doc_from_count(writer->arena, elements.value));
    put(writer, &items, "files", further_files(writer, draft, old));
    return finish_map(writer, &items, old, OWN_ENTRY_KEYS);
}

static int compare_records(const void *a, const void *b)
{
    return text_compare_natural(((const DocItem *)a)->key, ((const DocItem *)b)->key);
}

const Doc *draft_manifest(Plan *plan, const Drafts *drafts, const Doc *old)
{
    Writer writer = {.arena = plan->arena, .old_models = doc_get(old, "models")};
    EACH_ITEM (item, writer.old_models)
        if (doc_text(doc_get(item->value, "checkpoint")))
            map_put(writer.arena, &writer.old_by_checkpoint, doc_get(item->value, "checkpoint")->text, item->value);
    for (size_t i = 0; i < drafts->count; i++) {
        const Draft *draft = drafts->items[i];
        map_add(writer.arena, &writer.scales,
                text_fold(writer.arena, draft->named_scale ? draft->named_scale : draft->name));
    }
    DocItems models = {0};
    for (size_t i = 0; i < drafts->count; i++)
        put(&writer, &models, drafts->items[i]->name, draft_record(&writer, drafts->items[i]));
    SORT(&models, compare_records);

    DocItems top = {0};
    put(&writer, &top, "format_version", doc_from_count(writer.arena, SCALES_FORMAT_VERSION));
    put(&writer, &top, "models", doc_container(writer.arena, DOC_MAP, models.items, models.count, 0));
    return finish_map(&writer, &top, old, "format_version models");
}
