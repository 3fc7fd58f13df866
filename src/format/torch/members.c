#include "format/torch/members.h"

#include "base/path.h"
#include "format/archive.h"

enum { PROTOCOL_MARK = 0x80 };

static size_t root_length(const Zip *zip)
{
    const char *first = zip->members.count ? zip->members.items[0].name : "";
    return strchr(first, '/') ? span_until(first, '/') + 1 : 0;
}

static bool shares_root(const Zip *zip, const char *name, size_t length)
{
    const char *first = zip->members.items[0].name;
    for (size_t i = 0; i < length; i++)
        if (ascii_lower(name[i]) != ascii_lower(first[i]))
            return false;
    return true;
}

bool torch_zip_holds(const Zip *zip, const char *name)
{
    size_t length = root_length(zip);
    EACH (const ZipMember, member, &zip->members)
        if (length && shares_root(zip, member->name, length) && text_is_nocase(member->name + length, name))
            return true;
    return false;
}

bool torch_archive_open(TorchArchive *archive, TorchReader *reader, Zip *zip)
{
    Probe *probe = reader->probe;
    const char *first = zip->members.count ? zip->members.items[0].name : "";
    *archive = (TorchArchive){
        .reader = reader,
        .zip = zip,
        .root = text_copy(probe->stream.scratch, first, root_length(zip)),
        .first_span = probe->pass.spans.count,
    };
    return archive_open(probe, zip);
}

const ZipMember *torch_archive_find(const TorchArchive *archive, const char *path)
{
    Arena *scratch = archive->reader->probe->stream.scratch;
    return zip_find(archive->zip, scratch, text_format(scratch, "%s%s", archive->root, path));
}

const char *torch_archive_path(const TorchArchive *archive, const ZipMember *member)
{
    return member->name + strlen(archive->root);
}

FilePart torch_archive_part(const TorchArchive *archive, const ZipMember *member)
{
    size_t index = archive->first_span + (size_t)(member - archive->zip->members.items);
    return (FilePart){member->data, archive->reader->probe->pass.spans.items[index]};
}

bool torch_archive_check(TorchArchive *archive)
{
    Probe *probe = archive->reader->probe;
    EACH (const ZipMember, member, &archive->zip->members)
        if (!starts_with_nocase(member->name, archive->root))
            return fail(&probe->fault, FAULT_MALFORMED, "its member %.200s lies outside the archive's one top folder",
                        member->name);
    if (!torch_archive_find(archive, "version") && !torch_archive_find(archive, ".data/version"))
        return fail(&probe->fault, FAULT_MALFORMED, "the archive has no version record");
    const ZipMember *order = torch_archive_find(archive, "byteorder");
    if (!order)
        return true;
    char text[8] = {0};
    if (!stream_enter(&probe->stream, order->data) ||
        !stream_read(&probe->stream, text, (size_t)min_u64(order->data.length, sizeof text - 1)))
        return false;
    archive->big_endian = text_is(text, "big");
    return word_in(text, "big little") ||
           fail(&probe->fault, FAULT_MALFORMED, "its byte order is neither big nor little");
}

/* torch stops at the first STOP, but a further pickle in the same member is followed too. */
static bool load_pickles(SavedObject *saved)
{
    Stream *stream = &saved->reader->probe->stream;
    bool loaded = stream_enter(stream, saved->part.region) && saved_load_pickle(saved);
    for (uint8_t next; loaded && stream_left(stream) && stream_peek(stream, &next) && next == PROTOCOL_MARK;)
        loaded = saved_load_pickle(saved) != NULL;
    if (saved->pickles.stopped_at_joblib_array)
        fail(stream->fault, FAULT_MALFORMED, "its pickle holds a joblib array, which torch cannot load");
    return loaded && !stream->fault->kind;
}

SavedObject *torch_archive_load(const TorchArchive *archive, const ZipMember *member)
{
    TorchReader *reader = archive->reader;
    SavedObject *saved = NEW(reader->probe->stream.scratch, SavedObject);
    if (!saved)
        return NULL;
    *saved = (SavedObject){.reader = reader, .name = member->name, .part = torch_archive_part(archive, member)};
    bool loaded = load_pickles(saved);
    if (!import_list_add(&reader->imports, reader->probe, &saved->pickles))
        return NULL;
    return loaded && saved_find_storages(saved) ? saved : NULL;
}

bool torch_archive_place(const TorchArchive *archive, Storage *storage, const ZipMember *member)
{
    Fault *fault = &archive->reader->probe->fault;
    if (!member)
        return fail(fault, FAULT_MALFORMED, "storage %.40s is missing from the archive", storage->key);
    if (storage->dtype->unit_bytes && member->data.length != storage->bytes)
        return fail(fault, FAULT_MALFORMED, "storage %.40s has %s bytes, but the pickle declares %s", storage->key,
                    show_grouped(member->data.length).text, show_grouped(storage->bytes).text);
    storage->part = torch_archive_part(archive, member);
    storage->big_endian = archive->big_endian;
    storage->is_placed = true;
    return true;
}

static const ZipMember *find_storage(const TorchArchive *archive, Arena *arena, const char *folder, const char *key)
{
    return zip_find(archive->zip, arena, text_format(arena, "%s%s/%s", archive->root, folder, key));
}

/* The storages of NAME.pkl lie in NAME/, but mobile bytecode shares those of the constants. */
static bool place_storages(const TorchArchive *archive, SavedObject *saved)
{
    Arena *scratch = archive->reader->probe->stream.scratch;
    saved->name = path_stem(scratch, saved->name);
    bool is_loaded_by_torch = word_in_nocase(saved->name, "data constants");
    Arena paths = {0};
    bool is_placed = true;
    for (size_t i = 0; is_placed && i < saved->storages.count; i++) {
        Storage *storage = saved->storages.items[i];
        const ZipMember *member = find_storage(archive, &paths, saved->name, storage->key);
        if (!member && !is_loaded_by_torch)
            member = find_storage(archive, &paths, "constants", storage->key);
        if (member || is_loaded_by_torch)
            is_placed = torch_archive_place(archive, storage, member);
    }
    arena_discard(&paths, scratch);
    return is_placed;
}

static bool load_into(const TorchArchive *archive, const ZipMember *member, SavedObjects *objects)
{
    SavedObject *saved = torch_archive_load(archive, member);
    return saved && PUSH(archive->reader->probe->stream.scratch, objects, saved);
}

bool torch_archive_load_all(TorchArchive *archive, SavedObjects *objects)
{
    const ZipMember *main_pickle = torch_archive_find(archive, "data.pkl");
    if (!main_pickle)
        return fail(&archive->reader->probe->fault, FAULT_MALFORMED, "its data.pkl is not in the archive's top folder");
    if (!load_into(archive, main_pickle, objects))
        return false;
    EACH (const ZipMember, member, &archive->zip->members)
        if (member != main_pickle && ends_with_nocase(member->name, ".pkl") && !load_into(archive, member, objects))
            return false;
    if (!torch_archive_check(archive))
        return false;
    for (size_t i = 0; i < objects->count; i++)
        if (!place_storages(archive, objects->items[i]))
            return false;
    return true;
}
