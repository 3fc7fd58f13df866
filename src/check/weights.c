/* The health of the weights, whatever the manifest claims. What is normal in a healthy model stays quiet. */
#include "base/path.h"
#include "check/check.h"
#include "model/tensor_names.h"
#include "names/classify.h"
#include "names/scale.h"
#include "names/step.h"

enum { MOST_NAMED = 5 };

typedef struct {
    RuleId rule;
    bool (*applies)(const Tensor *tensor);
    const char *state; /* completes "3 tensors ..." */
} Symptom;

static bool starts_at_zero(const Tensor *tensor)
{
    const char *name = tensor->name;
    bool is_second_of_lora = name_has_word(name, "lora") && name_has_word(name, "b up");
    return name_has_word(name_last_part(name), "bias biases mask masks masked running cache caches cached") ||
           is_second_of_lora || has_word_nocase(name, "lora_embedding_a") || tensor->may_be_zero ||
           tensor->kind != TENSOR_WEIGHT;
}

static bool has_nan(const Tensor *tensor)
{
    return tensor->tally.nan > 0;
}

static bool has_no_data(const Tensor *tensor)
{
    return tensor->has_no_data;
}

/* Attention masks hold -Inf, and a quantisation observer's range starts out infinite. */
static bool has_inf(const Tensor *tensor)
{
    if (!tensor->tally.inf || tensor->kind != TENSOR_WEIGHT)
        return false;
    const char *part = name_last_part(tensor->name);
    return !name_has_word(part, "mask masks masked") && !has_word_nocase(part, "min_val max_val min_vals max_vals");
}

/* Buffers may hold anything: a mask has the type's least value, and a scale or a variance may be huge. */
static bool is_extreme_weight(const Tensor *tensor)
{
    if (!tensor->tally.extreme || tensor->tally.nan || tensor->tally.inf || tensor->kind != TENSOR_WEIGHT)
        return false;
    const char *part = name_last_part(tensor->name);
    return name_has_word(part, "weight weights kernel embedding embeddings w") &&
           !name_has_word(part, "mask masks masked scale scales");
}

static bool is_zero_matrix(const Tensor *tensor)
{
    size_t wide_dimensions = 0;
    for (size_t i = 0; i < tensor->rank; i++)
        wide_dimensions += tensor->shape[i] > 1;
    return tensor_is_all_zero(tensor) && dtype_is_float(tensor->dtype) && wide_dimensions >= 2 &&
           !starts_at_zero(tensor);
}

static bool is_empty_weight(const Tensor *tensor)
{
    return tensor->kind == TENSOR_WEIGHT && !tensor->elements && ends_with_nocase(tensor->name, "weight");
}

static const Symptom symptoms[] = {
    {RULE_TENSOR_NAN, has_nan, "with NaN"},
    {RULE_TENSOR_NO_DATA, has_no_data, "with a shape and no data"},
    {RULE_TENSOR_INF, has_inf, "with Inf"},
    {RULE_TENSOR_EXTREME, is_extreme_weight, "with a magnitude above 1e10"},
    {RULE_TENSOR_ALL_ZERO, is_zero_matrix, "of nothing but zeros"},
    {RULE_TENSOR_EMPTY, is_empty_weight, "with no elements"},
};

static const char *describe(Checker *checker, const Tensor *tensor, RuleId rule)
{
    const char *name = *tensor->name ? tensor->name : "the array";
    uint64_t count = rule == RULE_TENSOR_NAN ? tensor->tally.nan : 0;
    if (rule == RULE_TENSOR_INF || rule == RULE_TENSOR_EXTREME)
        count = rule == RULE_TENSOR_INF ? tensor->tally.inf : tensor->tally.extreme;
    if (!count)
        return text_format(checker->arena, "%s %s", name, shape_describe(checker->arena, tensor));
    return text_format(checker->arena, "%s (%s of %s values)", name, show_grouped(count).text,
                       show_grouped(tensor->elements).text);
}

/* The model's own tensors, then those of any other model in the file; NULL past the last. */
static const Tensor *tensor_at(const Inventory *inventory, size_t index)
{
    if (index < inventory->tensors.count)
        return inventory->tensors.items[index];
    index -= inventory->tensors.count;
    return index < inventory->other_tensors.count ? inventory->other_tensors.items[index] : NULL;
}

/* A file that is named for an optimizer or the like holds no model, whatever its tensors are called. */
static TensorKind kind_of(const Binding *binding, const Tensor *tensor)
{
    bool is_training_file = binding->role == ROLE_COMPANION && !name_has(binding->name, NAME_TOKENIZER);
    if (!is_training_file || tensor->kind == TENSOR_STATE || tensor->kind == TENSOR_RECORD)
        return tensor->kind;
    if (name_has(binding->name, NAME_OPTIMIZER) || tensor->rank >= 2)
        return TENSOR_STATE;
    return tensor->kind == TENSOR_UNKNOWN || !names_a_parameter(tensor->name) ? TENSOR_UNKNOWN : TENSOR_STATE;
}

static SeverityShift shift_for(TensorKind kind, RuleId rule)
{
    if (kind == TENSOR_WEIGHT || (kind == TENSOR_CONSTANT && rule == RULE_TENSOR_NAN))
        return SEVERITY_AS_RULED;
    return kind == TENSOR_STATE && rule == RULE_TENSOR_NAN ? SEVERITY_A_WARNING : SEVERITY_ONLY_A_NOTE;
}

static bool flag_tensors(Checker *checker, const Binding *binding, const Symptom *symptom, SeverityShift shift)
{
    const Inventory *inventory = binding->file->inventory;
    Strings names = {0};
    for (size_t i = 0; tensor_at(inventory, i); i++) {
        const Tensor *tensor = tensor_at(inventory, i);
        if (symptom->applies(tensor) && shift_for(kind_of(binding, tensor), symptom->rule) == shift)
            PUSH(checker->arena, &names, names.count < MOST_NAMED ? describe(checker, tensor, symptom->rule) : "");
    }
    Site site = site_of(CHECK_WEIGHTS, binding);
    site.shift = shift;
    if (names.count)
        flag(checker, site, symptom->rule, "%s has %s tensor%s %s: %s", binding->path, grouped(checker, names.count),
             plural(names.count), symptom->state, text_list(checker->arena, &names, MOST_NAMED));
    return names.count > 0;
}

/* Returns whether a model in the file has the symptom. */
static bool check_symptom(Checker *checker, const Binding *binding, const Symptom *symptom)
{
    bool is_in_model = flag_tensors(checker, binding, symptom, SEVERITY_AS_RULED);
    if (symptom->rule == RULE_TENSOR_NAN) {
        flag_tensors(checker, binding, symptom, SEVERITY_A_WARNING);
        flag_tensors(checker, binding, symptom, SEVERITY_ONLY_A_NOTE);
    }
    return is_in_model;
}

static bool is_all_zeros(const Inventory *inventory)
{
    bool has_weight = false;
    for (size_t i = 0; i < inventory->tensors.count; i++) {
        const Tensor *tensor = inventory->tensors.items[i];
        if (!tensor->elements)
            continue;
        if (!tensor_is_all_zero(tensor))
            return false;
        has_weight |= dtype_is_float(tensor->dtype) && !starts_at_zero(tensor);
    }
    return has_weight;
}

static bool is_named_for_weights(Checker *checker, const Binding *binding)
{
    const char *stem = path_stem(checker->arena, binding->path);
    return name_has(binding->name, NAME_HINTS_AT_MODEL | NAME_SIDE_MODEL) || names_a_moment(stem) ||
           trailing_number(stem).known || scale_rank(stem).known;
}

/* Trainers keep what is no tensor, such as the iteration, in a file of its own beside the weights. */
static bool is_side_file(Checker *checker, const Binding *binding)
{
    const Inventory *inventory = binding->file->inventory;
    const Folder *folder = binding->file->folder;
    if (inventory->tensors.count || !inventory->keys.count || !folder || is_named_for_weights(checker, binding))
        return false;
    EACH (const FolderItem, item, folder)
        if (item->file != binding->file && classify(item->name).role == ROLE_CHECKPOINT)
            return true;
    return false;
}

static bool is_whole_model(const Binding *binding)
{
    const Model *model = binding->file->model;
    size_t weight_files = 0;
    for (size_t i = 0; model && i < model->parts.count && weight_files < 2; i++)
        weight_files += role_holds_weights(model->parts.items[i].role);
    return binding->role == ROLE_CHECKPOINT && weight_files < 2;
}

static void check_symptoms(Checker *checker, const Binding *binding)
{
    const Inventory *inventory = binding->file->inventory;
    for (const Symptom *symptom = symptoms; symptom < symptoms + COUNT_OF(symptoms); symptom++) {
        /* A shard is only a part, and may well hold nothing but a zero vector. */
        if (check_symptom(checker, binding, symptom) || !is_whole_model(binding))
            continue;
        Site site = site_of(CHECK_WEIGHTS, binding);
        if (symptom->rule == RULE_TENSOR_ALL_ZERO && is_all_zeros(inventory))
            flag(checker, site, symptom->rule, "every weight in %s is zero", binding->path);
        else if (symptom->rule == RULE_TENSOR_EMPTY && inventory->weights_at && !inventory->elements &&
                 !inventory->unchecked && !inventory->references.count && !is_side_file(checker, binding))
            flag(checker, site, symptom->rule, "%s holds a model with no elements", binding->path);
    }
}

static bool has_model(const Inventory *inventory)
{
    for (size_t i = 0; i < inventory->other_tensors.count; i++)
        if (inventory->other_tensors.items[i]->kind <= TENSOR_CONSTANT)
            return true;
    return inventory->weights_at != NULL;
}

static const char *why_unscanned(Checker *checker, const Binding *binding)
{
    const Inventory *inventory = binding->file->inventory;
    if (checker->options->mode == MODE_QUICK)
        return "left out by --quick";
    if (inventory->unchecked)
        return inventory->unchecked;
    const Model *model = binding->file->model;
    if (format_has(inventory->format, FORMAT_LISTS_CHUNKS) && !(model && model->has_every_part))
        return "not all the files that hold its tensors were read";
    if (role_holds_weights(binding->role) && !has_model(inventory) && !is_side_file(checker, binding))
        return "no weights were found in a known layout";
    for (size_t i = 0; tensor_at(inventory, i); i++) {
        const Tensor *tensor = tensor_at(inventory, i);
        bool is_elsewhere = tensor->is_spread && format_has(inventory->format, FORMAT_LISTS_CHUNKS);
        if (!tensor->scanned && !tensor->has_no_data && !is_elsewhere)
            return text_format(checker->arena, "%s (%s) could not be scanned",
                               *tensor->name ? tensor->name : "the array", tensor->dtype->name);
    }
    return inventory->others_unchecked;
}

static bool has_sound_data(Checker *checker, const Binding *model)
{
    bool is_sound = true;
    for (size_t i = 0; model->file->inventory->references.count && i < checker->bound->files.count; i++) {
        const Binding *data = &checker->bound->files.items[i];
        if (data->named_by == model->file && data->role == ROLE_DATA)
            is_sound &= require_trust(checker, CHECK_WEIGHTS, data, TRUST_SOUND);
    }
    return is_sound;
}

void check_weights(Checker *checker)
{
    EACH (const Binding, binding, &checker->bound->files) {
        const Inventory *inventory = binding->file->inventory;
        bool has_tensors = inventory && (inventory->tensors.count || inventory->other_tensors.count ||
                                         inventory->unchecked || inventory->others_unchecked);
        if (!has_tensors && !role_holds_weights(binding->role))
            continue;
        /* A file may be sound and empty. */
        if (!require_trust(checker, CHECK_WEIGHTS, binding, TRUST_SOUND) || !inventory ||
            !has_sound_data(checker, binding))
            continue;
        checker->muted = binding->is_borrowed;
        check_symptoms(checker, binding);
        checker->muted = false;
        const char *why = why_unscanned(checker, binding);
        if (why)
            check_skipped(checker, CHECK_WEIGHTS, why);
        else
            check_passed(checker, CHECK_WEIGHTS, "scanned for NaN, Inf and zeros");
    }
}
