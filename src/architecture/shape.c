#include "architecture/shape.h"

#include "base/limit.h"
#include "base/text.h"

ExpectedShapes shapes_evaluate(const ConfigKeys *keys, const char *text)
{
    ExpectedShapes shapes = {0};
    if (!text || text_is(text, "[*]"))
        return shapes;
    while (*text == '[') {
        ExpectedShape shape = {0};
        Grounds grounds = {0};
        for (text++; *text && *text != ']'; text += *text == ',') {
            ExpectedAxis axis = {.expression = text};
            axis.size = keys_evaluate(keys, &text, &grounds);
            if (!PUSH(keys->arena, &shape.axes, axis))
                return (ExpectedShapes){0};
        }
        shape.is_invalid = grounds.is_invalid;
        (void)PUSH(keys->arena, &shapes, shape);
        text += strspn(text, "]|");
    }
    return shapes;
}

static bool is_known(const ExpectedAxis *axis)
{
    return axis->size.kind == VALUE_NUMBER;
}

static bool axis_differs(const ExpectedAxis *axis, uint64_t size)
{
    return is_known(axis) && axis->size.number != (double)size;
}

/* Whether each known size but 1 is on some axis of its own. Converters move a convolution's axes, or add some. */
static bool is_rearranged(const ExpectedShape *shape, const Tensor *tensor)
{
    bool is_taken[MOST_DIMENSIONS] = {0};
    size_t rank = min_u64(tensor->rank, MOST_DIMENSIONS);
    EACH (const ExpectedAxis, axis, &shape->axes) {
        if (!axis_differs(axis, 1))
            continue;
        size_t i = 0;
        while (i < rank && (is_taken[i] || axis_differs(axis, tensor->shape[i])))
            i++;
        if (i == rank)
            return false;
        is_taken[i] = true;
    }
    return true;
}

static ShapeFit compare_shape(const ExpectedShape *shape, const Tensor *tensor)
{
    if (shape->is_invalid)
        return SHAPE_DIFFERS;
    if (shape->axes.count != tensor->rank)
        return is_rearranged(shape, tensor) ? SHAPE_NOT_COMPARED : SHAPE_DIFFERS;
    ShapeFit fit = SHAPE_NOT_COMPARED;
    for (size_t i = 0; i < tensor->rank; i++) {
        if (axis_differs(&shape->axes.items[i], tensor->shape[i]))
            return tensor->rank > 2 && is_rearranged(shape, tensor) ? SHAPE_NOT_COMPARED : SHAPE_DIFFERS;
        if (is_known(&shape->axes.items[i]))
            fit = SHAPE_FITS;
    }
    return fit;
}

ShapeFit shapes_compare(const ExpectedShapes *shapes, const Tensor *tensor)
{
    EACH (const ExpectedShape, shape, shapes) {
        ShapeFit fit = compare_shape(shape, tensor);
        if (fit != SHAPE_DIFFERS)
            return fit;
    }
    return shapes->count ? SHAPE_DIFFERS : SHAPE_NOT_COMPARED;
}

static bool states_number(const Doc *config, uint64_t number)
{
    EACH_ITEM (item, config)
        if (doc_is(item->value, DOC_NUMBER) && count_is(doc_count(item->value), number))
            return true;
    return false;
}

void misfit_blame(Misfit *misfit, const ConfigKeys *keys, const char *expression, uint64_t found)
{
    Grounds grounds = {0};
    keys_evaluate(keys, &expression, &grounds);
    misfit->keys = grounds_describe(keys->arena, &grounds);
    misfit->key_names = (Strings){0};
    EACH (const UsedKey, key, &grounds.keys) {
        (void)PUSH(keys->arena, &misfit->key_names, key->name);
        if (key->stated && !misfit->line)
            misfit->line = key->stated->line;
    }
    /* An old config may state the size under a name that the table does not have. */
    bool may_be_stated = grounds.has_default && states_number(keys->config, found);
    misfit->is_certain = grounds.is_invalid || (!grounds.has_nested_default && !may_be_stated);
    if (grounds.is_invalid)
        misfit->kind = MISFIT_INVALID;
}

static const char *describe_expected(Arena *arena, const ExpectedShape *shape, const Tensor *tensor)
{
    const char *text = "";
    for (size_t i = 0; i < shape->axes.count; i++) {
        const ExpectedAxis *axis = &shape->axes.items[i];
        Label size = {"?"};
        if (is_known(axis))
            size = show_exact(axis->size.number);
        else if (shape->axes.count == tensor->rank)
            size = show_plain(tensor->shape[i]);
        text = text_format(arena, "%s%s%s", text, i ? ", " : "", size.text);
    }
    return text_format(arena, "[%s]", text);
}

/* The better of two explanations is a certain one, then the one that names fewer keys. */
static bool is_better(const Misfit *a, const Misfit *b)
{
    if (a->kind != b->kind)
        return a->kind == MISFIT_INVALID;
    return a->is_certain != b->is_certain ? a->is_certain : a->key_names.count < b->key_names.count;
}

Misfit shapes_explain(const ConfigKeys *keys, const ExpectedShapes *shapes, const Tensor *tensor)
{
    const ExpectedShape *shape = shapes->items;
    bool has_same_rank = shape->axes.count == tensor->rank;
    Misfit plain = {.kind = MISFIT_SHAPE, .name = tensor->name, .tensor = tensor, .keys = ""};
    plain.expected = describe_expected(keys->arena, shape, tensor);
    if (!shape->is_invalid && (!tensor->elements || (tensor->rank == 1 && shape->axes.count > 1))) {
        plain.kind = MISFIT_FLATTENED;
        plain.is_certain = true;
        return plain;
    }
    Misfit best = plain;
    for (size_t i = 0; i < shape->axes.count; i++) {
        const ExpectedAxis *axis = &shape->axes.items[i];
        Misfit misfit = plain;
        misfit_blame(&misfit, keys, axis->expression, has_same_rank ? tensor->shape[i] : 0);
        bool differs = misfit.kind == MISFIT_INVALID || (has_same_rank && axis_differs(axis, tensor->shape[i]));
        if (differs && (!*best.keys || is_better(&misfit, &best)))
            best = misfit;
    }
    return best;
}
