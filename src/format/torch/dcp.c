/*
 * A data file of torch.distributed.checkpoint: whole torch.save archives, one after another, each of one chunk of a
 * tensor or of one other value. Their names are in .metadata, so until the two are joined they go by their offsets.
 */
#include "base/limit.h"
#include "format/archive.h"
#include "format/torch/nested.h"
#include "format/torch/tensor.h"
#include "format/torch/values.h"

enum { END_BYTES = 22, LOCATOR_BYTES = 20, END64_BYTES = 56 };

typedef VEC(Region) Regions;

static bool is_compressed(const Probe *probe)
{
    return probe_starts_with(probe, "\x28\xb5\x2f\xfd", 4);
}

/* Only the name tells such a file from a checkpoint that was appended to another. torch.save writes its pickle first.
 */
static Bid bid(const Probe *probe)
{
    if (!probe_is_as_named(probe))
        return BID_NONE;
    bool is_saved = probe_starts_with(probe, "PK\3\4", 4) && ends_with_nocase(archive_first_name(probe), "/data.pkl");
    return is_saved || is_compressed(probe) ? BID_MAGIC : BID_NONE;
}

/* An archive's offsets count from its own start, so its end records give its length. It has no comment. */
static bool measure_archive(Probe *probe, uint64_t end, uint64_t *length)
{
    uint8_t tail[LOCATOR_BYTES + END_BYTES] = {0};
    const uint8_t *record = tail + LOCATOR_BYTES;
    if (end >= sizeof tail && (!stream_enter(&probe->stream, stored_region(end - sizeof tail, sizeof tail)) ||
                               !stream_read(&probe->stream, tail, sizeof tail)))
        return false;
    if (memcmp(record, "PK\5\6", 4) != 0)
        return fail(&probe->fault, end == probe->source->size ? FAULT_TRUNCATED : FAULT_MALFORMED,
                    "no archive ends at byte %s", show_grouped(end).text);
    if (memcmp(tail, "PK\6\7", 4) == 0)
        *length = saturating_add(load_le(tail + 8, 8), END64_BYTES + LOCATOR_BYTES + END_BYTES);
    else
        *length = load_le(record + 16, 4) + load_le(record + 12, 4) + END_BYTES;
    return *length <= end || fail(&probe->fault, FAULT_MALFORMED,
                                  "the archive that ends at byte %s is longer than that", show_grouped(end).text);
}

/* From the last to the first. */
static bool find_archives(Probe *probe, Regions *archives)
{
    for (uint64_t end = probe->source->size, length = 0; end; end -= length)
        if (!within_limit(&probe->fault, LIMIT_TENSORS, archives->count + 1) || !measure_archive(probe, end, &length) ||
            !PUSH(probe->scratch, archives, stored_region(end - length, length)))
            return false;
    return true;
}

static bool list_chunk(SavedObject *saved, const void *label)
{
    Inventory *inventory = saved->reader->probe->inventory;
    StoredChunk *chunk = LAST(&inventory->chunks);
    Py *root = saved->roots.items[0];
    chunk->value = saved_scalar_doc(saved, root);
    /* A chunk of unknown name may be an optimizer's, where zeros are no fault. */
    TensorListing listing = {.name = label, .kind = TENSOR_CONSTANT};
    size_t first = inventory->other_tensors.count;
    if (saved->reader->probe->fault.kind || (torch_is_tensor(root) && !saved_add_tensor(saved, listing, root)))
        return false;
    if (inventory->other_tensors.count > first)
        chunk->tensor = inventory->other_tensors.items[first];
    return saved_add_others(saved, label, chunk->tensor ? WITHIN_CONSTANTS : WITHIN_DATA);
}

static bool probe_dcp(Probe *probe)
{
    probe_claim(probe);
    if (is_compressed(probe))
        return fail(&probe->fault, FAULT_UNSUPPORTED, "its chunks are compressed with Zstandard");
    Regions archives = {0};
    if (!find_archives(probe, &archives))
        return false;
    TorchReader reader = {.probe = probe};
    for (size_t i = archives.count; i--;) {
        Region region = archives.items[i];
        const char *label = text_format(probe->scratch, "the chunk at byte %s", show_grouped(region.offset).text);
        if (!PUSH(probe->arena, &probe->inventory->chunks,
                  (StoredChunk){.offset = region.offset, .length = region.length}) ||
            !nested_read(&reader, (FilePart){.region = region}, label, list_chunk, label))
            return false;
    }
    return true;
}

const Format format_torch_dcp = {
    .name = "torch-dcp",
    .endings = WORDS(".distcp"),
    .rank = 30,
    .traits = FORMAT_HOLDS_CHUNKS | FORMAT_CRCS_COVER_ALL,
    .bid = bid,
    .probe = probe_dcp,
};
