#include "syntax/pickle_value.h"

#include "base/text.h"

const char *py_text(const Py *value)
{
    if (!py_is(value, PY_TEXT) || !value->string.bytes)
        return NULL;
    return strlen(value->string.bytes) == value->string.length ? value->string.bytes : NULL;
}

Py *py_get(const Py *mapping, const char *key)
{
    if (!mapping || !mapping->has_pairs)
        return NULL;
    size_t length = strlen(key);
    /* From the end, since a repeated key overwrites. */
    for (size_t end = mapping->count; end >= 2; end -= 2) {
        const Py *each = mapping->items[end - 2];
        if (py_is(each, PY_TEXT) && each->string.length == length && each->string.bytes &&
            memcmp(each->string.bytes, key, length) == 0)
            return mapping->items[end - 1];
    }
    return NULL;
}

bool py_names(const Py *global, const char *modules, const char *names)
{
    return py_is(global, PY_GLOBAL) && word_in(global->global.name, names) && word_in(global->global.module, modules);
}

bool py_calls(const Py *object, const char *modules, const char *names)
{
    return py_is(object, PY_OBJECT) && py_names(object->object.callable, modules, names);
}

Py *py_argument(const Py *object, size_t index)
{
    return py_is(object, PY_OBJECT) ? py_item(object->object.arguments, index) : NULL;
}

Py *py_attributes(const Py *object)
{
    if (!py_is(object, PY_OBJECT))
        return NULL;
    /* A class with slots has a state of (dict, slots). */
    Py *state = py_is(object->object.state, PY_TUPLE) ? py_item(object->object.state, 0) : object->object.state;
    return state && state->has_pairs ? state : NULL;
}
