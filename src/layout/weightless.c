/* A scale or a step that has lost its weights: its folder has a config as its neighbours have, and nothing to load. */
#include "base/path.h"
#include "layout/assembler.h"
#include "names/scale.h"
#include "names/step.h"

static bool is_named_for_a_model(const char *name)
{
    return scale_rank(name).known || step_in_name(name).known;
}

static const FolderItem *config_in(const Folder *folder)
{
    EACH (const FolderItem, item, folder)
        if (item->file && item->file->presence == PRESENCE_READ && name_has(item->file->name, NAME_USUAL_CONFIG))
            return item;
    return NULL;
}

/* Weights may lie in a folder further down, so only one that has none is known to be bare. */
static bool is_bare(const Folder *folder)
{
    EACH (const FolderItem, item, folder) {
        const File *file = item->file;
        if (item->is_folder || (file && (file->model || (file->inventory && file->name.role != ROLE_COMPANION))))
            return false;
    }
    return !folder_has_weights(folder);
}

static bool bid(const Folder *folder)
{
    EACH (const FolderItem, item, folder)
        if (item->folder && is_named_for_a_model(item->name))
            return true;
    return false;
}

static void add_weightless(Assembler *assembler, File *config, const Folder *neighbour)
{
    const char *path = config->folder->path;
    Model *model = model_start(assembler, config, ROLE_CONFIG);
    Flaw *flaw =
        model ? model_add_flaw(assembler, model, RULE_PART_MISSING, path,
                               "%s has a %s and no weights, though %s has both", path, path_basename(config->path),
                               *neighbour->path ? neighbour->path : "the top folder")
              : NULL;
    if (!flaw)
        return;
    flaw->is_only_implied = true;
    flaw->hint = "restore the weights, or delete the folder if it is no part of the release";
}

typedef struct {
    const Folder *folder;
    const char *place;
} BareFolder;

/* A pipeline reports on its own components. */
static bool is_component(const BareFolder *bare)
{
    const Folder *parent = bare->folder->parent;
    return *bare->place && (folder_document(parent, "model_index.json") || folder_document(parent, "modules.json"));
}

typedef struct {
    Assembler *assembler;
    Map neighbours; /* by place: "" for the scales' or steps' own folders, or the name of a folder within them */
    VEC(BareFolder) bare;
} Survey;

static void survey_folder(Survey *survey, const Folder *folder, const char *place, bool is_named)
{
    Arena *arena = survey->assembler->arena;
    if (!folder || !config_in(folder))
        return;
    if (folder_has_weights(folder) && !map_get(&survey->neighbours, place))
        map_put(arena, &survey->neighbours, place, folder);
    else if (is_named && is_bare(folder))
        PUSH(arena, &survey->bare, (BareFolder){folder, place});
}

/* A folder of configs alone, such as `configs/base`, has no such neighbour. */
static void assemble(Assembler *assembler, const Folder *folder)
{
    Survey survey = {.assembler = assembler};
    EACH (const FolderItem, item, folder) {
        const Folder *inner = item->folder;
        bool is_named = inner && is_named_for_a_model(item->name);
        survey_folder(&survey, inner, "", is_named);
        /* diffusers' trainers save `checkpoint-500/unet`. */
        for (size_t i = 0; is_named && i < inner->count; i++)
            survey_folder(&survey, inner->items[i].folder, inner->items[i].name, true);
    }
    EACH (const BareFolder, bare, &survey.bare) {
        const Folder *neighbour = map_get(&survey.neighbours, bare->place);
        /* A trainer saves its last model above the folders of its steps. */
        if (!neighbour && folder_item(bare->folder, "trainer_state.json") && folder_has_weights(folder))
            neighbour = folder;
        File *config = config_in(bare->folder)->file;
        /* An entry that declares the config says itself where its weights are. */
        bool is_declared = config->listing && config->listing->role == ROLE_CONFIG;
        bool is_reported = is_declared || config->model || bare->folder->has_listed_model;
        if (neighbour && !is_reported && folder_item(neighbour, path_basename(config->path)) && !is_component(bare))
            add_weightless(assembler, config, neighbour);
    }
}

const Layout layout_weightless = {.name = "weightless", .bid = bid, .assemble = assemble};
