/* Where the weights live in the usual layouts. */
#include <stdio.h>

#include "base/limit.h"
#include "format/torch.h"

enum { LONGEST_NAME = 512, NAME_BYTES_A_WORK = 8, WORK_OF_A_TENSOR = 16, FREE_WORK_A_PICKLE_BYTE = 64 };

const char *const torch_endings[] = {".pt",          ".pth", ".pth.tar", ".ckpt", ".ptl",
                                     ".torchscript", ".pkl", ".pickle",  NULL};

/* In order of preference. */
static const char *const weight_keys[] = {
    "model", "state_dict", "model_state_dict", "Policy", "model_state", "module",
    "net",   "network",    "weights",          "params", "ema",
};

typedef struct {
    Torch *torch;
    bool takes_arrays; /* NumPy arrays are the weights only of a pickle that has no tensor */
    bool filters_top;  /* the top level mixes weights with what it takes to resume training */
    bool is_wary;      /* only a tensor that is named like a parameter is a weight here */
    const Py *model;   /* already found: the walk is after other models, each of which has a parameter */
    bool saw_parameter;
    char name[LONGEST_NAME];
    size_t depth;
} Walk;

bool torch_spend(Torch *torch, uint64_t work)
{
    Fault *fault = &torch->probe->fault;
    torch->work += work;
    /* Only sharing, which is a pickle's alias, makes the work outgrow the pickle. */
    uint64_t expansion = torch->work - min_u64(torch->work, torch->pickles.bytes * FREE_WORK_A_PICKLE_BYTE);
    return within_limit(fault, LIMIT_ALIAS_VALUES, expansion) &&
           within_limit(fault, LIMIT_PICKLE_OPERATIONS, torch->work);
}

static bool collect(Walk *walk, Py *value);

static bool is_leaf(const Py *value)
{
    return value->kind < PY_TUPLE || value->visiting;
}

static bool collect_named(Walk *walk, const char *key, Py *value)
{
    if (is_leaf(value))
        return true;
    if (!torch_spend(walk->torch, WORK_OF_A_VALUE))
        return false;
    size_t length = strlen(walk->name);
    snprintf(walk->name + length, sizeof walk->name - length, "%s%s", length ? "." : "", key);
    bool collected = collect(walk, value);
    walk->name[length] = '\0';
    return collected;
}

/* A pickled set is a call on a list, or under protocol 4 the items themselves. */
static bool set_holds(const Py *set, const char *name)
{
    const Py *items = py_is(set, PY_OBJECT) ? py_argument(set, 0) : set;
    for (size_t i = 0; py_item(items, i); i++)
        if (py_text(py_item(items, i)) && text_is(py_text(py_item(items, i)), name))
            return true;
    return false;
}

static bool is_named_like_a_parameter(const char *name)
{
    const char *dot = strrchr(name, '.');
    return has_word_nocase(dot ? dot : name, "weight bias") || strstr(name, "shadow_params");
}

bool torch_is_training_tensor(const char *key)
{
    return word_in(key, "step global_step epoch") ||
           (!strchr(key, '.') && has_word_nocase(key, "rng random_state loss losses") &&
            !is_named_like_a_parameter(key));
}

static bool is_training_state(const char *key, const Py *value)
{
    if (torch_is_tensor(value) || numpy_is_array(value))
        return torch_is_training_tensor(key);
    return contains_any_nocase(key, "optim") ||
           word_in(key, "step global_step epoch opt opt_state param_groups config cfg args hparams hyper_parameters");
}

static bool collect_from_top(Walk *walk, const char *key, Py *value)
{
    if (value == walk->model || is_training_state(key, value))
        return true;
    /* These are usually records of the run, but `metric_fc` and `loss` may be layers. */
    walk->is_wary = !torch_is_tensor(value) && !numpy_is_array(value) &&
                    contains_any_nocase(key, "sched scaler rng random_state callbacks loops metric loss history");
    Tensors *tensors = &walk->torch->probe->inventory->tensors;
    size_t before = tensors->count;
    walk->saw_parameter = false;
    bool collected = collect_named(walk, key, value);
    if (walk->model && !walk->saw_parameter)
        tensors->count = before;
    return collected;
}

static bool collect_pairs(Walk *walk, const Py *mapping, const Py *left_out)
{
    if (!mapping || !mapping->has_pairs)
        return true;
    size_t left_out_count = left_out ? (py_argument(left_out, 0) ? py_argument(left_out, 0) : left_out)->count : 0;
    for (size_t i = 0; i + 1 < mapping->count; i += 2) {
        const Py *key = mapping->items[i];
        Py *value = mapping->items[i + 1];
        Label number = py_count(key).known ? show_plain(py_count(key).value) : (Label){"?"};
        const char *name = py_text(key) ? py_text(key) : number.text;
        if (!torch_spend(walk->torch, 1 + left_out_count + strlen(name) / NAME_BYTES_A_WORK))
            return false;
        bool is_optimizer = walk->filters_top && value->has_pairs && word_in(name, "optimizer optimizers optim");
        if (is_optimizer || set_holds(left_out, name))
            continue;
        if (!(walk->filters_top && walk->depth == 1 ? collect_from_top : collect_named)(walk, name, value))
            return false;
    }
    return true;
}

static bool is_scripted(const Py *object)
{
    const Py *class = py_is(object, PY_OBJECT) ? object->object.callable : NULL;
    return py_is(class, PY_GLOBAL) && starts_with(class->global.module, "__torch__");
}

static bool is_module(const Py *value)
{
    return is_scripted(value) || py_get(py_attributes(value), "_parameters");
}

static bool collect_children(Walk *walk, Py *value)
{
    const Py *attributes = py_attributes(value);
    if (is_scripted(value))
        return attributes ? collect_pairs(walk, attributes, NULL) : collect(walk, value->object.state);
    if (!torch_spend(walk->torch, attributes ? attributes->count : 0))
        return false;
    if (is_module(value))
        return collect_pairs(walk, py_get(attributes, "_parameters"), NULL) &&
               collect_pairs(walk, py_get(attributes, "_buffers"), py_get(attributes, "_non_persistent_buffers_set")) &&
               collect_pairs(walk, py_get(attributes, "_modules"), NULL);
    if (!torch_spend(walk->torch, value->count))
        return false;
    /* An optimizer's state dict, under whatever name. */
    if (py_get(value, "param_groups") && py_get(value, "state"))
        return true;
    for (size_t i = 0; py_item(value, i); i++)
        if (!is_leaf(py_item(value, i)) && !collect_named(walk, show_plain(i).text, py_item(value, i)))
            return false;
    return collect_pairs(walk, value, NULL);
}

static bool collect(Walk *walk, Py *value)
{
    Torch *torch = walk->torch;
    if (!value || is_leaf(value))
        return true;
    uint64_t work = WORK_OF_A_TENSOR + strlen(walk->name) / NAME_BYTES_A_WORK;
    /* A norm of each layer's gradient has the layer's name too. */
    bool is_parameter = (walk->is_wary || walk->model) && torch_is_tensor(value) && !torch_is_scalar(value) &&
                        is_named_like_a_parameter(walk->name);
    bool is_wanted = !walk->is_wary || is_parameter;
    walk->saw_parameter |= is_parameter;
    if (torch_is_tensor(value))
        return !is_wanted || (torch_spend(torch, work) && torch_add_tensor(torch, walk->name, value));
    if (numpy_is_array(value))
        return !is_wanted || !walk->takes_arrays ||
               (torch_spend(torch, work) && numpy_add_array(torch, walk->name, value));
    value->visiting = true;
    bool collected = within_limit(&torch->probe->fault, LIMIT_DEPTH, ++walk->depth) && collect_children(walk, value);
    walk->depth--;
    value->visiting = false;
    return collected;
}

static bool collect_at(Torch *torch, const char *place, Py *value)
{
    Inventory *inventory = torch->probe->inventory;
    Walk walk = {.torch = torch, .takes_arrays = !torch->storages.count, .filters_top = text_is(place, "<root>")};
    inventory->weights_at = place;
    bool collected = collect(&walk, value);
    if (!inventory->tensors.count)
        inventory->weights_at = NULL;
    return collected;
}

/* An object that is a dict and nothing else, such as an empty OrderedDict. */
static bool is_empty_dict(const Py *value)
{
    return value && !value->count && (value->kind == PY_DICT || py_calls(value, "collections", "OrderedDict"));
}

static bool find_weights(Torch *torch, Py *root)
{
    Inventory *inventory = torch->probe->inventory;
    const char *empty_at = is_empty_dict(root) ? "<root>" : NULL;
    for (size_t i = 0; i < COUNT_OF(weight_keys); i++) {
        Py *value = py_get(root, weight_keys[i]);
        if (!value || torch_is_tensor(value) || numpy_is_array(value))
            continue;
        if (!collect_at(torch, weight_keys[i], value))
            return false;
        if (inventory->weights_at)
            return true;
        if (!empty_at && is_empty_dict(value))
            empty_at = weight_keys[i];
    }
    if (!collect_at(torch, is_module(root) ? "<module>" : "<root>", root))
        return false;
    if (!inventory->weights_at)
        inventory->weights_at = empty_at;
    return true;
}

/* An EMA copy or a discriminator beside the model is no part of its count, but a NaN there is a fault too. */
static bool find_other_models(Torch *torch, Py *root)
{
    Probe *probe = torch->probe;
    Inventory *own = probe->inventory;
    const Py *model = own->weights_at ? py_get(root, own->weights_at) : NULL;
    if (!model)
        return true;
    Inventory others = {0};
    probe->inventory = &others;
    bool collected = collect(&(Walk){.torch = torch, .filters_top = true, .model = model}, root);
    probe->inventory = own;
    own->other_tensors = others.tensors;
    own->others_unchecked = others.tensors.count ? others.unchecked : NULL;
    return collected;
}

bool torch_describe(Torch *torch, Py *root)
{
    Inventory *inventory = torch->probe->inventory;

    if (!find_weights(torch, root))
        return false;
    inventory->tied_elements = (Count){torch->has_ties, torch->distinct_elements};
    inventory->tied_bytes = (Count){torch->has_ties, torch->distinct_bytes};
    return find_other_models(torch, root) && torch_read_top_level(torch, root->has_pairs ? root : py_attributes(root));
}
