/* A transformers config against the tensors of its model. */
#include "architecture/architecture.h"
#include "base/path.h"
#include "check/check.h"
#include "check/misfit_text.h"

/* Other formats rename, fuse or transpose the tensors. */
static bool is_state_dict(const Model *model)
{
    EACH (const Part, part, &model->parts) {
        const Inventory *inventory = part->file ? part->file->inventory : NULL;
        if (inventory && role_holds_weights(part->role) &&
            !format_has(inventory->format, FORMAT_HOLDS_STATE_DICT | FORMAT_HAS_KEYS | FORMAT_NAMES_SHARDS))
            return false;
    }
    return true;
}

const File *transformers_config(const Checker *checker, const Model *model)
{
    const BoundEntry *bound = checker->bound;
    if (name_has(model->lead->name, NAME_ADAPTER) || model->components.count || !is_state_dict(model))
        return NULL;
    bool is_entry_model = bound->model && models_are_copies(model, bound->model);
    const File *candidates[] = {is_entry_model && bound->config ? bound->config->file : NULL, model->config};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (doc_text(doc_get(sound_document(checker, candidates[i]), "model_type")))
            return candidates[i];
    return NULL;
}

static bool is_written_by_mlx(const Model *model)
{
    EACH (const Part, part, &model->parts) {
        const Inventory *inventory = part->file ? part->file->inventory : NULL;
        const char *writer = inventory ? doc_text(doc_get(inventory->metadata, "format")) : NULL;
        if (writer && text_is(writer, "mlx"))
            return true;
    }
    return false;
}

/* model.safetensors and pytorch_model.bin, with their variants, shards and indexes, holding nothing but weights. */
static bool is_read_by_loader(Arena *arena, const Model *model)
{
    const char *name = path_basename(model->lead->path);
    const char *stem = text_copy(arena, name, strcspn(name, ".-"));
    const char *rest = name + strlen(stem);
    if (!word_in(stem, "model pytorch_model") || (*rest == '-' && !strstr(rest, "-of-")))
        return false;
    EACH (const Part, part, &model->parts) {
        const Inventory *inventory = part->file ? part->file->inventory : NULL;
        if (!inventory || !inventory->tensors.count)
            continue;
        if (!word_in(path_extension(part->path), "safetensors bin") || !inventory->weights_at ||
            *inventory->weights_at != '<')
            return false;
    }
    return !is_written_by_mlx(model);
}

static LoaderTraits loader_traits(Arena *arena, const Model *model)
{
    return (LoaderTraits){
        .has_loader_name = is_read_by_loader(arena, model),
        .may_be_text_only = is_written_by_mlx(model),
        .head_is_optional = folder_item(model->beside, "modules.json"),
    };
}

static void flag_misfits(Checker *checker, const File *config, const Model *model, const ConfigFit *fit)
{
    ContradictedConfig contradicted = {checker->result->position, model->elements.value, config->path,
                                       .doc = config->config};
    EACH (Misfit *const, item, &fit->misfits) {
        const Misfit *misfit = *item;
        MisfitText text = misfit_text(checker->arena, fit, misfit, config->path, model->lead->path);
        Site site = site_of_file(checker, CHECK_CONFIG, misfit->line ? config : model->lead);
        Finding *finding = flag(checker, site, text.rule, "%s; %s", text.fault, text.outcome);
        if (misfit->line)
            locate_in_file(checker, finding, config->path, misfit->line);
        if (text.hint)
            finding->hint = text.hint;
        if (finding->message)
            PUSH(checker->arena, &contradicted.messages, finding->message);
    }
    keep_contradicted_config(checker->recorder, &contradicted);
    check_skipped(checker, CHECK_CONFIG, "the tensors contradict it");
}

static void note_unconfirmed(Checker *checker, const File *config, const Model *model, const ConfigFit *fit)
{
    const char *why = "the tensors are not named as its model_type has them";
    if (fit->has_own_code)
        why = "the model brings its own code";
    else if (!fit->is_in_table)
        why = "its model_type is not known";
    else if (fit->misfits.count)
        why = "it may be a variant that is not known";
    check_skipped(checker, CHECK_CONFIG, why);
    const char *detail = "";
    if (fit->misfits.count) {
        MisfitText text = misfit_text(checker->arena, fit, fit->misfits.items[0], "the config", "the model");
        detail = text_format(checker->arena, " (%s)", text.fault);
    }
    flag(checker, site_of_file(checker, CHECK_CONFIG, config), RULE_CONFIG_UNCONFIRMED,
         "%s could not be held to the tensors of %s: %s%s", config->path, model->lead->path, why, detail)
        ->hint = "load the model once to be sure that it fits";
}

static void record_fit(Checker *checker, const File *config, const Model *model, const ConfigFit *fit)
{
    const char *detail = "the tensors have its width and depth";
    if (fit->recognised == model->tensors.count)
        detail = text_format(checker->arena, "fits all %s tensors", grouped(checker, fit->recognised));
    else if (fit->recognised)
        detail = text_format(checker->arena, "fits %s of %s tensors; the others are not of its class",
                             grouped(checker, fit->recognised), grouped(checker, model->tensors.count));
    check_passed(checker, CHECK_CONFIG, detail);
    if (!config->listing && !checker->is_draft && !model->original)
        flag(checker, site_of_file(checker, CHECK_CONFIG, config), RULE_CONFIG_UNLISTED,
             "%s fits the weights, but the manifest does not cover it", config->path);
}

void check_architecture(Checker *checker, const Model *model)
{
    const File *config = transformers_config(checker, model);
    if (!config)
        return;
    if (!model_is_sound(checker, model) || model->is_cut_by_rank || !model->elements.known) {
        if (model->config == config)
            check_skipped(checker, CHECK_CONFIG, "not all of the model's tensors are known");
        return;
    }
    Arena scratch = {0};
    FitCandidate candidate = {checker->result->position, model->elements.value,
                              .loader = loader_traits(&scratch, model)};
    if (model == checker->bound->model)
        offer_model(checker->recorder, &checker->offered_models, (OfferedModel){model, candidate});
    FitQuestion question = fit_question(config->path, config->config, &model->tensors, candidate.loader);
    ConfigFit fit = architecture_fit(&scratch, &question);
    /* check_config may yet hold that one to the manifest, and says so if it cannot. */
    bool is_entry_config = checker->bound->config && checker->bound->config->file == config;
    if (fit.verdict == FIT_CONTRADICTED)
        flag_misfits(checker, config, model, &fit);
    else if (fit.verdict == FIT_CONFIRMED)
        record_fit(checker, config, model, &fit);
    else if (question.is_loader_config && !model->original && (fit.is_in_table || !is_entry_config))
        note_unconfirmed(checker, config, model, &fit);
    if (fit.embedding && fit.verdict != FIT_CONTRADICTED)
        map_put(checker->arena, &checker->embeddings, model->lead->path, fit.embedding);
    arena_discard(&scratch, checker->arena);
}

const Tensor *input_embedding(const Checker *checker, const Model *model)
{
    return map_get(&checker->embeddings, model->lead->path);
}
