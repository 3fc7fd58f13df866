/* torch.package: pickles under any name, the Python source that they need, and storages that they all share. */
#include "format/torch/describe.h"
#include "format/torch/members.h"
#include "format/torch/others.h"

static Bid bid(const Probe *probe, const Zip *zip)
{
    (void)probe;
    return zip && torch_zip_holds(zip, ".data/extern_modules") ? BID_MAGIC : BID_NONE;
}

/* `a/b.py` and `a/b/__init__.py` are the module a.b. */
static bool list_own_modules(const TorchArchive *archive)
{
    TorchReader *reader = archive->reader;
    Probe *probe = reader->probe;
    EACH (const ZipMember, member, &archive->zip->members) {
        const char *path = torch_archive_path(archive, member);
        const char *ending = ends_with_nocase(path, "/__init__.py") ? "/__init__.py" : ".py";
        if (!ends_with_nocase(path, ending))
            continue;
        char *module = arena_copy(probe->scratch, path, strlen(path) + 1, 1);
        if (!module)
            return false;
        module[strlen(path) - strlen(ending)] = '\0';
        for (char *slash = module; (slash = strchr(slash, '/'));)
            *slash = '.';
        map_add(probe->scratch, &reader->imports.own_modules, module);
        probe->inventory->code_unchecked = "the package holds Python source, which loading it runs";
    }
    return true;
}

/* The exporter writes protocol 3 or 4. */
static bool find_protocol_mark(const TorchArchive *archive, const ZipMember *member, bool *has_mark)
{
    Stream *stream = &archive->reader->probe->stream;
    uint8_t head[2] = {0};
    if (!stream_enter(stream, member->data) || !stream_read(stream, head, (size_t)min_u64(member->data.length, 2)))
        return false;
    *has_mark = head[0] == 0x80 && head[1] >= 2 && head[1] <= 5;
    return true;
}

static bool place_storages(const TorchArchive *archive, const SavedObject *saved)
{
    Arena *scratch = archive->reader->probe->scratch;
    for (size_t i = 0; i < saved->storages.count; i++) {
        Storage *storage = saved->storages.items[i];
        const char *ending = ends_with_nocase(storage->key, ".storage") ? "" : ".storage";
        const char *path = text_format(scratch, ".data/%s%s", storage->key, ending);
        if (!torch_archive_place(archive, storage, torch_archive_find(archive, path)))
            return false;
    }
    return true;
}

static bool load_pickles(const TorchArchive *archive, SavedObjects *objects)
{
    EACH (const ZipMember, member, &archive->zip->members) {
        const char *path = torch_archive_path(archive, member);
        bool is_storage = starts_with(path, ".data/") && ends_with_nocase(path, ".storage");
        if (is_storage || ends_with_nocase(path, ".debug_pkl"))
            continue;
        bool has_mark;
        if (!find_protocol_mark(archive, member, &has_mark))
            return false;
        if (!has_mark && !ends_with_nocase(path, ".pkl"))
            continue;
        archive->reader->imports.has_torchscript = starts_with(path, ".data/ts_code/");
        SavedObject *saved = torch_archive_load(archive, member);
        if (!saved || !place_storages(archive, saved) || !PUSH(archive->reader->probe->scratch, objects, saved))
            return false;
        saved->name = path;
    }
    return true;
}

static bool probe_package(Probe *probe, Zip *zip)
{
    probe_claim(probe);
    TorchReader reader = {.probe = probe};
    TorchArchive archive;
    SavedObjects objects = {0};
    if (!torch_archive_open(&archive, &reader, zip) || !torch_archive_check(&archive) || !list_own_modules(&archive) ||
        !load_pickles(&archive, &objects))
        return false;
    /* Nothing marks the model among the pickles, so it is taken to be the one with the most storages. */
    SavedObject *model = NULL;
    for (size_t i = 0; i < objects.count; i++)
        if (!model || objects.items[i]->storages.count > model->storages.count)
            model = objects.items[i];
    if (model && !saved_describe(model, model->roots.items[0]))
        return false;
    for (size_t i = 0; i < objects.count; i++)
        if (objects.items[i] != model && !saved_add_others(objects.items[i], objects.items[i]->name, WITHIN_DATA))
            return false;
    return true;
}

const Format format_torch_package = {
    .name = "torch-package",
    .endings = torch_endings,
    .rank = 45,
    .traits = FORMAT_HAS_KEYS | FORMAT_CRCS_COVER_ALL,
    .bid_on_archive = bid,
    .probe_archive = probe_package,
};
