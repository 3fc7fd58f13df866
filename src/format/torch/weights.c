#include "format/torch/weights.h"

#include "base/limit.h"
#include "format/torch/numpy.h"
#include "format/torch/tensor.h"
#include "model/tensor_names.h"

/* In order of preference. */
static const char *const weight_keys[] = {
    "model", "state_dict", "model_state_dict", "Policy", "model_state", "module",
    "net",   "network",    "weights",          "params", "ema",
};

typedef struct {
    SavedObject *saved;
    bool filters_top;     /* the top level mixes weights with what it takes to resume training */
    bool only_parameters; /* only a tensor that is named like a parameter is a weight here */
    char name[LONGEST_TENSOR_NAME];
    size_t depth;
} WeightWalk;

size_t tensor_name_extend(char name[LONGEST_TENSOR_NAME], const char *part)
{
    size_t length = strlen(name);
    size_t end = length;
    if (end && end + 1 < LONGEST_TENSOR_NAME)
        name[end++] = '.';
    size_t kept = strnlen(part, LONGEST_TENSOR_NAME - 1 - end);
    memcpy(name + end, part, kept);
    name[end + kept] = '\0';
    return length;
}

const char *py_key_name(const Py *key, Label *number)
{
    if (!py_count(key).known)
        return py_text(key) ? py_text(key) : "?";
    *number = show_plain(py_count(key).value);
    return number->text;
}

bool py_is_optimizer(const Py *mapping)
{
    return py_get(mapping, "param_groups") && py_get(mapping, "state");
}

bool py_is_scripted(const Py *object)
{
    const Py *class = py_is(object, PY_OBJECT) ? object->object.callable : NULL;
    return class && class->kind == PY_GLOBAL && starts_with(class->global.module, "__torch__");
}

static bool is_module(const Py *value)
{
    return py_is_scripted(value) || py_get(py_attributes(value), "_parameters");
}

static bool is_leaf(const Py *value)
{
    return !value || value->kind < PY_TUPLE || value->is_on_path;
}

static bool collect(WeightWalk *walk, Py *value);

static bool collect_named(WeightWalk *walk, const char *key, Py *value)
{
    if (is_leaf(value))
        return true;
    if (!torch_spend(walk->saved->reader, WORK_OF_A_VALUE))
        return false;
    size_t length = tensor_name_extend(walk->name, key);
    bool collected = collect(walk, value);
    walk->name[length] = '\0';
    return collected;
}

/* A pickled set is a call on a list, or under protocol 4 the items themselves. */
static const Py *set_items(const Py *set)
{
    return py_is(set, PY_OBJECT) ? py_argument(set, 0) : set;
}

static bool holds_text(const Py *items, const char *text)
{
    for (size_t i = 0; py_item(items, i); i++)
        if (py_text(py_item(items, i)) && text_is(py_text(py_item(items, i)), text))
            return true;
    return false;
}

static bool is_training_state(const char *key, const Py *value)
{
    if (is_tensor_or_array(value))
        return names_a_training_tensor(key);
    return names_an_optimizer(key) || names_settings(key) || word_in(key, "step global_step epoch");
}

static bool collect_from_top(WeightWalk *walk, const char *key, Py *value)
{
    if (is_leaf(value) || is_training_state(key, value))
        return true;
    /* These are usually records of the run, but `metric_fc` and `loss` may be layers. */
    walk->only_parameters = !is_tensor_or_array(value) && names_a_record(key);
    return collect_named(walk, key, value);
}

static bool collect_pairs(WeightWalk *walk, const Py *mapping, const Py *left_out)
{
    if (!mapping || !mapping->has_pairs)
        return true;
    bool is_top = walk->filters_top && walk->depth == 1;
    for (size_t i = 0; i + 1 < mapping->count; i += 2) {
        Py *value = mapping->items[i + 1];
        Label number;
        const char *name = py_key_name(mapping->items[i], &number);
        if (!torch_spend(walk->saved->reader, 1 + (left_out ? left_out->count : 0) + strlen(name) / NAME_BYTES_A_WORK))
            return false;
        bool is_optimizer =
            walk->filters_top && value && value->has_pairs && word_in(name, "optimizer optimizers optim");
        if (is_optimizer || holds_text(left_out, name))
            continue;
        bool collected = is_top ? collect_from_top(walk, name, value) : collect_named(walk, name, value);
        if (!collected)
            return false;
    }
    return true;
}

static bool collect_module(WeightWalk *walk, const Py *attributes)
{
    const Py *unsaved = set_items(py_get(attributes, "_non_persistent_buffers_set"));
    return collect_pairs(walk, py_get(attributes, "_parameters"), NULL) &&
           collect_pairs(walk, py_get(attributes, "_buffers"), unsaved) &&
           collect_pairs(walk, py_get(attributes, "_modules"), NULL);
}

static bool collect_children(WeightWalk *walk, Py *value)
{
    const Py *attributes = py_attributes(value);
    if (py_is_scripted(value))
        return attributes ? collect_pairs(walk, attributes, NULL) : collect(walk, value->object.state);
    if (!torch_spend(walk->saved->reader, attributes ? attributes->count : 0))
        return false;
    if (is_module(value))
        return collect_module(walk, attributes);
    if (!torch_spend(walk->saved->reader, value->count))
        return false;
    if (py_is_optimizer(value))
        return true;
    for (size_t i = 0; py_item(value, i); i++)
        if (!is_leaf(py_item(value, i)) && !collect_named(walk, show_plain(i).text, py_item(value, i)))
            return false;
    return collect_pairs(walk, value, NULL);
}

static bool is_weight(const WeightWalk *walk, const Py *value)
{
    /* NumPy arrays are counted only in a pickle that has no tensor. */
    if (numpy_is_array(value))
        return !walk->only_parameters && !walk->saved->storages.count;
    /* A norm of each layer's gradient has the layer's name too. */
    return !walk->only_parameters || (!tensor_has_one_element(value) && names_a_parameter(walk->name));
}

static bool collect(WeightWalk *walk, Py *value)
{
    if (is_leaf(value))
        return true;
    if (is_tensor_or_array(value)) {
        TensorListing listing = {.name = walk->name, .is_counted = true};
        return !is_weight(walk, value) || saved_add_tensor(walk->saved, listing, value);
    }
    Fault *fault = &walk->saved->reader->probe->fault;
    value->is_on_path = true;
    bool collected = within_limit(fault, LIMIT_DEPTH, ++walk->depth) && collect_children(walk, value);
    walk->depth--;
    value->is_on_path = false;
    return collected;
}

static bool collect_at(SavedObject *saved, const char *place, Py *value)
{
    Inventory *inventory = saved->reader->probe->inventory;
    WeightWalk walk = {.saved = saved, .filters_top = text_is(place, "<root>")};
    bool collected = collect(&walk, value);
    inventory->weights_at = inventory->tensors.count ? place : NULL;
    return collected;
}

/* An object that is a dict and nothing else, such as an empty OrderedDict. */
static bool is_empty_dict(const Py *value)
{
    return value && !value->count && (value->kind == PY_DICT || py_calls(value, "collections", "OrderedDict"));
}

bool saved_find_weights(SavedObject *saved, Py *root)
{
    Inventory *inventory = saved->reader->probe->inventory;
    const char *empty_at = is_empty_dict(root) ? "<root>" : NULL;
    for (size_t i = 0; i < COUNT_OF(weight_keys); i++) {
        Py *value = py_get(root, weight_keys[i]);
        if (!value || is_tensor_or_array(value))
            continue;
        if (!collect_at(saved, weight_keys[i], value))
            return false;
        if (inventory->weights_at)
            return true;
        if (!empty_at && is_empty_dict(value))
            empty_at = weight_keys[i];
    }
    if (!collect_at(saved, is_module(root) ? "<module>" : "<root>", root))
        return false;
    if (!inventory->weights_at)
        inventory->weights_at = empty_at;
    return true;
}
