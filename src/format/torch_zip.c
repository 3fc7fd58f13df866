/* torch.save since 1.6, and TorchScript: ROOT/data.pkl, with one member for each storage. */
#include "format/archive.h"
#include "format/imports.h"
#include "format/torch.h"

typedef struct {
    Torch torch;
    const Zip *zip;
    const char *root;
} Archive;

static const ZipMember *find(const Archive *archive, const char *folder, const char *name)
{
    Arena *scratch = archive->torch.probe->scratch;
    return zip_find(archive->zip, scratch, text_format(scratch, "%s%s%s", archive->root, folder, name));
}

static bool check_container(Archive *archive)
{
    Probe *probe = archive->torch.probe;
    EACH (const ZipMember, member, &archive->zip->members)
        if (!starts_with_nocase(member->name, archive->root))
            return fail(&probe->fault, FAULT_MALFORMED, "its member %.200s lies outside the archive's one top folder",
                        member->name);
    if (!find(archive, "", "version") && !find(archive, ".data/", "version"))
        return fail(&probe->fault, FAULT_MALFORMED, "the archive has no version record");
    const ZipMember *order = find(archive, "", "byteorder");
    if (!order)
        return true;
    char text[8] = {0};
    if (!stream_enter(&probe->stream, order->data) ||
        !stream_read(&probe->stream, text, (size_t)min_u64(order->data.length, sizeof text - 1)))
        return false;
    archive->torch.big_endian = text_is(text, "big");
    return word_in(text, "big little") ||
           fail(&probe->fault, FAULT_MALFORMED, "its byte order is neither big nor little");
}

/* torch stops at the first STOP, but a further pickle in the same member is followed too. */
static Py *load_member(Torch *torch, const ZipMember *member)
{
    Stream *stream = &torch->probe->stream;
    Py *first = stream_enter(stream, member->data) ? pickle_load(stream, &torch->pickles) : NULL;
    for (uint8_t next; first && stream_left(stream) && stream_peek(stream, &next) && next == 0x80;)
        if (!pickle_load(stream, &torch->pickles))
            first = NULL;
    if (torch->pickles.stopped_at_joblib_array)
        fail(stream->fault, FAULT_MALFORMED, "its pickle holds a joblib array, which torch cannot load");
    return stream->fault->kind ? NULL : first;
}

static bool load_other_pickles(Archive *archive, const ZipMember *main_pickle)
{
    EACH (const ZipMember, member, &archive->zip->members)
        if (member != main_pickle && ends_with_nocase(member->name, ".pkl") && !load_member(&archive->torch, member))
            return false;
    return true;
}

static bool place_storages(Archive *archive)
{
    Torch *torch = &archive->torch;
    Probe *probe = torch->probe;
    for (size_t i = 0; i < torch->storages.count; i++) {
        Storage *storage = torch->storages.items[i];
        const ZipMember *member = find(archive, "data/", storage->key);
        if (!member)
            return fail(&probe->fault, FAULT_MALFORMED, "storage %.40s is missing from the archive", storage->key);
        if (storage->dtype->unit_bytes && member->data.length != storage->bytes)
            return fail(&probe->fault, FAULT_MALFORMED, "storage %.40s has %s bytes, but the pickle declares %s",
                        storage->key, show_grouped(member->data.length).text, show_grouped(storage->bytes).text);
        storage->region = member->data;
        storage->span = archive_span(probe, archive->zip, member);
        storage->is_placed = true;
    }
    return true;
}

/* The folder of the first member, as torch takes it; never the file's own name. NULL if it holds no data.pkl. */
static const char *find_torch_root(const Probe *probe, const Zip *zip)
{
    const char *first = zip->members.count ? zip->members.items[0].name : "";
    const char *root = text_copy(probe->scratch, first, strcspn(first, "/") + (strchr(first, '/') != NULL));
    EACH (const ZipMember, member, &zip->members)
        if (starts_with_nocase(member->name, root) && text_is_nocase(member->name + strlen(root), "data.pkl"))
            return strchr(root, '/') ? root : NULL;
    return NULL;
}

static Bid bid(const Probe *probe, const Zip *zip)
{
    if (!zip)
        return ends_with_nocase(archive_first_name(probe), "/data.pkl") || probe_is_as_named(probe) ? BID_WEAK
                                                                                                    : BID_NONE;
    return find_torch_root(probe, zip) || (probe->is_model && archive_holds(zip, "data.pkl")) ? BID_MAGIC : BID_NONE;
}

static bool probe_torch_zip(Probe *probe, Zip *zip)
{
    probe_claim(probe);
    const char *root = find_torch_root(probe, zip);
    if (!root)
        return fail(&probe->fault, FAULT_MALFORMED, "its data.pkl is not in the archive's one top folder");
    if (!archive_open(probe, zip))
        return false;
    Archive archive = {.torch = {.probe = probe}, .zip = zip, .root = root};
    Torch *torch = &archive.torch;
    const ZipMember *main_pickle = find(&archive, "", "data.pkl");
    if (!main_pickle)
        return false;
    if (find(&archive, "", "constants.pkl"))
        probe->inventory->format_name = "torchscript";
    torch->inline_base = (Count){!main_pickle->data.deflated, main_pickle->data.offset};

    /* Storages are listed before the other pickles, whose ids name other folders. */
    Py *object = load_member(torch, main_pickle);
    bool loaded = object && torch_find_storages(torch) && load_other_pickles(&archive, main_pickle);
    return record_imports(probe, &torch->pickles) && loaded && check_container(&archive) && place_storages(&archive) &&
           torch_describe(torch, object);
}

const Format format_torch_zip = {
    .name = "torch-zip",
    .endings = torch_endings,
    .rank = 50,
    .traits = FORMAT_HAS_KEYS | FORMAT_CRCS_COVER_ALL,
    .bid_on_archive = bid,
    .probe_archive = probe_torch_zip,
};
