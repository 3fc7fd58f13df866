/* A config that contradicts its own weights, and fits those of another entry. */
#include "check/mix_ups.h"

#include "base/limit.h"
#include "base/path.h"
#include "check/across.h"
#include "check/weights_keys.h"

/* A shard's report holds the config some levels down, and must stay within the limit on depth. */
enum { DEEPEST_KEPT_CONFIG = 32 };

FitQuestion fit_question(const char *config_path, const Doc *config, const Tensors *tensors, LoaderTraits loader)
{
    return (FitQuestion){
        .config = config,
        .tensors = tensors,
        .is_loader_config = text_is(path_basename(config_path), "config.json") || doc_get(config, "architectures") ||
                            doc_get(config, "transformers_version"),
        .has_loader_name = loader.has_loader_name,
        .may_be_text_only = loader.may_be_text_only,
        .head_is_optional = loader.head_is_optional,
    };
}

static bool is_deeper_than(const Doc *doc, size_t levels)
{
    EACH_ITEM (item, doc)
        if (!levels || is_deeper_than(item->value, levels - 1))
            return true;
    return false;
}

void keep_contradicted_config(Recorder *recorder, const ContradictedConfig *config)
{
    Arena *kept = recorder->kept;
    if (is_deeper_than(config->doc, DEEPEST_KEPT_CONFIG))
        return;
    ContradictedConfig copy = {config->position, config->elements, text_clone(kept, config->path),
                               .doc = doc_clone(kept, config->doc)};
    for (size_t i = 0; i < config->messages.count; i++)
        PUSH(kept, &copy.messages, text_clone(kept, config->messages.items[i]));
    if (copy.doc)
        PUSH(kept, &recorder->report->contradicted_configs, copy);
}

static bool has_size(const FitCandidate *candidates, size_t count, uint64_t elements)
{
    for (size_t i = 0; i < count; i++)
        if (candidates[i].elements == elements)
            return true;
    return false;
}

void offer_model(Recorder *recorder, OfferedModels *offered, OfferedModel model)
{
    const Report *report = recorder->report;
    uint64_t elements = model.candidate.elements;
    if (report->fit_candidates.count + offered->count >= MOST_FIT_CANDIDATES ||
        has_size(report->fit_candidates.items, report->fit_candidates.count, elements))
        return;
    EACH (const OfferedModel, earlier, offered)
        if (earlier->candidate.elements == elements)
            return;
    PUSH(recorder->arena, offered, model);
}

void keep_offered_models(Recorder *recorder, const OfferedModels *offered)
{
    EACH (const OfferedModel, each, offered) {
        Weights weights = {0};
        list_tensors(recorder->kept, recorder->report, each->model, &weights);
        FitCandidate candidate = each->candidate;
        candidate.structure = weights.structure;
        if (candidate.structure)
            PUSH(recorder->kept, &recorder->report->fit_candidates, candidate);
    }
}

/* Of its type, the fit asks only whether a matrix is of floats, or packed. */
static Tensor *tensor_from(Arena *arena, const NamedShape *named)
{
    uint64_t shape[MOST_DIMENSIONS];
    Tensor tensor = {.name = named->name};
    size_t wide_axes = 0;
    const char *text = named->shape + strspn(named->shape, "[");
    for (; tensor.rank < MOST_DIMENSIONS && parse_digits(&text, &shape[tensor.rank]); text += strspn(text, ", "))
        wide_axes += shape[tensor.rank++] > 1;
    shape_elements(shape, tensor.rank, &tensor.elements);
    tensor.shape = arena_copy(arena, shape, tensor.rank, sizeof *shape);
    tensor.dtype = dtype_named(named->is_matrix || wide_axes < 2 ? "float32" : "uint8");
    return arena_copy(arena, &tensor, 1, sizeof tensor);
}

static bool fits(Recorder *recorder, const ContradictedConfig *config, const FitCandidate *candidate)
{
    Arena scratch = {0};
    Tensors tensors = {0};
    EACH (const NamedShape, named, &candidate->structure->tensors)
        PUSH(&scratch, &tensors, tensor_from(&scratch, named));
    FitQuestion question = fit_question(config->path, config->doc, &tensors, candidate->loader);
    bool is_confirmed = !scratch.failed && architecture_fit(&scratch, &question).verdict == FIT_CONFIRMED;
    arena_discard(&scratch, recorder->arena);
    return is_confirmed;
}

static void name_in_hints(Recorder *recorder, const ContradictedConfig *config, const FitCandidate *candidate)
{
    const EntryResult *results = recorder->report->results.items;
    const Findings *findings = &results[config->position].findings;
    const char *hint = text_format(recorder->kept, "%s fits the weights of %s: were the two mixed up?", config->path,
                                   results[candidate->position].name);
    for (size_t i = 0; i < findings->count; i++)
        for (size_t at = 0; at < config->messages.count; at++)
            if (text_is(findings->items[i]->message, config->messages.items[at]))
                findings->items[i]->hint = hint;
}

static int compare_positions(const void *a, const void *b)
{
    return compare_u64(((const FitCandidate *)a)->position, ((const FitCandidate *)b)->position);
}

/* Each shard has brought the first of each size that it saw. */
static void keep_first_of_each_size(Report *report)
{
    SORT(&report->fit_candidates, compare_positions);
    size_t kept = 0;
    EACH (const FitCandidate, candidate, &report->fit_candidates)
        if (kept < MOST_FIT_CANDIDATES && !has_size(report->fit_candidates.items, kept, candidate->elements))
            report->fit_candidates.items[kept++] = *candidate;
    report->fit_candidates.count = kept;
}

void explain_mix_ups(Recorder *recorder)
{
    Report *report = recorder->report;
    keep_first_of_each_size(report);
    EACH (const ContradictedConfig, config, &report->contradicted_configs) {
        EACH (const FitCandidate, candidate, &report->fit_candidates) {
            if (candidate->elements != config->elements && fits(recorder, config, candidate)) {
                name_in_hints(recorder, config, candidate);
                break;
            }
        }
    }
}
