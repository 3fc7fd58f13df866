#include "architecture/architecture.h"

#include "architecture/general.h"
#include "architecture/match.h"
#include "base/text.h"

enum { MOST_PREFIX_PARTS = 3, MOST_CAUSES = 6 };

static const char *const well_known_types[] = {"llama", "bert", "gpt2",    "qwen2", "qwen3",  "mixtral",    "phi3",
                                               "t5",    "vit",  "mistral", "gemma", "gemma2", "gemma3_text"};

/* Some configs only map a tokenizer or a processor. */
static bool has_own_model_code(const Doc *config)
{
    EACH_ITEM (item, doc_get(config, "auto_map"))
        if (item->key && (starts_with(item->key, "AutoModel") || text_is(item->key, "AutoConfig")))
            return true;
    return false;
}

static bool is_true(const Doc *doc)
{
    return doc_is(doc, DOC_BOOL) && text_is_nocase(doc->text, "true");
}

static bool is_quantised(const Doc *config)
{
    EACH_ITEM (item, config)
        if (item->key && doc_is(item->value, DOC_MAP) &&
            (word_in(item->key, "quantization_config quantization compression_config") || is_quantised(item->value)))
            return true;
    return false;
}

static uint64_t spare_layers(const Doc *config)
{
    uint64_t most = 0;
    EACH_ITEM (item, config) {
        if (item->key && has_word_nocase(item->key, "nextn mtp") && has_word_nocase(item->key, "layers modules"))
            most = max_u64(most, doc_count(item->value).value);
        else if (doc_is(item->value, DOC_MAP))
            most = max_u64(most, spare_layers(item->value));
    }
    return most;
}

static bool knows_most(const ModelMatch *match, const NameNode *names)
{
    return match->recognised > names->tensors / 2;
}

static ModelMatch only_misfit(Arena *arena, Misfit misfit)
{
    ModelMatch match = {.certain = 1};
    Misfit *kept = arena_copy(arena, &misfit, 1, sizeof misfit);
    if (kept)
        (void)PUSH(arena, &match.misfits, kept);
    return match;
}

/* Looks for the model under a prefix that all the names share, such as the attribute of a training module. */
static const NameNode *match_under_prefix(Matcher *matcher, const MatchRequest *request, const NameNode *names,
                                          ModelMatch *match)
{
    const NameNode *node = names;
    for (size_t i = 0; i < MOST_PREFIX_PARTS && node->first_child && !node->first_child->next_sibling; i++) {
        node = node->first_child;
        ModelMatch inner = match_model(matcher, request, node);
        if (knows_most(&inner, names) && !inner.renamed) {
            *match = inner;
            return node;
        }
    }
    return NULL;
}

/* The last part of some module's name at each level, which any architecture that fits must have too. */
static bool may_have_names(TableBlock block, const NameNode *node)
{
    const NameNode *largest = NULL;
    EACH_CHILD(child, node)
    {
        bool is_listed = !node->end || name_index(child).known ||
                         memmem(block.text, block.length, child->path + child->start, child->end - child->start);
        if (!is_listed && !child->tensor)
            return false;
        if (!largest || child->tensors > largest->tensors)
            largest = child;
    }
    return !largest || may_have_names(block, largest);
}

/* The block's model_type if it has a place for every tensor and lacks none, or else NULL. */
static const char *type_if_named_alike(Matcher *matcher, TableBlock block, const NameNode *names)
{
    if (!block.text || !may_have_names(block, names))
        return NULL;
    Arena scratch = {0};
    Matcher trial = {.arena = &scratch};
    MatchRequest request = {.architecture = table_parse(&scratch, block), .path = ""};
    ModelMatch match = request.architecture ? match_model(&trial, &request, names) : (ModelMatch){0};
    bool fits = match.recognised == names->tensors && match.lists && !match.misfits.count;
    const char *model_type = fits ? text_clone(matcher->arena, request.architecture->model_type) : NULL;
    arena_discard(&scratch, matcher->arena);
    return model_type;
}

static const char *find_well_known_type(Matcher *matcher, const NameNode *names)
{
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(well_known_types) && !found; i++)
        found = type_if_named_alike(matcher, table_find(well_known_types[i]), names);
    return found;
}

/* Many architectures name their tensors alike. Where the best known one fits, that is the one to name. */
static const char *find_other_type(Matcher *matcher, const NameNode *names)
{
    const char *found = find_well_known_type(matcher, names);
    for (TableBlock block = table_next((TableBlock){0}); block.text && !found; block = table_next(block))
        found = type_if_named_alike(matcher, block, names);
    return found;
}

static bool is_well_known(const char *model_type)
{
    for (size_t i = 0; i < COUNT_OF(well_known_types); i++)
        if (text_is(model_type, well_known_types[i]))
            return true;
    return false;
}

/* Every tensor of llama is in qwen3 too, so only what is left over shows that the config is the wrong one. */
static void consider_larger_type(Matcher *matcher, const MatchRequest *request, const NameNode *names,
                                 ModelMatch *match)
{
    const char *own = request->architecture->model_type;
    const char *other = find_well_known_type(matcher, names);
    if (!other || text_is(other, own))
        return;
    Misfit misfit = {.kind = MISFIT_UNPLACED, .name = match->unplaced->name, .expected = other, .keys = "", .times = 1};
    /* A rarer type may have a setting for that module, which the table does not follow. */
    misfit.is_certain = is_well_known(own);
    match->misfits = only_misfit(matcher->arena, misfit).misfits;
}

/* Replaces the match where the names are not the architecture's at all. */
static void consider_other_type(Matcher *matcher, const MatchRequest *request, const NameNode *names, ModelMatch *match)
{
    const char *other = find_other_type(matcher, names);
    bool knows_next_to_none = match->recognised <= names->tensors / 10 && request->class_name && !matcher->is_quantised;
    if (other ? text_is(other, request->architecture->model_type) : !knows_next_to_none)
        return;
    Misfit misfit = {.kind = MISFIT_FOREIGN, .is_certain = true, .expected = other, .keys = "", .times = 1};
    EACH (Misfit *const, absent, &match->misfits)
        if (!misfit.name && (*absent)->kind == MISFIT_MISSING)
            misfit.name = (*absent)->name;
    misfit.tensor = name_any_tensor(names);
    if (misfit.name)
        *match = only_misfit(matcher->arena, misfit);
}

static bool has_kind(const ModelMatch *match, MisfitKind kind)
{
    EACH (Misfit *const, misfit, &match->misfits)
        if ((*misfit)->kind == kind)
            return true;
    return false;
}

static void make_uncertain(ModelMatch *match)
{
    EACH (Misfit *const, misfit, &match->misfits)
        (*misfit)->is_certain = false;
}

/* A file that the loader does not read by itself may be keyed as its trainer had it. */
static void drop_prefixes(ModelMatch *match)
{
    size_t kept = 0;
    EACH (Misfit *const, misfit, &match->misfits)
        if ((*misfit)->kind != MISFIT_PREFIX)
            match->misfits.items[kept++] = *misfit;
    match->misfits.count = kept;
}

static void excuse_other_modalities(ModelMatch *match)
{
    size_t kept = 0;
    EACH (Misfit *const, misfit, &match->misfits)
        if ((*misfit)->kind != MISFIT_MISSING || !has_word_nocase((*misfit)->name, "vision visual audio projector"))
            match->misfits.items[kept++] = *misfit;
    match->misfits.count = kept;
}

static ModelMatch match_known_type(Matcher *matcher, const MatchRequest *request, const NameNode *names, bool must_load)
{
    ModelMatch match = match_model(matcher, request, names);
    const NameNode *prefix = knows_most(&match, names) ? NULL : match_under_prefix(matcher, request, names, &match);
    if (prefix) {
        const Tensor *tensor = name_any_tensor(prefix);
        Misfit misfit = {.kind = MISFIT_PREFIX, .is_certain = true, .name = tensor->name, .tensor = tensor, .keys = ""};
        misfit.expected = name_path(matcher->arena, prefix);
        misfit.times = 1;
        ModelMatch prefixed = only_misfit(matcher->arena, misfit);
        if (prefixed.misfits.count)
            (void)PUSH(matcher->arena, &match.misfits, prefixed.misfits.items[0]);
    }
    bool is_flattened = has_kind(&match, MISFIT_FLATTENED);
    if (!must_load)
        drop_prefixes(&match);
    if (!(knows_most(&match, names) && (must_load || match.lists)) && !(must_load && is_flattened))
        make_uncertain(&match);
    if (must_load && !is_flattened && has_kind(&match, MISFIT_MISSING) && (match.renamed || !knows_most(&match, names)))
        consider_other_type(matcher, request, names, &match);
    if (must_load && match.unplaced && !match.misfits.count)
        consider_larger_type(matcher, request, names, &match);
    return match;
}

static int compare_misfits(const void *left, const void *right)
{
    const Misfit *a = *(Misfit *const *)left, *b = *(Misfit *const *)right;
    if (a->is_certain != b->is_certain)
        return a->is_certain ? -1 : 1;
    if (a->kind != b->kind)
        return compare_u64(a->kind, b->kind);
    if (a->kind != MISFIT_MISSING && a->key_names.count != b->key_names.count)
        return compare_u64(a->key_names.count, b->key_names.count);
    size_t a_rank = a->tensor ? a->tensor->rank : 0, b_rank = b->tensor ? b->tensor->rank : 0;
    if ((a_rank == 2) != (b_rank == 2))
        return a_rank == 2 ? -1 : 1;
    return text_compare_natural(a->name, b->name);
}

static bool has_same_cause(const Misfit *first, const Misfit *later)
{
    if (first->kind == MISFIT_FLATTENED)
        return later->kind == MISFIT_FLATTENED || later->kind == MISFIT_SHAPE;
    if (first->kind != later->kind)
        return false;
    EACH (const char *const, key, &later->key_names)
        if (strings_contain(&first->key_names, *key))
            return true;
    return !first->key_names.count && !later->key_names.count;
}

/* One wrong key upsets many rows. The row that rests on the fewest keys speaks for the rest. */
static Misfits find_causes(Arena *arena, Misfits *misfits)
{
    SORT(misfits, compare_misfits);
    Misfits causes = {0};
    EACH (Misfit *const, misfit, misfits) {
        if (causes.count && causes.items[0]->is_certain != (*misfit)->is_certain)
            break;
        size_t i = 0;
        while (i < causes.count && !has_same_cause(causes.items[i], *misfit))
            i++;
        if (i < causes.count)
            causes.items[i]->times += (*misfit)->times;
        else if (causes.count < MOST_CAUSES)
            (void)PUSH(arena, &causes, *misfit);
    }
    return causes;
}

static void fit_known_type(Matcher *matcher, const Architecture *architecture, const FitQuestion *question,
                           const NameNode *names, ConfigFit *fit)
{
    MatchRequest request = {.architecture = architecture, .config = question->config, .path = ""};
    if (fit->class_name && architecture_has_class(architecture, fit->class_name))
        request.class_name = fit->class_name;
    request.has_unknown_class = fit->class_name && !request.class_name;
    request.needs_head = request.class_name && !question->head_is_optional;
    bool is_built_as_in_table = question->is_loader_config && !fit->has_own_code;
    ModelMatch match = match_known_type(matcher, &request, names, question->has_loader_name && is_built_as_in_table);
    if (!is_built_as_in_table)
        make_uncertain(&match);
    if (question->may_be_text_only)
        excuse_other_modalities(&match);
    fit->embedding = match.embedding;
    fit->misfits = find_causes(matcher->arena, &match.misfits);
    if (fit->misfits.count && fit->misfits.items[0]->is_certain) {
        fit->verdict = FIT_CONTRADICTED;
    } else if (!fit->misfits.count && match.compared && knows_most(&match, names)) {
        fit->verdict = FIT_CONFIRMED;
        fit->recognised = match.recognised;
    } else if (fit->has_own_code && !has_kind(&match, MISFIT_SHAPE) && general_confirms(question->config, names)) {
        fit->verdict = FIT_CONFIRMED;
        fit->misfits.count = 0;
    }
}

ConfigFit architecture_fit(Arena *arena, const FitQuestion *question)
{
    const Doc *config = question->config;
    ConfigFit fit = {.model_type = doc_text(doc_get(config, "model_type")), .has_own_code = has_own_model_code(config)};
    if (!fit.model_type)
        return fit;
    fit.class_name = doc_text(doc_at(config, "architectures.0"));
    Matcher matcher = {.arena = arena, .is_quantised = is_quantised(config), .spare_layers = spare_layers(config)};
    matcher.says_tied =
        is_true(doc_get(config, "tie_word_embeddings")) || is_true(doc_at(config, "text_config.tie_word_embeddings"));
    const Architecture *architecture = matcher_find(&matcher, fit.model_type);
    const NameNode *names = name_tree_build(arena, question->tensors);
    fit.is_in_table = architecture;
    if (!names || !names->tensors)
        return fit;
    if (architecture)
        fit_known_type(&matcher, architecture, question, names, &fit);
    else if (general_confirms(config, names))
        fit.verdict = FIT_CONFIRMED;
    if (!fit.embedding && (!architecture || fit.has_own_code))
        fit.embedding = general_embedding(names);
    return fit;
}
