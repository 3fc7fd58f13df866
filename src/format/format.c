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

/* A format that has declined the file leaves it to the next bidder. */
typedef struct {
    Bid bids[COUNT_OF(formats)];
} Bidding;

static Bidding take_bids(Probe *probe)
{
    Bidding bidding;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        probe->format = formats[i];
        bidding.bids[i] = formats[i]->bid ? formats[i]->bid(probe) : BID_NONE;
    }
    return bidding;
}

/* `zip` is NULL for an archive that has lost its directory. */
static Bidding take_bids_on_archive(Probe *probe, const Zip *zip)
{
    Bidding bidding;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        probe->format = formats[i];
        bidding.bids[i] = formats[i]->bid_on_archive ? formats[i]->bid_on_archive(probe, zip) : BID_NONE;
    }
    return bidding;
}

static size_t best_bidder(const Bidding *bidding)
{
    size_t best = 0;
    for (size_t i = 1; i < COUNT_OF(formats); i++)
        if (bidding->bids[i] > bidding->bids[best])
            best = i;
    return best;
}

/* The best of those that have not had their turn, or NULL. */
static const Format *next_bidder(Bidding *bidding)
{
    size_t best = best_bidder(bidding);
    Bid bid = bidding->bids[best];
    bidding->bids[best] = BID_NONE;
    return bid ? formats[best] : NULL;
}

/* The lists have grown in scratch memory, so that their outgrown copies do not last. */
static Tensors keep_list(Arena *arena, const Tensors *list)
{
    Tensor **items = list->count ? arena_copy(arena, list->items, list->count, sizeof(Tensor *)) : NULL;
    return items ? (Tensors){items, list->count, list->count} : (Tensors){0};
}

static Inventory *keep_inventory(Arena *arena, Inventory *found)
{
    found->tensors = keep_list(arena, &found->tensors);
    found->other_tensors = keep_list(arena, &found->other_tensors);
    return arena_copy(arena, found, 1, sizeof *found);
}

/* Returns whether the format has settled the matter. If it declines the file, nothing that it found is kept. */
static bool try_format(Probe *probe, Zip *zip)
{
    if (!stream_enter(&probe->stream, stored_region(0, probe->source->size)))
        return true;
    Inventory found = {0};
    probe->inventory = &found;
    bool is_read = zip ? probe->format->probe_archive(probe, zip) : probe->format->probe(probe);
    probe->inventory = found.format ? keep_inventory(probe->arena, &found) : NULL;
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
    Bidding bidding = take_bids_on_archive(probe, NULL);
    probe->format = next_bidder(&bidding);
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

static void hold_bidding(Probe *probe)
{
    Zip zip = {0};
    Bidding bidding = take_bids(probe);
    /* What starts as a zip is one, unless a format knows better: it may be the first of many. */
    bool is_archive = probe_starts_with(probe, "PK\3\4", 4) && bidding.bids[best_bidder(&bidding)] != BID_MAGIC;
    if (is_archive && !zip_read_directory(&probe->stream, &zip)) {
        claim_damaged_archive(probe);
        return;
    }
    if (is_archive)
        bidding = take_bids_on_archive(probe, &zip);
    do
        probe->format = next_bidder(&bidding);
    while (probe->format && !try_format(probe, is_archive ? &zip : NULL));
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
