#include "layout/loose_shards.h"

#include "base/path.h"
#include "names/classify.h"
#include "names/stem.h"

enum { MOST_NAMED = 3 };

/* A set's name in three pieces, of which only the number differs from file to file. */
typedef struct {
    const char *start, *end;
    int start_length, number_length;
    uint64_t total;
} SetName;

/* A total with no leading zero counts something else: `epoch-3-of-10`. */
static bool parse_set_name(const char *name, SetName *set)
{
    const char *number = shard_number_in(name);
    if (!number)
        return false;
    *set = (SetName){.start = name, .start_length = (int)(number - name), .end = strstr(number, "-of-")};
    set->number_length = (int)(set->end - number);
    const char *total = set->end + strlen("-of-");
    return *total == '0' && parse_digits(&total, &set->total);
}

static const char *path_in_set(Arena *arena, const Folder *folder, const SetName *set, uint64_t number)
{
    return path_join(arena, folder->path,
                     text_format(arena, "%.*s%0*llu%s", set->start_length, set->start, set->number_length,
                                 (unsigned long long)number, set->end));
}

static bool is_in_set(const SetName *set, const char *name)
{
    SetName other;
    return strncmp(name, set->start, (size_t)set->start_length) == 0 && parse_set_name(name, &other) &&
           other.start_length == set->start_length && text_is(other.end, set->end);
}

/* The total comes from a name and may be absurd, so this stops at the first few that are absent. */
static void add_absent_files(Assembler *assembler, Model *model, const SetName *set, RuleId rule)
{
    const Folder *folder = model->beside;
    /* Some writers count from 0. */
    uint64_t first = folder_item(folder, path_basename(path_in_set(assembler->arena, folder, set, 0))) ? 0 : 1;
    uint64_t present = model->parts.count;
    Strings missing = {0};
    for (uint64_t i = 0; i < set->total && missing.count < MOST_NAMED && !assembler->arena->failed; i++) {
        const char *path = path_in_set(assembler->arena, folder, set, first + i);
        if (!folder_item(folder, path_basename(path)) && !model_add_part(assembler, model, path, ROLE_CHECKPOINT))
            PUSH(assembler->arena, &missing, path);
    }
    if (!missing.count)
        return;
    Flaw *flaw = model_add_flaw(assembler, model, rule, missing.items[0],
                                "%s %s missing: %s of the %s files that %s counts %s there",
                                text_list(assembler->arena, &missing, MOST_NAMED), missing.count == 1 ? "is" : "are",
                                show_grouped(present).text, show_grouped(set->total).text,
                                path_basename(model->lead->path), present == 1 ? "is" : "are");
    if (flaw)
        flaw->hint = "restore the files; if the others are left over from another save, delete those";
}

Model *gather_numbered_files(Assembler *assembler, File *first, RuleId if_missing)
{
    SetName set;
    Model *model =
        parse_set_name(path_basename(first->path), &set) ? model_start(assembler, first, ROLE_CHECKPOINT) : NULL;
    if (!model)
        return NULL;
    EACH (const FolderItem, item, first->folder)
        if (is_in_set(&set, item->name))
            model_add_part(assembler, model, path_join(assembler->arena, model->folder, item->name), ROLE_CHECKPOINT);
    if (model->parts.count < set.total)
        add_absent_files(assembler, model, &set, if_missing);
    return model;
}

Count number_in_set(const char *path)
{
    const char *digits = shard_number_in(path);
    uint64_t number;
    return digits && parse_digits(&digits, &number) ? count_of(number) : (Count){0};
}

/* The index of `model.fp16` does not stand in for that of `model`. Loaders look for no other stems. */
static bool has_index(Arena *arena, const Folder *folder, const char *shard)
{
    EACH (const FolderItem, item, folder)
        if (format_has(item->file ? item->file->name.format : classify(item->name).format, FORMAT_NAMES_SHARDS) &&
            (!has_usual_stem(arena, shard) || text_is(model_stem(arena, item->name), model_stem(arena, shard))))
            return true;
    return false;
}

/* A variant's name goes last: `model.safetensors.index.fp16.json`. */
static const char *index_name(Arena *arena, const char *shard)
{
    const char *stem = model_stem(arena, shard);
    int length = (int)strcspn(stem, ".");
    return text_format(arena, "%.*s.%s.index%s.json", length, stem, path_extension(shard), stem + length);
}

/* Other loaders take every file that fits a pattern; transformers and diffusers open only what an index names. */
static void require_index(Assembler *assembler, Model *model)
{
    const Doc *config = model->config ? model->config->config : NULL;
    if (!doc_get(config, "transformers_version") && !doc_get(config, "architectures") &&
        !doc_get(config, "_diffusers_version"))
        return;
    const char *path = path_join(assembler->arena, model->folder, index_name(assembler->arena, model->lead->path));
    if (is_listed_at_or_beneath(assembler, path))
        return;
    Flaw *flaw = model_add_flaw(assembler, model, RULE_PART_MISSING, path,
                                "%s is missing, and without it from_pretrained would not find the shards", path);
    if (flaw)
        flaw->is_only_implied = true;
}

static void assemble(Assembler *assembler, const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        File *file = untaken_file(item);
        Model *model =
            file && file_could_be_model(file) ? gather_numbered_files(assembler, file, RULE_FILE_MISSING) : NULL;
        if (!model)
            continue;
        model_finish(assembler, model);
        if (!has_index(assembler->arena, folder, file->path))
            require_index(assembler, model);
    }
}

const Layout layout_loose_shards = {.name = "loose shards", .assemble = assemble};
