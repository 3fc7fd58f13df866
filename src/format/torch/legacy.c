/* torch.save before 1.6: five pickles in a row, then each storage behind a count of its elements. */
#include "format/torch/describe.h"

enum { PICKLE_MAGIC, PICKLE_PROTOCOL, PICKLE_SYSTEM, PICKLE_OBJECT, PICKLE_KEYS, PICKLE_COUNT };

static Bid bid(const Probe *probe)
{
    static const char magic[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    /* After PROTO, and from protocol 4 a FRAME too. */
    static const size_t offsets[] = {2, 11};
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        if (probe->head_length >= offsets[i] + sizeof magic - 1 && probe->head[0] == 0x80 &&
            memcmp(probe->head + offsets[i], magic, sizeof magic - 1) == 0)
            return BID_MAGIC;
    return probe_starts_with(probe, "L119547037146038801333356", 25) ? BID_MAGIC : BID_NONE;
}

static bool place_storages(SavedObject *saved, const Py *keys)
{
    Probe *probe = saved->reader->probe;
    Stream *stream = &probe->stream;
    for (size_t i = 0; py_item(keys, i); i++) {
        const char *key = py_text(py_item(keys, i));
        Storage *storage = key ? map_get(&saved->storages_by_key, key) : NULL;
        uint64_t elements;
        if (!storage || storage->is_placed || !storage->dtype->unit_bytes)
            return fail(&probe->fault, FAULT_MALFORMED, "its list of storages does not match its pickle");
        if (!stream_le(stream, 8, &elements))
            return false;
        if (saturating_mul(elements, storage->dtype->unit_bytes) != storage->bytes)
            return fail(&probe->fault, FAULT_MALFORMED, "storage %.40s does not have the declared size", key);
        storage->part.region = stored_region(stream->position, storage->bytes);
        storage->is_placed = true;
        if (!stream_skip(stream, storage->bytes))
            return false;
    }
    for (size_t i = 0; i < saved->storages.count; i++)
        if (!saved->storages.items[i]->is_placed)
            return fail(&probe->fault, FAULT_MALFORMED, "storage %.40s is missing", saved->storages.items[i]->key);
    return probe_expect_end(probe, stream->position, 0);
}

static bool probe_legacy(Probe *probe)
{
    probe_claim(probe);
    TorchReader reader = {.probe = probe};
    SavedObject saved = {.reader = &reader, .part.region = probe->stream.region};
    bool loaded = true;
    for (size_t i = 0; loaded && i < PICKLE_COUNT; i++)
        loaded = saved_load_pickle(&saved) != NULL;
    if (saved.pickles.stopped_at_joblib_array)
        fail(&probe->fault, FAULT_MALFORMED, "its pickle holds a joblib array, which torch cannot load");
    if (!record_imports(probe, &saved.pickles) || !loaded || !saved_find_storages(&saved))
        return false;
    Py **roots = saved.roots.items;
    return place_storages(&saved, roots[PICKLE_KEYS]) && saved_describe(&saved, roots[PICKLE_OBJECT]);
}

const Format format_torch_legacy = {
    .name = "torch-legacy",
    .endings = torch_endings,
    .rank = 50,
    .traits = FORMAT_HAS_KEYS,
    .bid = bid,
    .probe = probe_legacy,
};
