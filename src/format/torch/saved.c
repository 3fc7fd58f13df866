#include "format/torch/saved.h"

Py *saved_load_pickle(SavedObject *saved)
{
    Stream *stream = &saved->reader->probe->stream;
    saved->pickles.cost = saved->reader->cost;
    Py *root = pickle_load(stream, &saved->pickles);
    saved->reader->cost = saved->pickles.cost;
    return root && PUSH(stream->scratch, &saved->roots, root) ? root : NULL;
}

static const Dtype *storage_dtype(const Py *class)
{
    static const char *const names[][2] = {
        {"FloatStorage", "float32"},
        {"BFloat16Storage", "bfloat16"},
        {"HalfStorage", "float16"},
        {"DoubleStorage", "float64"},
        {"LongStorage", "int64"},
        {"IntStorage", "int32"},
        {"ShortStorage", "int16"},
        {"CharStorage", "int8"},
        {"ByteStorage", "uint8"},
        {"UntypedStorage", "uint8"},
        {"BoolStorage", "bool"},
        {"QInt8Storage", "qint8"},
        {"QUInt8Storage", "quint8"},
        {"QInt32Storage", "qint32"},
        {"QUInt4x2Storage", "quint4x2"},
        {"QUInt2x4Storage", "quint2x4"},
        {"ComplexFloatStorage", "complex64"},
        {"ComplexDoubleStorage", "complex128"},
    };
    for (size_t i = 0; py_is(class, PY_GLOBAL) && i < COUNT_OF(names); i++)
        if (text_is(class->global.name, names[i][0]))
            return dtype_named(names[i][1]);
    return dtype_unknown();
}

/* An id is ("storage", class, key, device, count). torch.package numbers its storages, and torch.save names them. */
static const char *storage_key(const Py *id, Label *number)
{
    Count count = py_count(py_item(id, 2));
    if (!count.known)
        return py_text(py_item(id, 2));
    *number = show_plain(count.value);
    return number->text;
}

bool saved_find_storages(SavedObject *saved)
{
    Stream *stream = &saved->reader->probe->stream;
    RESERVE(stream->scratch, &saved->storages, saved->pickles.persistent.count);
    map_reserve(stream->scratch, &saved->storages_by_key, saved->pickles.persistent.count);
    for (size_t i = 0; i < saved->pickles.persistent.count; i++) {
        const Py *id = saved->pickles.persistent.items[i]->persistent_id;
        const char *kind = py_text(py_item(id, 0));
        if (!kind || !text_is(kind, "storage"))
            continue;
        Label number;
        Storage storage = {.key = storage_key(id, &number), .dtype = storage_dtype(py_item(id, 1))};
        Count count = py_count(py_item(id, 4));
        if (!storage.key || !count.known || !checked_mul(count.value, storage.dtype->unit_bytes, &storage.bytes))
            return fail(stream->fault, FAULT_MALFORMED, "its pickle describes a storage wrongly");
        /* Of two with one key, torch keeps the first. */
        if (map_get(&saved->storages_by_key, storage.key))
            continue;
        if (storage.key == number.text)
            storage.key = text_clone(stream->scratch, storage.key);
        Storage *stored = arena_copy(stream->scratch, &storage, 1, sizeof storage);
        if (!stored || !PUSH(stream->scratch, &saved->storages, stored))
            return false;
        map_put(stream->scratch, &saved->storages_by_key, storage.key, stored);
    }
    return true;
}

Storage *saved_storage(const SavedObject *saved, const Py *reference)
{
    Label number;
    const char *key = py_is(reference, PY_PERSISTENT) ? storage_key(reference->persistent_id, &number) : NULL;
    Storage *storage = key ? map_get(&saved->storages_by_key, key) : NULL;
    return storage && storage->is_placed ? storage : NULL;
}
