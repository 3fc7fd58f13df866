#include "check/sizes.h"

StatedSize size_stated(Arena *arena, const Doc *values, const char *key)
{
    const Doc *value = doc_at(values, key);
    if (!doc_is(value, DOC_NUMBER))
        return (StatedSize){0};
    return (StatedSize){doc_count(value), text_format(arena, "%s %.40s", key, value->text), value->line};
}

StatedSize size_product(Arena *arena, StatedSize a, StatedSize b)
{
    if (!a.value.known || !b.value.known)
        return (StatedSize){0};
    return (StatedSize){count_of(saturating_mul(a.value.value, b.value.value)),
                        text_format(arena, "%s and %s", a.grounds, b.grounds), a.line};
}

static Finding *contradict(SizeCheck *check, RuleId rule, StatedSize size, const char *but, const char *outcome)
{
    Checker *checker = check->checker;
    Finding *finding = flag(checker, site_of_file(checker, CHECK_CONFIG, check->file), rule, "%s has %s, but %s; %s",
                            check->file->path, size.grounds, but, outcome);
    if (size.line)
        locate_in_file(checker, finding, check->file->path, size.line);
    check->is_contradicted = true;
    return finding;
}

void expect_axis(SizeCheck *check, const char *tensor_name, size_t axis, StatedSize size)
{
    Checker *checker = check->checker;
    const Tensor *tensor = map_get(&check->tensors, tensor_name);
    if (!tensor || !size.value.known || check->is_contradicted)
        return;
    if (axis < tensor->rank && tensor->shape[axis] == size.value.value) {
        check->agreed++;
        return;
    }
    const char *shape = shape_describe(checker->arena, tensor);
    Finding *finding = contradict(check, RULE_CONFIG_SHAPE_MISMATCH, size,
                                  text_format(checker->arena, "%s is %s", tensor_name, shape), check->refusal);
    finding->expected = text_format(checker->arena, "%s on axis %zu", grouped(checker, size.value.value), axis);
    finding->found = shape;
}

static Count layer_of(const Tensor *tensor, const char *prefix)
{
    Count index = {0};
    if (!starts_with(tensor->name, prefix))
        return index;
    const char *digits = tensor->name + strlen(prefix);
    index.known = parse_digits(&digits, &index.value) && *digits == '.';
    return index;
}

typedef struct {
    uint64_t count, first_absent;
    const Tensor *last; /* of the highest layer */
} Layers;

/* No more layers can be whole than there are tensors, whatever the config or a name says. */
static Layers find_layers(const SizeCheck *check, const char *prefix)
{
    const Tensors *tensors = &check->model->tensors;
    bool *is_there = NEW_ARRAY(check->checker->arena, bool, tensors->count + 1);
    Layers layers = {0};
    uint64_t highest = 0;
    for (size_t i = 0; is_there && i < tensors->count; i++) {
        Count index = layer_of(tensors->items[i], prefix);
        if (index.known && index.value < tensors->count && !is_there[index.value]) {
            is_there[index.value] = true;
            layers.count++;
        }
        if (index.known && (!layers.last || index.value > highest)) {
            layers.last = tensors->items[i];
            highest = index.value;
        }
    }
    while (is_there && is_there[layers.first_absent])
        layers.first_absent++;
    return layers;
}

void expect_layers(SizeCheck *check, const char *prefix, StatedSize count)
{
    Checker *checker = check->checker;
    if (!count.value.known || check->is_contradicted)
        return;
    Layers layers = find_layers(check, prefix);
    Finding *finding;
    if (layers.first_absent < count.value.value) {
        const char *but = text_format(checker->arena, "there is no %s%s", prefix, show_plain(layers.first_absent).text);
        finding = contradict(check, RULE_TENSOR_MISSING, count, but, check->absence);
    } else if (layers.last && layer_of(layers.last, prefix).value >= count.value.value) {
        const char *but = text_format(checker->arena, "the layers go on to %s", layers.last->name);
        finding = contradict(check, RULE_CONFIG_SHAPE_MISMATCH, count, but, check->surplus);
    } else {
        check->agreed++;
        return;
    }
    finding->expected =
        text_format(checker->arena, "%s layer%s", grouped(checker, count.value.value), plural(count.value.value));
    finding->found = text_format(checker->arena, "%s layer%s", grouped(checker, layers.count), plural(layers.count));
}

void expect_tensor(SizeCheck *check, const char *tensor_name, StatedSize reason)
{
    if (reason.value.known && !check->is_contradicted && !map_get(&check->tensors, tensor_name))
        contradict(check, RULE_TENSOR_MISSING, reason,
                   text_format(check->checker->arena, "there is no %s", tensor_name), check->absence);
}

void size_check_finish(const SizeCheck *check)
{
    if (check->agreed && !check->is_contradicted)
        check_passed(
            check->checker, CHECK_CONFIG,
            text_format(check->checker->arena, "%zu size%s as in the tensors", check->agreed, plural(check->agreed)));
}

size_t wrapper_prefix_length(const char *name)
{
    const char *rest = name;
    while (starts_with(rest, "module.") || starts_with(rest, "_orig_mod."))
        rest = strchr(rest, '.') + 1;
    return (size_t)(rest - name);
}
