/* NumPy's archive of arrays. */
#include "base/path.h"
#include "format/archive.h"
#include "format/npy.h"

/* Any archive may hold some arrays; numpy's own has them at the top, and first. */
static Bid bid(const Probe *probe, const Zip *zip)
{
    bool starts_with_array = ends_with_nocase(archive_first_name(probe), ".npy");
    if (!zip)
        return starts_with_array || probe_is_as_named(probe) ? BID_MAGIC : BID_NONE;
    if (!archive_holds(zip, ".npy"))
        return BID_NONE;
    return probe_is_as_named(probe) || (starts_with_array && !ends_with_nocase(probe->path, ".zip")) ? BID_WEAK
                                                                                                     : BID_NONE;
}

static bool probe_npz(Probe *probe, Zip *zip)
{
    probe_claim(probe);
    zip->rules = ZIP_FOR_PYTHON;
    if (!archive_open(probe, zip))
        return false;
    NumpyArrays arrays = {0};
    bool read = true;
    for (size_t i = 0; read && i < zip->members.count; i++) {
        const ZipMember *member = &zip->members.items[i];
        if (!ends_with_nocase(member->name, ".npy"))
            continue;
        const char *name = text_copy(probe->scratch, member->name, strlen(member->name) - strlen(".npy"));
        Views *views = member->data.deflated ? &archive_span(probe, zip, member)->views : &probe->pass.views;
        read = stream_enter(&probe->stream, member->data) &&
               npy_read_array(probe, &arrays, name, views, member->data.deflated ? 0 : member->data.offset);
    }
    return npy_finish(probe, &arrays) && read;
}

const Format format_npz = {
    .name = "npz",
    .endings = WORDS(".npz"),
    .rank = 20,
    .bid_on_archive = bid,
    .probe_archive = probe_npz,
};
