/* The table of formats, and the bidding. */
#include "format/format.h"

#include "syntax/zip.h"

/* The first wins a tie. */
#define FORMATS(X)      \
    X(torch_export)     \
    X(torch_package)    \
    X(torch_zip)        \
    X(stable_baselines) \
    X(torch_dcp)        \
    X(torch_dcp_index)  \
    X(npz)              \
    X(torch_legacy)     \
    X(gguf)             \
    X(npy)              \
    X(safetensors)      \
    X(shard_index)      \
    X(pickle)           \
    X(onnx)

#define X(name) extern const Format format_##name;
FORMATS(X)
#undef X

static const Format *const formats[] = {
#define X(name) &format_##name,
    FORMATS(X)
#undef X
};

/* For a model that was some kind of archive. */
static const Format damaged_zip = {.name = "zip"};

const Format *format_at(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

static Bid bid_on_bytes(const Probe *probe, const Zip *zip)
{
    (void)zip;
    return probe->format->bid ? probe->format->bid(probe) : BID_NONE;
}

static Bid bid_on_archive(const Probe *probe, const Zip *zip)
{
    return probe->format->bid_on_archive ? probe->format->bid_on_archive(probe, zip) : BID_NONE;
}

static const Format *best_bidder(Probe *probe, Bid (*ask)(const Probe *, const Zip *), const Zip *zip)
{
    const Format *best = NULL;
    Bid best_bid = BID_NONE;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        probe->format = formats[i];
        Bid bid = ask(probe, zip);
        if (bid > best_bid) {
            best = formats[i];
            best_bid = bid;
        }
    }
    return best;
}

static bool probe_archive(Probe *probe)
{
    Zip zip = {0};
    if (zip_read_directory(&probe->stream, &zip)) {
        probe->format = best_bidder(probe, bid_on_archive, &zip);
        return probe->format && probe->format->probe_archive(probe, &zip);
    }
    probe->format = best_bidder(probe, bid_on_archive, NULL);
    if (!probe->format && probe->is_model)
        probe->format = &damaged_zip;
    if (probe->format)
        probe_claim(probe);
    return false;
}

Inventory *format_probe(Probe *probe)
{
    probe->format = best_bidder(probe, bid_on_bytes, NULL);
    /* What starts as a zip is one, unless a format knows better: it may be the first of many. */
    bool is_certain = probe->format && probe->format->bid(probe) == BID_MAGIC;
    bool is_archive = !is_certain && probe_starts_with(probe, "PK\3\4", 4);
    probe->inventory = is_archive || probe->format ? NEW(probe->arena, Inventory) : NULL;
    if (!probe->inventory)
        return NULL;
    probe->stream = stream_over(probe->source, probe->scratch, &probe->fault);
    bool is_read = is_archive ? probe_archive(probe) : probe->format->probe(probe);
    /* A reader that stops without a reason has run out of memory. */
    if (!is_read && probe->inventory->format && !probe->fault.kind)
        probe->arena->failed = true;
    if (!probe->inventory->format) {
        probe->inventory = NULL;
        probe->pass = (PassPlan){0};
        if (!fault_is_of_reading(&probe->fault))
            probe->fault = (Fault){0};
    }
    if (probe->inventory && probe->stream.secret.kind)
        probe->inventory->secret = arena_copy(probe->arena, &probe->stream.secret, 1, sizeof(Secret));
    if (probe->fault.kind)
        probe->pass.views = (Views){0};
    return probe->inventory;
}
