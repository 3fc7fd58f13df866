/* A bare pickle, or several in a row. Little marks one, so a file that fails to parse may simply be something else. */
#include "format/torch/describe.h"

/* More than noise is likely to hold after a protocol mark. */
enum { TELLING_OPERATIONS = 6 };

static bool has_protocol_mark(const Probe *probe)
{
    return probe->head_length >= 2 && probe->head[0] == 0x80 && probe->head[1] >= 2 && probe->head[1] <= 5;
}

static bool is_named_as_model(const Probe *probe)
{
    return probe->is_model || name_has(probe->name, NAME_MODEL_ENDING);
}

/* Protocols 0 and 1 have no mark, and Python does not insist on one. They start with an opcode that pushes a value. */
static Bid bid(const Probe *probe)
{
    static const char openings[] = "()]}cBCFGIJKLMNPSTUVX";
    if (has_protocol_mark(probe))
        return BID_WEAK;
    bool may_open = probe->head_length && memchr(openings, probe->head[0], sizeof openings - 1);
    return may_open || is_named_as_model(probe) ? BID_GUESS : BID_NONE;
}

/* Noise easily makes a name that cannot be read, and never one such as os.system or collections.OrderedDict. */
static bool names_any(const Pickles *pickles, ImportRisk risk)
{
    for (size_t i = 0; i < pickles->globals.count; i++) {
        const Py *value = pickles->globals.items[i];
        if (!text_is(value->global.module, COMPUTED_MODULE) &&
            import_risk(value->global.module, value->global.name, false) == risk)
            return true;
    }
    return false;
}

static bool is_a_pickle(const SavedObject *saved, bool read_whole)
{
    const Probe *probe = saved->reader->probe;
    const Pickles *pickles = &saved->pickles;
    bool names_known = names_any(pickles, IMPORT_DANGEROUS) || names_any(pickles, IMPORT_ALLOWED);
    /* Plain text can read as opcodes: "N." is a whole pickle, and a word list may start with "cos". */
    if (!has_protocol_mark(probe) && !is_named_as_model(probe))
        return names_known ? saved->roots.count || pickles->calls.count : read_whole && pickles->calls.count;
    if (read_whole || pickles->stopped_at_joblib_array || names_known)
        return true;
    if (!has_protocol_mark(probe))
        return false;
    bool is_cut_short = probe->fault.kind == FAULT_TRUNCATED && pickles->cost.operations >= TELLING_OPERATIONS;
    return is_cut_short || probe_is_as_named(probe) || (probe->is_model && pickles->globals.count);
}

/* Returns false if what follows is no pickle; the imports of one that is cut short still count. */
static bool load_the_rest(SavedObject *saved)
{
    Probe *probe = saved->reader->probe;
    const Pickles *pickles = &saved->pickles;
    Stream *stream = &probe->stream;
    while (stream_left(stream) && !pickles->stopped_at_joblib_array) {
        uint64_t left = stream_left(stream);
        if (saved_load_pickle(saved) || pickles->stopped_at_joblib_array)
            continue;
        if (probe->fault.kind == FAULT_MALFORMED || probe->fault.kind == FAULT_TRUNCATED) {
            probe->fault = (Fault){0};
            fail(&probe->fault, FAULT_TRAILING, "its pickle is followed by %s more byte%s", show_grouped(left).text,
                 plural(left));
        }
        return false;
    }
    return true;
}

static bool probe_pickle(Probe *probe)
{
    TorchReader reader = {.probe = probe};
    SavedObject saved = {.reader = &reader, .part.region = probe->stream.region};
    Py *root = saved_load_pickle(&saved);
    bool read_whole = root && load_the_rest(&saved);
    if (!is_a_pickle(&saved, read_whole))
        return false;
    probe_claim(probe);
    if (!record_imports(probe, &saved.pickles))
        return false;
    if (saved.pickles.stopped_at_joblib_array) {
        probe->inventory->imports_are_partial = true;
        probe_skip(probe, "a joblib file can be followed only as far as its first array");
        return true;
    }
    return read_whole && saved_describe(&saved, root);
}

const Format format_pickle = {
    .name = "pickle",
    .endings = torch_endings,
    .rank = 50,
    .traits = FORMAT_HAS_KEYS,
    .bid = bid,
    .probe = probe_pickle,
};
