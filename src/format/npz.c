/* NumPy's archive of arrays. */
#include "base/path.h"
#include "format/archive.h"
#include "format/npy.h"

static bool holds_only_arrays(const Zip *zip)
{
    EACH (const ZipMember, member, &zip->members)
        if (!ends_with_nocase(member->name, ".npy"))
            return false;
    return true;
}

/* Any archive may hold some arrays; numpy's own has them first, and nothing else. */
static Bid bid(const Probe *probe, const Zip *zip)
{
    bool starts_with_array = ends_with_nocase(archive_first_name(probe), ".npy");
    if (!zip)
        return starts_with_array || probe_is_as_named(probe) ? BID_MAGIC : BID_NONE;
    if (!archive_holds(zip, ".npy"))
        return BID_NONE;
    bool is_mixed_zip = ends_with_nocase(probe->path, ".zip") && !holds_only_arrays(zip);
    return probe_is_as_named(probe) || (starts_with_array && !is_mixed_zip) ? BID_WEAK : BID_NONE;
}

static bool probe_npz(Probe *probe, Zip *zip)
{
    probe_claim(probe);
    zip->rules = ZIP_FOR_PYTHON;
    if (!archive_open(probe, zip))
        return false;
    NumpyArrays arrays = {.reader.probe = probe};
    bool read = true;
    for (size_t i = 0; read && i < zip->members.count; i++) {
        const ZipMember *member = &zip->members.items[i];
        if (!ends_with_nocase(member->name, ".npy"))
            continue;
        const char *name = text_copy(probe->scratch, member->name, strlen(member->name) - strlen(".npy"));
        read = npy_read_array(probe, &arrays, name, (FilePart){member->data, archive_span(probe, zip, member)});
    }
    /* A zip of arrays is as likely a data set, where NaN marks a gap. */
    for (size_t i = 0; ends_with_nocase(probe->path, ".zip") && i < probe->inventory->tensors.count; i++)
        probe->inventory->tensors.items[i]->kind = TENSOR_STATE;
    return npy_finish(probe, &arrays) && read;
}

const Format format_npz = {
    .name = "npz",
    .endings = WORDS(".npz"),
    .rank = 20,
    .bid_on_archive = bid,
    .probe_archive = probe_npz,
};
