#include "format/torch/others.h"

#include "format/torch/strided.h"
#include "format/torch/tensor.h"
#include "format/torch/weights.h"
#include "model/tensor_names.h"

/* What the keys and objects above a value say about it. */
typedef struct {
    Within within;
    bool is_state; /* an optimizer's, or a part of a larger tensor: no record of the run, however small */
    size_t depth;
} Ancestry;

typedef struct {
    SavedObject *saved;
    char name[LONGEST_TENSOR_NAME];
    /* Under the top-level key in hand: */
    bool saw_parameter;
    Tensors undecided; /* which are weights if anything beside them is */
} OtherWalk;

/* Too many tensors that are no weights leave the file readable. */
static bool has_room(SavedObject *saved, const char *name)
{
    if (saved->reader->probe->inventory->other_tensors.count < limit_value(LIMIT_TENSORS))
        return true;
    torch_skip_tensor(saved->reader, (TensorListing){.name = name}, "and those after it are past the limit on tensors");
    return false;
}

static bool add_other(SavedObject *saved, const char *name, TensorKind kind, Py *value)
{
    if (value->is_listed || !tensor_may_hold_floats(saved, value) || !has_room(saved, name))
        return true;
    return saved_add_tensor(saved, (TensorListing){.name = name, .kind = kind}, value);
}

static TensorKind kind_within(Ancestry ancestry, const char *name)
{
    if (ancestry.within == WITHIN_PARAMETERS)
        return TENSOR_WEIGHT;
    if (ancestry.within == WITHIN_CONSTANTS)
        return TENSOR_CONSTANT;
    if (ancestry.is_state)
        return TENSOR_STATE;
    /* Either is listed as state if its rank is 2 or more. */
    return may_name_a_record(name) ? TENSOR_RECORD : TENSOR_UNKNOWN;
}

static bool visit(OtherWalk *walk, Py *value, Ancestry ancestry);

static bool visit_named(OtherWalk *walk, const char *key, Py *value, Ancestry ancestry)
{
    size_t length = tensor_name_extend(walk->name, key);
    bool visited = visit(walk, value, ancestry);
    walk->name[length] = '\0';
    return visited;
}

static bool is_done(const Py *value)
{
    return !value || value->kind < PY_TUPLE || value->is_walked;
}

static bool visit_pair(OtherWalk *walk, const char *key, Py *value, Ancestry ancestry)
{
    /* Beneath an optimizer or a model, keys are the names of layers, which may be anything. */
    if (ancestry.within == WITHIN_TRAINING || ancestry.within == WITHIN_CONSTANTS || value->is_listed)
        return visit_named(walk, key, value, ancestry);
    /* A module's own dicts are no part of the names in its state dict. */
    if (word_in(key, "_parameters _buffers _modules")) {
        ancestry.within = text_is(key, "_buffers") ? WITHIN_CONSTANTS : WITHIN_PARAMETERS;
        return visit(walk, value, ancestry);
    }
    if (ancestry.within == WITHIN_PARAMETERS)
        return visit_named(walk, key, value, ancestry);
    if (!is_tensor_or_array(value) && (names_an_optimizer(key) || names_settings(key))) {
        ancestry.within = WITHIN_TRAINING;
        ancestry.is_state = names_an_optimizer(key) && !names_a_record(key);
    } else {
        ancestry.is_state |= names_optimizer_state(key);
    }
    return visit_named(walk, key, value, ancestry);
}

static bool visit_items(OtherWalk *walk, const Py *value, Ancestry ancestry)
{
    if (py_is_optimizer(value))
        ancestry = (Ancestry){.within = WITHIN_TRAINING, .is_state = true, .depth = ancestry.depth};
    for (size_t i = value->has_pairs; i < value->count; i += 1U + value->has_pairs) {
        Py *item = value->items[i];
        if (is_done(item))
            continue;
        Label number;
        const char *key = value->has_pairs ? py_key_name(value->items[i - 1], &number) : "";
        if (!torch_spend(walk->saved->reader, WORK_OF_A_VALUE + strlen(key) / NAME_BYTES_A_WORK))
            return false;
        bool visited = value->has_pairs ? visit_pair(walk, key, item, ancestry)
                                        : visit_named(walk, show_plain(i).text, item, ancestry);
        if (!visited)
            return false;
    }
    return true;
}

/* The position of an argument or of a part of the state means nothing to a reader, so it adds nothing to the name. */
static bool visit_unnamed(OtherWalk *walk, Py *value, Ancestry ancestry)
{
    if (!py_is(value, PY_TUPLE) || is_done(value))
        return visit(walk, value, ancestry);
    value->is_walked = true;
    for (size_t i = 0; i < value->count; i++)
        if (!visit(walk, value->items[i], ancestry))
            return false;
    return true;
}

static bool visit_tensor(OtherWalk *walk, Py *value, Ancestry ancestry)
{
    Probe *probe = walk->saved->reader->probe;
    bool is_open = ancestry.within == WITHIN_DATA || ancestry.within == WITHIN_ATTRIBUTES;
    bool is_settled = value->is_listed && walk->saw_parameter;
    bool is_parameter = is_open && !is_settled && names_a_parameter(walk->name) && !tensor_has_one_element(value);
    walk->saw_parameter |= is_parameter;
    TensorKind kind = is_parameter || value->is_listed ? TENSOR_WEIGHT : kind_within(ancestry, walk->name);

    Tensors *others = &probe->inventory->other_tensors;
    size_t before = others->count;
    if (!add_other(walk->saved, walk->name, kind, value))
        return false;
    if (others->count > before && ancestry.within == WITHIN_DATA && !is_parameter)
        PUSH(probe->stream.scratch, &walk->undecided, *LAST(others));

    /* Quantisation scales, the tensors inside a subclass, and the elements of an array of objects. */
    if (kind == TENSOR_WEIGHT && torch_is_tensor(value))
        ancestry.within = WITHIN_CONSTANTS;
    ancestry.is_state |= others->count > before && (*LAST(others))->kind == TENSOR_STATE;
    return visit_unnamed(walk, value->object.arguments, ancestry) && visit_unnamed(walk, value->object.state, ancestry);
}

static bool visit_object(OtherWalk *walk, Py *object, Ancestry ancestry)
{
    if (!visit_items(walk, object, ancestry))
        return false;
    if (ancestry.within != WITHIN_TRAINING && ancestry.within != WITHIN_CONSTANTS)
        ancestry.within = py_is_scripted(object) ? WITHIN_CONSTANTS : WITHIN_ATTRIBUTES;
    return visit_unnamed(walk, object->object.arguments, ancestry) &&
           visit_unnamed(walk, object->object.state, ancestry);
}

/* Each value is visited once, so sharing costs nothing. What lies too deep is left to add_unreached. */
static bool visit(OtherWalk *walk, Py *value, Ancestry ancestry)
{
    if (is_done(value) || ++ancestry.depth > limit_value(LIMIT_DEPTH))
        return true;
    value->is_walked = true;
    if (is_tensor_or_array(value))
        return visit_tensor(walk, value, ancestry);
    if (value->kind == PY_OBJECT)
        return visit_object(walk, value, ancestry);
    return visit_items(walk, value, ancestry);
}

static bool has_matrix(const Tensors *tensors)
{
    for (size_t i = 0; i < tensors->count; i++)
        if (tensors->items[i]->rank >= 2)
            return true;
    return false;
}

/* An EMA copy or a discriminator is known by its parameters, or failing that by its key. `policy_entropy` is neither.
 */
static void decide_kinds(OtherWalk *walk, const char *key)
{
    if (!walk->undecided.count) {
        walk->saw_parameter = false;
        return;
    }
    bool is_model = walk->saw_parameter && !names_a_record(key);
    bool is_named_so =
        has_matrix(&walk->undecided) ? names_a_model(key) && !may_name_a_record(key) : names_only_a_model(key);
    for (size_t i = 0; i < walk->undecided.count; i++) {
        Tensor *tensor = walk->undecided.items[i];
        if (is_model)
            tensor->kind = TENSOR_WEIGHT;
        else if (is_named_so && tensor->kind != TENSOR_RECORD)
            tensor->kind = TENSOR_CONSTANT;
        else if (walk->saw_parameter && tensor->elements > 1)
            tensor->kind = TENSOR_STATE;
    }
    walk->undecided.count = 0;
    walk->saw_parameter = false;
}

static bool is_state_dict(const Py *mapping)
{
    for (size_t i = 1; i < mapping->count; i += 2)
        if (!is_tensor_or_array(mapping->items[i]))
            return false;
    return true;
}

static bool visit_root(OtherWalk *walk, Py *root, Ancestry ancestry)
{
    const char *weights_at = walk->saved->reader->probe->inventory->weights_at;
    if (ancestry.within == WITHIN_DATA && root->has_pairs && !py_is_optimizer(root)) {
        bool is_flat = is_state_dict(root);
        for (size_t i = 0; i + 1 < root->count; i += 2) {
            if (is_done(root->items[i + 1]))
                continue;
            Label number;
            const char *key = py_key_name(root->items[i], &number);
            walk->saw_parameter = root->items[i + 1]->is_listed || (weights_at && text_is(key, weights_at));
            if (!torch_spend(walk->saved->reader, WORK_OF_A_VALUE + strlen(key) / NAME_BYTES_A_WORK) ||
                !visit_pair(walk, key, root->items[i + 1], ancestry))
                return false;
            decide_kinds(walk, is_flat && weights_at && *weights_at == '<' ? "state_dict" : key);
        }
    }
    if (!visit(walk, root, ancestry))
        return false;
    decide_kinds(walk, "");
    return true;
}

static bool add_whole_storage(SavedObject *saved, const char *prefix, TensorKind kind, Storage *storage)
{
    const Dtype *dtype = storage->dtype;
    if (storage->has_tensor || dtype->encoding == ENCODING_SIGNED || dtype->encoding == ENCODING_UNSIGNED)
        return true;
    const char *name = text_format(saved->reader->probe->stream.scratch, "%s%sstorage %.40s", prefix,
                                   *prefix ? " " : "", storage->key);
    Strided whole = {
        .storage = storage->is_placed ? storage : NULL,
        .dtype = dtype,
        .shape = {{dtype->unit_bytes ? storage->bytes / dtype->unit_bytes : storage->part.region.length}, 1},
        .strides = {{1}, 1},
    };
    return !has_room(saved, name) ||
           strided_add(saved->reader, (TensorListing){.name = name, .kind = kind}, &whole, NULL);
}

static bool add_unreached(SavedObject *saved, const char *prefix, TensorKind kind)
{
    /* From the last, so that a parameter comes before the tensor that it wraps. */
    for (size_t i = saved->pickles.calls.count; i--;) {
        Py *call = saved->pickles.calls.items[i];
        if (!call->is_walked && is_tensor_or_array(call) &&
            !add_other(saved, *prefix ? prefix : "an unnamed tensor", kind, call))
            return false;
    }
    for (size_t i = 0; i < saved->storages.count; i++)
        if (!add_whole_storage(saved, prefix, kind, saved->storages.items[i]))
            return false;
    return true;
}

bool saved_add_others(SavedObject *saved, const char *prefix, Within within)
{
    OtherWalk walk = {.saved = saved};
    Ancestry ancestry = {.within = within, .is_state = within == WITHIN_TRAINING};
    tensor_name_extend(walk.name, prefix);
    for (size_t i = 0; i < saved->roots.count; i++)
        if (!is_done(saved->roots.items[i]) && !visit_root(&walk, saved->roots.items[i], ancestry))
            return false;
    ancestry.is_state = true;
    return add_unreached(saved, prefix, kind_within(ancestry, prefix));
}
