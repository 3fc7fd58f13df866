/* Which models make an entry: those of a folder, or each one where several lie side by side. */
#include "base/path.h"
#include "draft/drafter.h"
#include "names/scale.h"
#include "names/stem.h"
#include "names/step.h"

/* A model that has lost all its weights is led by its config. Its flaws are reported by the entry that lists that. */
static bool has_weights(const Model *model)
{
    EACH (const Part, part, &model->parts)
        if (part->role == ROLE_CONFIG && part->file == model->lead)
            return false;
    return true;
}

/* A file that only its content marks as a checkpoint must hold weights, or it is settings that were pickled. */
static bool makes_an_entry(const Drafter *drafter, const Model *model)
{
    const File *lead = model->lead;
    const Inventory *inventory = lead->inventory;
    if (model->whole || !map_get(&drafter->is_sealed, lead->path) || !has_weights(model))
        return false;
    if (model->parts.count > 1 || model->fills_folder)
        return true;
    if (points_at_no_weights(drafter, lead))
        return false;
    if (!inventory)
        return lead->content != CONTENT_OTHER || !format_has(lead->name.format, FORMAT_NAMES_SHARDS);
    return name_has(lead->name, NAME_MODEL_ENDING) || role_holds_weights(lead->role) || inventory->tensors.count ||
           inventory->unchecked || lead->damage;
}

static void add_to_group(Drafter *drafter, Model *model)
{
    ModelGroup *group = map_get(&drafter->groups_by_path, model->folder);
    if (!group) {
        group = NEW(drafter->arena, ModelGroup);
        if (!group || !PUSH(drafter->arena, &drafter->groups, group))
            return;
        group->path = model->folder;
        map_put(drafter->arena, &drafter->groups_by_path, group->path, group);
    }
    PUSH(drafter->arena, &group->models, model);
}

static bool is_named_for_one_model(const ModelGroup *group)
{
    return step_in_name(group->path).known || scale_rank(path_basename(group->path)).known;
}

static bool is_one_entry(Arena *arena, const ModelGroup *group)
{
    const char *only_stem = NULL;
    bool has_usual_name = false;
    bool has_several = false;
    for (size_t i = 0; i < group->models.count; i++)
        if (group->models.items[i]->fills_folder)
            return true;
    for (size_t i = 0; i < group->models.count; i++) {
        const File *lead = group->models.items[i]->lead;
        const char *stem = model_stem(arena, lead->path);
        if (step_in_series(group->path, stem).known && !step_in_name(group->path).known)
            return false;
        bool is_usual = name_has(lead->name, NAME_USUAL_MODEL);
        has_usual_name |= is_usual;
        /* Arrays, plain pickles and files of any name beside a model are its statistics and the like. */
        bool is_aside = name_has(lead->name, NAME_ARRAY_ENDING) || !name_has(lead->name, NAME_MODEL_ENDING);
        if (is_aside && group->models.count > 1 && !is_usual)
            continue;
        stem = is_usual ? "" : stem;
        has_several |= only_stem && !text_is(only_stem, stem);
        only_stem = stem;
    }
    return (only_stem && !has_several) || (*group->path && (has_usual_name || is_named_for_one_model(group)));
}

/* Of an entry's models, its own is the one that is the folder, has a usual name, says most, or is largest. */
static bool takes_precedence(const Model *a, const Model *b)
{
    if (a->fills_folder != b->fills_folder)
        return a->fills_folder;
    bool a_is_usual = name_has(a->lead->name, NAME_USUAL_MODEL);
    if (a_is_usual != name_has(b->lead->name, NAME_USUAL_MODEL))
        return a_is_usual;
    if (a->original == b || b->original == a)
        return b->original == a;
    if (file_rank(a->lead) != file_rank(b->lead))
        return file_rank(a->lead) > file_rank(b->lead);
    return a->lead->found.bytes > b->lead->found.bytes;
}

static DraftEntry *entry_for_stem(Drafter *drafter, ModelGroup *group, const char *stem)
{
    DraftEntry *entry = map_get(&group->entries_by_stem, stem);
    if (entry)
        return entry;
    entry = NEW(drafter->arena, DraftEntry);
    if (!entry || !PUSH(drafter->arena, &group->entries, entry) ||
        !PUSH(drafter->arena, &drafter->draft->entries, entry))
        return NULL;
    *entry = (DraftEntry){.folder = group->path, .stem = stem};
    map_put(drafter->arena, &group->entries_by_stem, stem, entry);
    Count number = step_in_name(stem).known ? step_in_name(stem) : trailing_number(stem);
    if (number.known)
        map_put(drafter->arena, &group->entries_by_number, text_clone(drafter->arena, show_plain(number.value).text),
                entry);
    return entry;
}

static void add_to_entry(Drafter *drafter, ModelGroup *group, const char *stem, const Model *model)
{
    DraftEntry *entry = entry_for_stem(drafter, group, stem);
    if (!entry)
        return;
    map_put(drafter->arena, &drafter->entries_by_lead, model->lead->path, entry);
    if (!entry->sealed.model || takes_precedence(model, entry->sealed.model)) {
        entry->sealed.model = model;
        entry->sealed.checkpoint = model->lead;
    }
}

/* `checkpoint.pt` among step files is the latest of them again, and belongs to that step. */
static DraftEntry *entry_of_same_step(Arena *arena, const ModelGroup *group, const File *file)
{
    Statements steps = {0};
    if (file->inventory && !file->damage)
        inventory_statements(arena, file->inventory, TOPIC_STEP, &(Map){0}, &steps);
    for (size_t i = 0; steps.count && i < group->entries.count; i++)
        if (count_is(step_in_series(group->path, group->entries.items[i]->stem), doc_count(steps.items[0].value).value))
            return group->entries.items[i];
    return NULL;
}

static void make_entries(Drafter *drafter, ModelGroup *group)
{
    bool is_one = is_one_entry(drafter->arena, group);
    Models latest = {0};
    for (size_t i = 0; i < group->models.count; i++) {
        Model *model = group->models.items[i];
        const char *stem = is_one ? "" : model_stem(drafter->arena, model->lead->path);
        if (text_is(stem, "checkpoint"))
            PUSH(drafter->arena, &latest, model);
        else
            add_to_entry(drafter, group, stem, model);
    }
    for (size_t i = 0; i < latest.count; i++) {
        const File *lead = latest.items[i]->lead;
        const DraftEntry *same_step = entry_of_same_step(drafter->arena, group, lead);
        if (same_step)
            map_put(drafter->arena, &drafter->entries_by_lead, lead->path, same_step);
        else
            add_to_entry(drafter, group, "checkpoint", latest.items[i]);
    }
}

static const char *last_scale_in(Arena *arena, const char *path)
{
    for (; strlen(path) > 1; path = path_dirname(arena, path))
        if (scale_rank(path_basename(path)).known)
            return path_basename(path);
    return NULL;
}

static const char *natural_name(const Drafter *drafter, const DraftEntry *entry, const char *stem)
{
    if (*entry->stem)
        return path_join(drafter->arena, entry->folder, stem);
    if (*entry->folder)
        return entry->folder;
    /* A trainer saves its last model above the folders of its steps. */
    return drafter->groups.count > 1 && !scale_rank(stem).known ? "final" : stem;
}

static void name_entry(Drafter *drafter, Map *names, DraftEntry *entry)
{
    Arena *arena = drafter->arena;
    const Model *model = entry->sealed.model;
    const char *stem = model->fills_folder ? "model" : model_stem(arena, model->lead->path);
    const char *name = natural_name(drafter, entry, stem);
    entry->sealed.name = map_add(arena, names, name) ? name : model->lead->path;

    /* A release that is one model goes by the name of its own folder. */
    bool is_whole_release = drafter->draft->entries.count == 1 && !*entry->folder && !drafter->scope.only_file;
    const char *top = is_whole_release ? path_basename(drafter->plan->tree.real_root) : "";
    if (drafter->plan->tree.store->is_remote)
        top = text_copy(arena, top, span_until(top, '@'));
    const char *whole_name = path_join(arena, top, path_join(arena, entry->folder, stem));
    Count step = step_in_series(entry->folder, stem);
    entry->named_step = step.known ? step : step_in_name(whole_name);
    entry->named_scale = last_scale_in(arena, whole_name);
}

static int compare_leads(const void *a, const void *b)
{
    return strcmp((*(Model *const *)a)->lead->path, (*(Model *const *)b)->lead->path);
}

void group_models(Drafter *drafter)
{
    const Models *all = &drafter->plan->release->models;
    Models models = {0};
    for (size_t i = 0; i < all->count; i++)
        if (makes_an_entry(drafter, all->items[i]))
            PUSH(drafter->arena, &models, all->items[i]);
    SORT(&models, compare_leads);
    for (size_t i = 0; i < models.count; i++)
        add_to_group(drafter, models.items[i]);
    for (size_t i = 0; i < drafter->groups.count; i++)
        make_entries(drafter, drafter->groups.items[i]);

    /* Folders take their names before the models at the top do. */
    const DraftEntries *entries = &drafter->draft->entries;
    Map names = {0};
    for (size_t i = 0; i < entries->count; i++)
        if (*entries->items[i]->folder)
            name_entry(drafter, &names, entries->items[i]);
    for (size_t i = 0; i < entries->count; i++)
        if (!*entries->items[i]->folder)
            name_entry(drafter, &names, entries->items[i]);
}
