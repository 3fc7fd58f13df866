/* A bare pickle, or several in a row. Little marks one, so a file that fails to parse may simply be something else. */
#include "format/imports.h"
#include "format/torch.h"

static bool has_protocol_mark(const Probe *probe)
{
    return probe->head_length >= 2 && probe->head[0] == 0x80 && probe->head[1] >= 2 && probe->head[1] <= 5;
}

/* Protocols 0 and 1 have no mark, and Python does not insist on one, so any model may be tried. */
static Bid bid(const Probe *probe)
{
    if (has_protocol_mark(probe))
        return BID_WEAK;
    return probe->is_model || name_has(probe->name, NAME_MODEL_ENDING) ? BID_GUESS : BID_NONE;
}

static bool names_danger(const Pickles *pickles)
{
    for (size_t i = 0; i < pickles->globals.count; i++) {
        const Py *value = pickles->globals.items[i];
        /* Noise easily makes a name that cannot be read, and never one such as os.system. */
        if (!text_is(value->global.module, COMPUTED_MODULE) &&
            import_risk(value->global.module, value->global.name, false) == IMPORT_DANGEROUS)
            return true;
    }
    return false;
}

static bool is_a_pickle(const Probe *probe, const Pickles *pickles, bool read_whole)
{
    if (read_whole || pickles->stopped_at_joblib_array || names_danger(pickles))
        return true;
    if (!has_protocol_mark(probe))
        return false;
    return probe_is_as_named(probe) || (probe->is_model && pickles->globals.count);
}

/* Returns false if what follows is no pickle; the imports of one that is cut short still count. */
static bool load_the_rest(Probe *probe, Pickles *pickles)
{
    Stream *stream = &probe->stream;
    while (stream_left(stream) && !pickles->stopped_at_joblib_array) {
        uint64_t left = stream_left(stream);
        if (pickle_load(stream, pickles) || pickles->stopped_at_joblib_array)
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
    Torch torch = {.probe = probe, .inline_base = count_of(0)};
    Py *root = pickle_load(&probe->stream, &torch.pickles);
    bool read_whole = root && load_the_rest(probe, &torch.pickles);
    if (!is_a_pickle(probe, &torch.pickles, read_whole))
        return false;
    probe_claim(probe);
    if (!record_imports(probe, &torch.pickles))
        return false;
    if (torch.pickles.stopped_at_joblib_array) {
        probe->inventory->imports_are_partial = true;
        probe_skip(probe, "a joblib file can be followed only as far as its first array");
        return true;
    }
    return read_whole && torch_describe(&torch, root);
}

const Format format_pickle = {
    .name = "pickle",
    .endings = torch_endings,
    .rank = 50,
    .traits = FORMAT_HAS_KEYS,
    .bid = bid,
    .probe = probe_pickle,
};
