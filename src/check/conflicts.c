/* Files that a loader picks between, such as `model.safetensors` and `pytorch_model.bin`, must hold one model. */
#include <math.h>

#include "check/check.h"
#include "check/weights_keys.h"
#include "model/element.h"
#include "names/stem.h"

enum { MOST_NAMED = 3, MOST_HEAD_VALUES = sizeof((Tensor){0}.head) };

typedef struct {
    size_t shared;   /* names that both have */
    size_t compared; /* and whose values could be compared */
    Strings reshaped, changed;
    Strings changed_further_in; /* they start alike, which a cast and back may also do */
    bool shows_a_cast;
} Agreement;

typedef enum { HEADS_EQUAL, HEADS_ROUNDED, HEADS_DIFFER } Heads;

static bool are_floats(const Tensor *tensor)
{
    return dtype_is_float(tensor->dtype) && elements_are_numbers(tensor->dtype);
}

/* Whether two values may be one value, each rounded or cut to 16 bits. */
static bool may_be_casts(double a, double b)
{
    static const double bfloat16_step = 0x1p-7;
    static const double float16_smallest = 0x1p-24;
    return !isfinite(a) || !isfinite(b) || fabs(a - b) <= fmax(fabs(a), fabs(b)) * bfloat16_step + float16_smallest;
}

static bool is_rounding_of(const double *values, const double *rounded, size_t count)
{
    return elements_are_rounded(dtype_named("float16"), values, rounded, count) ||
           elements_are_rounded(dtype_named("bfloat16"), values, rounded, count);
}

static Heads compare_heads(const Tensor *a, const Tensor *b)
{
    double x[MOST_HEAD_VALUES];
    double y[MOST_HEAD_VALUES];
    size_t count = (size_t)min_u64(a->elements, sizeof a->head / max_u64(a->dtype->unit_bytes, b->dtype->unit_bytes));
    elements_decode(a->dtype, a->head, count, x);
    elements_decode(b->dtype, b->head, count, y);
    bool are_equal = true;
    for (size_t i = 0; i < count; i++) {
        if (!may_be_casts(x[i], y[i]))
            return HEADS_DIFFER;
        are_equal &= x[i] == y[i] || !isfinite(x[i]) || !isfinite(y[i]);
    }
    if (are_equal)
        return HEADS_EQUAL;
    /* Within one type, a small difference is training, unless one side went through a narrower type and back. */
    bool may_be_rounded = a->dtype != b->dtype || is_rounding_of(x, y, count) || is_rounding_of(y, x, count);
    return may_be_rounded ? HEADS_ROUNDED : HEADS_DIFFER;
}

static bool have_one_shape(const Tensor *a, const Tensor *b)
{
    return a->rank == b->rank && (!a->rank || memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0);
}

static void compare_tensors(Arena *arena, const Tensor *a, const Tensor *b, Agreement *agreement)
{
    bool have_one_type = a->dtype == b->dtype;
    /* A quantised copy packs and scales its values, and so has shapes and values of its own. */
    bool are_plain_floats = are_floats(a) && are_floats(b) && a->dtype->unit_bytes > 1 && b->dtype->unit_bytes > 1;
    agreement->shared++;
    if (!have_one_type && !are_plain_floats)
        return;
    if (!have_one_shape(a, b)) {
        PUSH(arena, &agreement->reshaped, a->name);
        return;
    }
    if (!a->has_fingerprint || !b->has_fingerprint)
        return;
    agreement->compared++;
    if (have_one_type && a->fingerprint == b->fingerprint)
        return;
    Heads heads = are_plain_floats ? compare_heads(a, b) : HEADS_DIFFER;
    agreement->shows_a_cast |= heads == HEADS_ROUNDED && have_one_type;
    if (heads == HEADS_DIFFER)
        PUSH(arena, &agreement->changed, a->name);
    else if (heads == HEADS_EQUAL && have_one_type)
        PUSH(arena, &agreement->changed_further_in, a->name);
}

static const char *without_prefix(const char *name)
{
    return strchr(name, '.') ? strchr(name, '.') + 1 : name;
}

static Agreement compare_by_name(Arena *arena, const Model *model, const Map *others, bool drops_prefix)
{
    Agreement agreement = {0};
    for (size_t i = 0; i < model->tensors.count; i++) {
        const Tensor *tensor = model->tensors.items[i];
        const Tensor *other = map_get(others, drops_prefix ? without_prefix(tensor->name) : tensor->name);
        if (other && tensor->kind == TENSOR_WEIGHT && !is_old_buffer(tensor))
            compare_tensors(arena, tensor, other, &agreement);
    }
    return agreement;
}

/* One of them may have been saved from the base class, without `model.` or the like. */
static Agreement compare_models(Arena *arena, const Model *a, const Model *b)
{
    Map in_b = model_index_tensors(arena, b);
    Agreement agreement = compare_by_name(arena, a, &in_b, false);
    if (!agreement.shared)
        agreement = compare_by_name(arena, a, &in_b, true);
    if (!agreement.shared) {
        Map in_a = model_index_tensors(arena, a);
        agreement = compare_by_name(arena, b, &in_a, true);
    }
    return agreement;
}

/* What shows that they are two models, or NULL. */
static const char *find_difference(Arena *arena, const Model *a, const Model *b, const Agreement *agreement)
{
    const Strings *changed = &agreement->changed;
    if (!changed->count && !agreement->shows_a_cast)
        changed = &agreement->changed_further_in;
    if (agreement->reshaped.count)
        return text_format(arena, "other shapes in %s", text_list(arena, &agreement->reshaped, MOST_NAMED));
    if (changed->count)
        return text_format(arena, "other values in %s", text_list(arena, changed, MOST_NAMED));
    bool are_unrelated = !agreement->shared && format_of_weights(a) == format_of_weights(b);
    return are_unrelated ? "no tensor of one has a name that the other has" : NULL;
}

/* An export for another framework lays out its tensors in its own way, even under the same names. */
static bool is_for_one_loader(Arena *arena, const Model *a, const Model *b)
{
    const unsigned traits = FORMAT_HOLDS_STATE_DICT | FORMAT_HAS_KEYS;
    return format_has(format_of_weights(a), traits) && format_has(format_of_weights(b), traits) &&
           has_usual_stem(arena, plain_stem(arena, a->lead->path));
}

void check_conflicts(Checker *checker, const Model *model)
{
    const Model *original = model->original;
    if (!original || !model_is_sound(checker, model) || !model_is_sound(checker, original) ||
        !is_for_one_loader(checker->arena, model, original))
        return;
    Arena scratch = {0};
    Agreement agreement = compare_models(&scratch, model, original);
    const char *difference = find_difference(&scratch, model, original, &agreement);
    if (difference) {
        Finding *finding = flag(checker, site_of_file(checker, CHECK_WEIGHTS, model->lead), RULE_WEIGHTS_CONFLICT,
                                "%s and %s hold different models, and a loader may pick either", model->lead->path,
                                original->lead->path);
        finding->found = text_clone(checker->arena, difference);
    } else if (agreement.compared) {
        check_passed(checker, CHECK_WEIGHTS, "its formats and variants agree");
    }
    arena_discard(&scratch, checker->arena);
}
