/* ML-Agents' run_logs/training_status.json: the checkpoints of each behaviour, with no digests. */
#include <math.h>

#include "base/path.h"
#include "dialect/dialect.h"

/* A behaviour names a folder, and every one of its entries. */
enum { LONGEST_BEHAVIOUR = 255 };

enum { REWARD, ELO };

static const Column reward_column = {.key = "reward", .title = "reward", .is_plotted = true};
static const Column elo_column = {.key = "elo", .title = "Elo"};

typedef struct {
    Loader *loader;
    const char *name;
    const Doc *doc;
    const char *run_folder; /* as the trainer wrote it, which is rarely where the run is now */
    Map listed;             /* by path, the last entry to list it */
    Entry *last;
    size_t steps;
} Behaviour;

static bool bid(const Doc *doc)
{
    if (doc_at(doc, "metadata.stats_format_version"))
        return true;
    EACH_ITEM (item, doc_is(doc, DOC_MAP) ? doc : NULL)
        if (doc_at(item->value, "checkpoints.0.steps") && doc_at(item->value, "checkpoints.0.file_path"))
            return true;
    return false;
}

/* A step's model is RUN/BEHAVIOUR/file, and the final one RUN/file. */
static const char *find_run_folder(const Behaviour *behaviour)
{
    Arena *arena = behaviour->loader->arena;
    EACH_ITEM (record, doc_get(behaviour->doc, "checkpoints")) {
        const char *path = doc_text(doc_get(record->value, "file_path"));
        const char *folder = path ? path_dirname(arena, path_normalise(arena, path, true)) : "";
        if (text_is(path_basename(folder), behaviour->name))
            return path_dirname(arena, folder);
    }
    const char *final = doc_text(doc_at(behaviour->doc, "final_checkpoint.file_path"));
    return final ? path_dirname(arena, path_normalise(arena, final, true)) : "";
}

static const char *beneath_run(const Behaviour *behaviour, const char *path)
{
    const char *rest = *behaviour->run_folder ? path_beneath(path, behaviour->run_folder) : path;
    if (rest)
        return rest;
    /* A run that was renamed and resumed lists its steps under both names. */
    const char *folder = path_dirname(behaviour->loader->arena, path);
    if (text_is(path_basename(folder), behaviour->name))
        return path_join(behaviour->loader->arena, behaviour->name, path_basename(path));
    const char *run = path_beneath(path, "results");
    return run && strchr(run, '/') && !path_escapes(run) ? strchr(run, '/') + 1 : path;
}

static void load_file(Behaviour *behaviour, Entry *entry, const Doc *path)
{
    FileClaim claim = read_path(behaviour->loader, entry, path, "a file path");
    if (!claim.path)
        return;
    claim.path = beneath_run(behaviour, claim.path);
    claim.role = ROLE_CHECKPOINT;
    /* The final model repeats its step's auxiliary files, and a step may be saved twice. */
    const Entry *lister = map_get(&behaviour->listed, claim.path);
    if (lister && entry->files.count && (lister == entry || lister == entry->series->copy_of))
        return;
    map_put(behaviour->loader->arena, &behaviour->listed, claim.path, entry);
    loader_claim(behaviour->loader, entry, claim);
}

static Real finite_number(const Doc *value)
{
    Real number = doc_real(value);
    return number.known && isfinite(number.value) ? number : (Real){0};
}

static const char *step_name(const Behaviour *behaviour, const char *step)
{
    return text_format(behaviour->loader->arena, "%s-%s", behaviour->name, step);
}

static bool load_record(Behaviour *behaviour, const Doc *record, bool is_final)
{
    Loader *loader = behaviour->loader;
    Count step = require_key(loader, NULL, record, "steps") ? read_count(loader, NULL, record, "steps") : (Count){0};
    if (!step.known)
        return true;
    const char *name = step_name(behaviour, show_plain(step.value).text);
    const Entry *same_step = map_get(&loader->manifest->by_name, name);
    Entry *entry = loader_entry(loader, is_final ? step_name(behaviour, "final") : name, record->line);
    SeriesPoint *point = NEW(loader->arena, SeriesPoint);
    if (!entry || !point)
        return false;
    *point = (SeriesPoint){
        .name = behaviour->name,
        .position = entry->series ? entry->series->position : behaviour->steps++,
        .columns = loader->manifest->traits.columns,
        .values = {[REWARD] = finite_number(doc_get(record, "reward"))},
        .is_final = is_final,
        .copy_of = is_final ? same_step : NULL,
    };
    entry->series = point;
    entry->stated[TOPIC_STEP] = doc_get(record, "steps");
    if (behaviour->last && step.value < entry_step(behaviour->last).value)
        loader_invalid(loader, entry, entry->stated[TOPIC_STEP]->line, "steps go backwards: %s follows %s",
                       show_grouped(step.value).text, show_grouped(entry_step(behaviour->last).value).text);
    behaviour->last = entry;

    if (require_key(loader, entry, record, "file_path"))
        load_file(behaviour, entry, doc_get(record, "file_path"));
    /* The trainer spells it so. */
    const Doc *auxiliary = doc_get(record, "auxillary_file_paths");
    if (!doc_is_absent(auxiliary) && auxiliary->kind != DOC_LIST)
        loader_invalid(loader, entry, auxiliary->line, "auxillary_file_paths must be a list");
    EACH_ITEM (path, auxiliary)
        load_file(behaviour, entry, path->value);
    return true;
}

static bool load_behaviour(Loader *loader, const DocItem *item)
{
    Behaviour behaviour = {.loader = loader, .name = item->key, .doc = item->value};
    if (strlen(item->key) > LONGEST_BEHAVIOUR)
        return fail_at(loader->fault, item->value->line, "a behaviour's name is longer than %d bytes",
                       LONGEST_BEHAVIOUR);
    behaviour.run_folder = find_run_folder(&behaviour);
    const Doc *checkpoints = doc_get(item->value, "checkpoints");
    if (!doc_is_absent(checkpoints) && checkpoints->kind != DOC_LIST)
        loader_invalid(loader, NULL, checkpoints->line, "checkpoints must be a list");
    EACH_ITEM (record, doc_is(checkpoints, DOC_LIST) ? checkpoints : NULL)
        if (!load_record(&behaviour, record->value, false))
            return false;
    const Doc *final = doc_get(item->value, "final_checkpoint");
    if (!doc_is_absent(final) && !load_record(&behaviour, final, true))
        return false;

    /* The Elo and the configuration are those of the run's end. A curriculum parameter has no entry. */
    if (behaviour.last) {
        behaviour.last->series->values[ELO] = finite_number(doc_get(item->value, "elo"));
        loader_claim(loader, behaviour.last,
                     (FileClaim){.path = "configuration.yaml", .locate = LOCATE_IF_PRESENT, .role = ROLE_CONFIG});
    }
    return true;
}

static bool load(Loader *loader)
{
    const Doc *version = doc_at(loader->doc, "metadata.stats_format_version");
    const char *text = doc_text(version);
    if (text && !(starts_with(text, "0.") && text[2] >= '1' && text[2] <= '3' && !is_ascii_digit(text[3])))
        return fail_at(loader->fault, version->line,
                       "stats_format_version %.40s is not known; this ckptcheck reads 0.1 to 0.3", text);
    EACH_ITEM (item, loader->doc)
        if (!load_behaviour(loader, item))
            return false;
    return true;
}

static const ManifestName names[] = {{"run_logs/training_status.json", RANK_RUN}, {0}};

const Dialect dialect_mlagents = {
    .name = "ml-agents",
    .traits =
        {
            .root_rule = ROOT_RUN_FOLDER,
            .owns_root = true,
            .steps_need_no_confirming = true,
            .config_is_of_run = true,
            .files_are_one_model = true,
            .drops_old_entries = true,
            .columns = {[REWARD] = &reward_column, [ELO] = &elo_column},
        },
    .found_as = names,
    .bid = bid,
    .load = load,
};
