/* The other files of each entry: the parts of its models, its config, its companions, and a share of all the rest. */
#include "base/path.h"
#include "draft/drafter.h"
#include "names/stem.h"

typedef struct {
    Drafter *drafter;
    Arena *arena;
    Map entries_beneath; /* a folder's path, to the entries in it or below it */
    Map is_placed;
} Assignment;

static void add_file(Arena *arena, DraftEntry *entry, const File *file, Role role)
{
    PUSH(arena, &entry->sealed.others, (SealedFile){.file = file, .role = role});
}

/* A config that is no one entry's own is compared with none, but must parse. */
static Role role_by_itself(const DraftEntry *entry, const File *file)
{
    const char *name = *entry->folder ? path_beneath(file->path, entry->folder) : file->path;
    if (file->damage && !file->inventory && name && !strchr(name, '/') && name_has(file->name, NAME_USUAL_CONFIG))
        return ROLE_CONFIG;
    return file->name.role == ROLE_COMPANION ? ROLE_COMPANION : ROLE_OTHER;
}

static void assign_parts(Assignment *assignment, const Model *model)
{
    const Model *whole = model;
    while (whole->whole)
        whole = whole->whole;
    DraftEntry *entry = map_get(&assignment->drafter->entries_by_lead, whole->lead->path);
    for (size_t i = 0; entry && i < model->parts.count; i++) {
        const Part *part = &model->parts.items[i];
        /* A lead that could not be read is listed all the same, so that its own check says why. */
        const File *file = text_is(part->path, model->lead->path) ? model->lead : part->file;
        if (!file || !map_get(&assignment->drafter->is_sealed, file->path))
            continue;
        map_add(assignment->arena, &assignment->is_placed, file->path);
        add_file(assignment->arena, entry, file, part->role == ROLE_CONFIG ? ROLE_OTHER : part->role);
    }
}

/* `small.yaml` and `small_config.json` go with `small.pt`. */
static DraftEntry *entry_by_prefix(Arena *arena, const ModelGroup *group, const char *name)
{
    for (size_t length = strlen(name); length; length--) {
        DraftEntry *entry =
            strchr("._-", name[length]) ? map_get(&group->entries_by_stem, text_copy(arena, name, length)) : NULL;
        if (entry)
            return entry;
    }
    return NULL;
}

/* `optim_000500_rank3.pt` goes with `model_500.pt`: the first number in it that is an entry's, and is no rank. */
static DraftEntry *entry_by_number(const ModelGroup *group, const char *name)
{
    for (const char *at = name; *(at += strcspn(at, "0123456789"));) {
        const char *word = at - (at > name && !is_ascii_letter(at[-1]));
        bool is_rank = word - name >= 4 && starts_with_nocase(word - 4, "rank");
        uint64_t number;
        if (!parse_digits(&at, &number))
            return NULL;
        DraftEntry *entry = is_rank ? NULL : map_get(&group->entries_by_number, show_plain(number).text);
        if (entry)
            return entry;
    }
    return NULL;
}

static int config_precedence(Arena *arena, const DraftEntry *entry, const File *file)
{
    const char *name = file ? path_basename(file->path) : "";
    if (!file || !name_has(file->name, NAME_CONFIG_ENDING) || file->name.role != ROLE_OTHER)
        return 0;
    /* A config at the top of a whole says nothing of a component in another folder. */
    if (entry->sealed.model->components.count && file->folder != entry->sealed.checkpoint->folder)
        return 0;

    if (starts_with_nocase(name, "config."))
        return ends_with_nocase(name, ".json") ? 4 : 5;
    if (name_has(file->name, NAME_USUAL_CONFIG))
        return 3;
    if (text_is(path_stem(arena, name), model_stem(arena, entry->sealed.checkpoint->path)))
        return 2;
    return contains_any_nocase(name, "config hparams") && !contains_any_nocase(name, "processor quantiz tokenizer");
}

/* The file lies beside the entry's model and is no other's, so it may be the config. */
static void add_own_file(Arena *arena, DraftEntry *entry, const File *file)
{
    const File *config = entry->sealed.config;
    if (config_precedence(arena, entry, file) > config_precedence(arena, entry, config)) {
        entry->sealed.config = file;
        file = config;
    }
    if (file)
        add_file(arena, entry, file, role_by_itself(entry, file));
}

static bool assign_beside(Arena *arena, const ModelGroup *group, const File *file)
{
    const char *name = path_basename(file->path);
    DraftEntry *entry = group->entries.count == 1 ? group->entries.items[0] : entry_by_prefix(arena, group, name);
    if (entry) {
        add_own_file(arena, entry, file);
        return true;
    }
    entry = file->name.role == ROLE_COMPANION ? entry_by_number(group, name) : NULL;
    if (entry)
        add_file(arena, entry, file, ROLE_COMPANION);
    return entry != NULL;
}

/* A file in a folder beneath one entry's. The top folder of a run with several is no such thing. */
static bool assign_beneath(const Drafter *drafter, const char *folder, const File *file)
{
    while (*folder && !map_get(&drafter->groups_by_path, folder))
        folder = path_dirname(drafter->arena, folder);
    const ModelGroup *group = map_get(&drafter->groups_by_path, folder);
    if (!group || group->entries.count != 1 || (!*folder && drafter->groups.count > 1))
        return false;
    add_file(drafter->arena, group->entries.items[0], file, role_by_itself(group->entries.items[0], file));
    return true;
}

/* A tokenizer or config serves the entries around it. A numbered file, or a trainer's state, is of one moment. */
static bool serves_many(const File *file)
{
    if (file->name.role != ROLE_COMPANION)
        return name_has(file->name, NAME_USUAL_CONFIG);
    bool is_numbered = strpbrk(path_basename(file->path), "0123456789") && !name_has(file->name, NAME_TOKENIZER);
    return !is_numbered && !name_has(file->name, NAME_TRAINER_STATE);
}

static void assign_shared(const Assignment *assignment, const char *folder, const File *file)
{
    const ModelGroup *beside = map_get(&assignment->drafter->groups_by_path, folder);
    const DraftEntries *entries = beside ? &beside->entries : map_get(&assignment->entries_beneath, folder);
    if (entries && serves_many(file)) {
        for (size_t i = 0; i < entries->count; i++)
            add_file(assignment->arena, entries->items[i], file, role_by_itself(entries->items[i], file));
        return;
    }
    /* Any other file is listed once, so that the manifest grows no faster than the release. */
    while (!entries && *folder) {
        folder = path_dirname(assignment->arena, folder);
        entries = map_get(&assignment->entries_beneath, folder);
    }
    if (!entries || !entries->count)
        return;
    Role role = file->name.role == ROLE_COMPANION ? ROLE_COMPANION : ROLE_OTHER;
    PUSH(assignment->arena, &entries->items[0]->sealed.others, (SealedFile){file, role, .is_common = true});
}

static void assign_file(const Assignment *assignment, const File *file)
{
    const char *folder = path_dirname(assignment->arena, file->path);
    const ModelGroup *group = map_get(&assignment->drafter->groups_by_path, folder);
    bool has_owner =
        group ? assign_beside(assignment->arena, group, file) : assign_beneath(assignment->drafter, folder, file);
    if (!has_owner)
        assign_shared(assignment, folder, file);
}

static void index_entry(Assignment *assignment, DraftEntry *entry)
{
    for (const char *folder = entry->folder;; folder = path_dirname(assignment->arena, folder)) {
        DraftEntries *entries = map_get(&assignment->entries_beneath, folder);
        if (!entries) {
            entries = NEW(assignment->arena, DraftEntries);
            if (!entries)
                return;
            map_put(assignment->arena, &assignment->entries_beneath, folder, entries);
        }
        PUSH(assignment->arena, entries, entry);
        if (!*folder)
            return;
    }
}

void assign_files(Drafter *drafter)
{
    Assignment assignment = {.drafter = drafter, .arena = drafter->arena};
    const DraftEntries *entries = &drafter->draft->entries;
    const Models *models = &drafter->plan->release->models;
    for (size_t i = 0; i < entries->count; i++)
        index_entry(&assignment, entries->items[i]);
    for (size_t i = 0; i < models->count; i++)
        assign_parts(&assignment, models->items[i]);
    for (size_t i = 0; i < drafter->files.count && !drafter->arena->failed; i++)
        if (!map_get(&assignment.is_placed, drafter->files.items[i]->path))
            assign_file(&assignment, drafter->files.items[i]);
}
