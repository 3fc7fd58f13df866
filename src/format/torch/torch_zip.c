/* torch.save since 1.6, and TorchScript: ROOT/data.pkl, with one member for each storage. */
#include "format/archive.h"
#include "format/torch/describe.h"
#include "format/torch/members.h"
#include "format/torch/others.h"

enum { LOCAL_HEADER_BYTES = 30 };

/* PyTorch pads each member's header with a field of its own, whatever the member is. */
static bool starts_as_torch_writes(const Probe *probe)
{
    const char *name = archive_first_name(probe);
    size_t field_at = LOCAL_HEADER_BYTES + strlen(name);
    bool is_padded = field_at + 2 <= probe->head_length && memcmp(probe->head + field_at, "FB", 2) == 0;
    return is_padded || ends_with_nocase(name, "/data.pkl");
}

static Bid bid(const Probe *probe, const Zip *zip)
{
    if (!zip)
        return starts_as_torch_writes(probe) || probe_is_as_named(probe) ? BID_WEAK : BID_NONE;
    if (torch_zip_holds(zip, "data.pkl"))
        return BID_MAGIC;
    return probe->is_model && archive_holds(zip, "data.pkl") ? BID_GUESS : BID_NONE;
}

static bool probe_torch_zip(Probe *probe, Zip *zip)
{
    probe_claim(probe);
    if (!torch_zip_holds(zip, "data.pkl"))
        return fail(&probe->fault, FAULT_MALFORMED, "its data.pkl is not in the archive's one top folder");
    TorchReader reader = {.probe = probe, .imports.has_torchscript = torch_zip_holds(zip, "constants.pkl")};
    if (reader.imports.has_torchscript)
        probe->inventory->format_name = "torchscript";
    TorchArchive archive;
    SavedObjects objects = {0};
    if (!torch_archive_open(&archive, &reader, zip) || !torch_archive_load_all(&archive, &objects))
        return false;
    zip_release(zip, probe->stream.scratch);
    /* Most storages have one tensor. */
    RESERVE(probe->scratch, &probe->pass.views, objects.items[0]->storages.count);
    if (!saved_describe(objects.items[0], objects.items[0]->roots.items[0]))
        return false;
    for (size_t i = 1; i < objects.count; i++) {
        SavedObject *saved = objects.items[i];
        bool is_of_program = word_in_nocase(saved->name, "constants bytecode");
        if (!saved_add_others(saved, saved->name, is_of_program ? WITHIN_CONSTANTS : WITHIN_DATA))
            return false;
    }
    return true;
}

const Format format_torch_zip = {
    .name = "torch-zip",
    .endings = torch_endings,
    .rank = 50,
    .traits = FORMAT_HAS_KEYS | FORMAT_CRCS_COVER_ALL,
    .bid_on_archive = bid,
    .probe_archive = probe_torch_zip,
};
