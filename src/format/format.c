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
    X(onnx)             \
    X(keras)            \
    X(hdf5)             \
    X(tf_bundle)        \
    X(saved_model)      \
    X(tflite)           \
    X(flax)             \
    X(unread)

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

/* A format that has declined the file leaves it to the next bidder. `zip` is NULL for a file that is no archive, and
 * for one that has lost its directory. */
typedef struct {
    bool is_archive;
    Zip *zip;
    bool has_had_turn[COUNT_OF(formats)];
} Bidding;

static Bid bid_of(const Probe *probe, const Bidding *bidding)
{
    const Format *format = probe->format;
    if (bidding->is_archive)
        return format->bid_on_archive ? format->bid_on_archive(probe, bidding->zip) : BID_NONE;
    return format->bid ? format->bid(probe) : BID_NONE;
}

/* The best of those that have not had their turn, or NULL. */
static const Format *next_bidder(Probe *probe, Bidding *bidding)
{
    size_t best = 0;
    Bid best_bid = BID_NONE;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        probe->format = formats[i];
        Bid bid = bidding->has_had_turn[i] ? BID_NONE : bid_of(probe, bidding);
        if (bid > best_bid) {
            best = i;
            best_bid = bid;
        }
    }
    bidding->has_had_turn[best] |= best_bid != BID_NONE;
    return best_bid ? formats[best] : NULL;
}

/* Returns whether the format has settled the matter. If it declines the file, nothing that it found is kept. */
static bool try_format(Probe *probe, Zip *zip)
{
    if (!stream_enter(&probe->stream, stored_region(0, probe->source->size)))
        return true;
    Inventory found = {0};
    probe->inventory = &found;
    bool is_read = zip ? probe->format->probe_archive(probe, zip) : probe->format->probe(probe);
    probe->inventory = found.format ? arena_copy(probe->arena, &found, 1, sizeof found) : NULL;
    if (found.format) {
        /* A reader that stops without a reason has run out of memory. */
        probe->arena->failed |= !is_read && !probe->fault.kind;
        return true;
    }
    probe->pass = (PassPlan){0};
    if (fault_is_of_reading(&probe->fault))
        return true;
    probe->fault = (Fault){0};
    return false;
}

static void claim_damaged_archive(Probe *probe)
{
    probe->format = next_bidder(probe, &(Bidding){.is_archive = true});
    if (!probe->format && probe->is_model)
        probe->format = &damaged_zip;
    probe->inventory = probe->format ? NEW(probe->arena, Inventory) : NULL;
    if (probe->inventory) {
        probe_claim(probe);
        probe->arena->failed |= !probe->fault.kind;
    } else if (!fault_is_of_reading(&probe->fault)) {
        probe->fault = (Fault){0};
    }
}

/* What starts as a zip is one, unless a format knows better: it may be the first of many. */
static bool opens_as_archive(Probe *probe)
{
    if (!probe_starts_with(probe, "PK\3\4", 4))
        return false;
    probe->format = next_bidder(probe, &(Bidding){0});
    return !probe->format || probe->format->bid(probe) != BID_MAGIC;
}

static void hold_bidding(Probe *probe)
{
    Zip zip = {0};
    Bidding bidding = {.is_archive = opens_as_archive(probe)};
    if (bidding.is_archive && !zip_read_directory(&probe->stream, &zip)) {
        claim_damaged_archive(probe);
        return;
    }
    bidding.zip = bidding.is_archive ? &zip : NULL;
    do
        probe->format = next_bidder(probe, &bidding);
    while (probe->format && !try_format(probe, bidding.zip));
    if (probe->fault.kind)
        probe->pass.views = (Views){0};
    if (probe->inventory && probe->stream.secret.kind)
        probe->inventory->secret = arena_copy(probe->arena, &probe->stream.secret, 1, sizeof(Secret));
}

/* The names of an archive's members go with its directory. */
static void keep_labels(Probe *probe)
{
    const char *kept = "";
    for (size_t i = 0; i < probe->pass.spans.count; i++) {
        Span *span = probe->pass.spans.items[i];
        if (span->is_labelled_by_tensor)
            continue;
        if (!text_is(span->label, kept))
            kept = text_clone(probe->scratch, span->label);
        span->label = kept;
    }
}

Inventory *format_probe(Probe *probe)
{
    Arena parsing = {0};
    probe->stream = stream_over(probe->source, &parsing, &probe->fault);
    hold_bidding(probe);
    keep_labels(probe);
    probe->stream = (Stream){0};
    arena_discard(&parsing, probe->scratch);
    return probe->inventory;
}
