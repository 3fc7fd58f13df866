/* Keras's archive: a config, a little metadata, and the weights as HDF5. */
#include "base/limit.h"
#include "base/path.h"
#include "format/archive.h"
#include "format/hdf5.h"
#include "syntax/json.h"

#define WEIGHTS "model.weights.h5"

/* HDF5 cannot be read from front to back. Keras never compresses it, but a tool that repacks the archive may. */
enum { MOST_INFLATED_BYTES = 16 << 20 };

static bool has_member(const Zip *zip, const char *name)
{
    EACH (const ZipMember, member, &zip->members)
        if (text_is(member->name, name))
            return true;
    return false;
}

static Bid bid(const Probe *probe, const Zip *zip)
{
    bool is_as_named = text_is_nocase(path_extension(probe->path), "keras");
    if (!zip)
        return is_as_named ? BID_WEAK : BID_NONE;
    bool has_config = has_member(zip, "config.json");
    if (has_member(zip, WEIGHTS))
        return has_config || is_as_named ? BID_MAGIC : BID_NONE;
    return is_as_named && has_config && has_member(zip, "metadata.json") ? BID_WEAK : BID_NONE;
}

static const Doc *read_json(Probe *probe, Arena *arena, const ZipMember *member)
{
    if (!within_limit(&probe->fault, LIMIT_CONFIG_BYTES, member->data.length) ||
        !stream_enter(&probe->stream, member->data))
        return NULL;
    const char *text = stream_text(&probe->stream, probe->scratch, member->data.length);
    Fault fault = {0};
    const Doc *doc = text ? json_parse(arena, text, (size_t)member->data.length, false, &fault) : NULL;
    if (fault.kind)
        fail(&probe->fault, fault.kind == FAULT_LIMIT ? FAULT_LIMIT : FAULT_MALFORMED, "in its %s, %s", member->name,
             fault.text);
    return doc;
}

static bool read_weights(Probe *probe, const Zip *zip, const ZipMember *member)
{
    if (!member->data.deflated)
        return probe_hdf5_region(probe, &probe->stream, member->data, &probe->pass.views);
    if (member->data.length > MOST_INFLATED_BYTES) {
        probe_leave_unread(probe, "its " WEIGHTS " is large and compressed, which is not read");
        return true;
    }
    size_t length = (size_t)member->data.length;
    uint8_t *bytes = arena_alloc(probe->scratch, length + 1, 1);
    if (!bytes || !stream_enter(&probe->stream, member->data) || !stream_read(&probe->stream, bytes, length))
        return false;
    MemorySource memory = memory_source(bytes, length);
    Stream stream = stream_over(&memory.source, probe->scratch, &probe->fault);
    return probe_hdf5_region(probe, &stream, stream.region, &archive_span(probe, zip, member)->views);
}

static bool probe_keras(Probe *probe, Zip *zip)
{
    probe_claim(probe);
    zip->rules = ZIP_FOR_PYTHON;
    if (!archive_open(probe, zip))
        return false;
    const ZipMember *config = zip_find(zip, probe->scratch, "config.json");
    const ZipMember *metadata = zip_find(zip, probe->scratch, "metadata.json");
    const ZipMember *weights = zip_find(zip, probe->scratch, WEIGHTS);
    if (probe->scratch->failed)
        return false;
    if (!config)
        return fail(&probe->fault, FAULT_MALFORMED, "it has no config.json");
    if (!read_json(probe, probe->scratch, config))
        return false;
    const Doc *facts = metadata ? read_json(probe, probe->arena, metadata) : NULL;
    if (metadata && !facts)
        return false;
    probe->inventory->metadata = doc_is(facts, DOC_MAP) ? facts : NULL;
    if (weights)
        return read_weights(probe, zip, weights);
    if (zip->members.count <= 2)
        return fail(&probe->fault, FAULT_MALFORMED, "it has no " WEIGHTS);
    probe_leave_unread(probe, "its weights are not in a " WEIGHTS ", and are not read");
    return true;
}

const Format format_keras = {
    .name = "keras",
    .endings = NO_ENDINGS,
    .rank = 18,
    .bid_on_archive = bid,
    .probe_archive = probe_keras,
};
