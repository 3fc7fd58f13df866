#include "format/torch/values.h"

#include "base/limit.h"
#include "format/torch/numpy.h"
#include "format/torch/tensor.h"

typedef struct {
    SavedObject *saved;
    size_t depth, values;
} DocConversion;

static const char *key_text(Arena *arena, const Py *key)
{
    if (py_is(key, PY_INT))
        return text_format(arena, "%s%s", key->negative ? "-" : "", show_plain(key->magnitude).text);
    return py_text(key) ? text_clone(arena, py_text(key)) : NULL;
}

const Doc *saved_scalar_doc(SavedObject *saved, const Py *value)
{
    Arena *arena = saved->reader->probe->arena;
    switch (value->kind) {
    case PY_BOOL:
        return doc_scalar(arena, DOC_BOOL, value->magnitude ? "true" : "false", 0);
    case PY_INT:
        return doc_scalar(arena, DOC_NUMBER, key_text(arena, value), 0);
    case PY_FLOAT:
        return doc_from_real(arena, value->real);
    case PY_TEXT:
        return py_text(value) ? doc_scalar(arena, DOC_TEXT, text_clone(arena, py_text(value)), 0) : NULL;
    default:
        return torch_is_tensor(value) ? saved_single_element(saved, value) : numpy_scalar_doc(arena, value);
    }
}

static const Doc *convert(DocConversion *conversion, Py *value);

static const Doc *convert_container(DocConversion *conversion, const Py *value)
{
    Probe *probe = conversion->saved->reader->probe;
    DocItem *items = NEW_ARRAY(probe->scratch, DocItem, value->count >> value->has_pairs);
    size_t count = 0;
    Map by_key = {0};
    if (!items)
        return NULL;
    for (size_t i = value->has_pairs; i < value->count; i += 1U + value->has_pairs) {
        DocItem item = {value->has_pairs ? key_text(probe->arena, value->items[i - 1]) : NULL,
                        convert(conversion, value->items[i])};
        if (!item.value ||
            !torch_spend(conversion->saved->reader, strlen(item.value->text) + (item.key ? strlen(item.key) : 0)))
            return NULL;
        /* A repeated key overwrites. 1 and "1" are two keys in Python and one here. */
        DocItem *earlier = item.key ? map_get(&by_key, item.key) : NULL;
        if (earlier) {
            *earlier = item;
        } else if (item.key || !value->has_pairs) {
            if (item.key)
                map_put(probe->scratch, &by_key, item.key, &items[count]);
            items[count++] = item;
        }
    }
    return doc_container(probe->arena, value->has_pairs ? DOC_MAP : DOC_LIST, items, count, 0);
}

/* OmegaConf keeps a container's children in `_content` and a leaf's value in `_val`. */
static Py *unwrap_object(const Py *object)
{
    Py *attributes = py_attributes(object);
    const Py *class = object->object.callable;
    if (!py_is(class, PY_GLOBAL) || !starts_with(class->global.module, "omegaconf."))
        return py_names(class, "argparse types", "Namespace SimpleNamespace") ? attributes : NULL;
    Py *content = py_get(attributes, "_content");
    return content ? content : py_get(attributes, "_val");
}

static const Doc *convert_value(DocConversion *conversion, Py *value)
{
    Arena *arena = conversion->saved->reader->probe->arena;
    if (value->kind == PY_NONE)
        return doc_scalar(arena, DOC_NULL, "null", 0);
    if (py_is_sequence(value) || value->has_pairs)
        return convert_container(conversion, value);
    const Doc *scalar = saved_scalar_doc(conversion->saved, value);
    if (scalar)
        return scalar;
    if (value->kind == PY_OBJECT &&
        torch_spend(conversion->saved->reader, py_attributes(value) ? py_attributes(value)->count : 0)) {
        /* At the top any object stands for its attributes: a dataclass, a PretrainedConfig. */
        Py *inner = unwrap_object(value);
        if (!inner && conversion->depth == 1)
            inner = py_attributes(value);
        if (inner)
            return convert(conversion, inner);
    }
    return doc_scalar(arena, DOC_OPAQUE, "", 0);
}

static const Doc *convert(DocConversion *conversion, Py *value)
{
    Probe *probe = conversion->saved->reader->probe;
    if (probe->fault.kind || !within_limit(&probe->fault, LIMIT_VALUES, ++conversion->values) ||
        !torch_spend(conversion->saved->reader, WORK_OF_A_VALUE))
        return NULL;
    if (value->is_on_path)
        return doc_scalar(probe->arena, DOC_OPAQUE, "", 0);
    value->is_on_path = true;
    const Doc *doc =
        within_limit(&probe->fault, LIMIT_DEPTH, ++conversion->depth) ? convert_value(conversion, value) : NULL;
    conversion->depth--;
    value->is_on_path = false;
    return doc;
}

const Doc *saved_config_doc(SavedObject *saved, Py *value)
{
    return convert(&(DocConversion){.saved = saved}, value);
}
