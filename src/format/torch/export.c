/*
 * torch.export's .pt2. A JSON table lists each program's weights, which are raw members, and another its constants.
 * Earlier versions, and whatever is no plain tensor, use a whole torch.save archive for a member.
 */
#include "format/archive.h"
#include "format/torch/member_json.h"
#include "format/torch/members.h"
#include "format/torch/nested.h"
#include "format/torch/strided.h"
#include "format/torch/tensor.h"

#define WEIGHTS "data/weights/"
#define CONSTANTS "data/constants/"
#define FLAT_PROGRAM "serialized_exported_program.json"

typedef struct {
    TorchReader reader;
    TorchArchive archive;
    Map storages_by_path;
    Map is_read; /* by member name */
} ExportReader;

/* The first versions wrote a plain zip, with no top folder. */
static bool has_flat_layout(const Zip *zip)
{
    return archive_holds(zip, FLAT_PROGRAM);
}

static Bid bid(const Probe *probe, const Zip *zip)
{
    if (!zip)
        return probe_is_as_named(probe) || text_is(archive_first_name(probe), FLAT_PROGRAM) ? BID_MAGIC : BID_NONE;
    return torch_zip_holds(zip, "archive_format") || has_flat_layout(zip) ? BID_MAGIC : BID_NONE;
}

static const Dtype *dtype_of_code(Count code)
{
    static const char *const names[] = {
        [1] = "uint8",
        [2] = "int8",
        [3] = "int16",
        [4] = "int32",
        [5] = "int64",
        [6] = "float16",
        [7] = "float32",
        [8] = "float64",
        [9] = "complex32",
        [10] = "complex64",
        [11] = "complex128",
        [12] = "bool",
        [13] = "bfloat16",
        [28] = "uint16",
        [29] = "float8_e4m3fn",
        [30] = "float8_e5m2",
        [31] = "float8_e4m3fnuz",
        [32] = "float8_e5m2fnuz",
    };
    return code.value < COUNT_OF(names) && names[code.value] ? dtype_named(names[code.value]) : dtype_unknown();
}

static bool read_dimensions(Fault *fault, const Doc *list, Dimensions *dimensions)
{
    if (!doc_is(list, DOC_LIST) || !within_limit(fault, LIMIT_RANK, list->count))
        return false;
    EACH_ITEM (item, list) {
        Count size = doc_count(doc_get(item->value, "as_int"));
        if (!size.known)
            return false;
        dimensions->values[dimensions->count++] = size.value;
    }
    return true;
}

/* Tied weights name one member. */
static Storage *storage_of(ExportReader *export, const ZipMember *member)
{
    Arena *scratch = export->reader.probe->scratch;
    Storage *storage = map_get(&export->storages_by_path, member->name);
    if (storage)
        return storage;
    storage = NEW(scratch, Storage);
    if (!storage)
        return NULL;
    *storage =
        (Storage){.part = torch_archive_part(&export->archive, member), .big_endian = export->archive.big_endian};
    map_put(scratch, &export->storages_by_path, member->name, storage);
    return storage;
}

static bool add_raw(ExportReader *export, TensorListing listing, const Doc *meta, const ZipMember *member)
{
    TorchReader *reader = &export->reader;
    Fault *fault = &reader->probe->fault;
    Count offset = doc_count(doc_at(meta, "storage_offset.as_int"));
    Strided strided = {.dtype = dtype_of_code(doc_count(doc_get(meta, "dtype"))), .offset = offset.value};
    if (!offset.known || !read_dimensions(fault, doc_get(meta, "sizes"), &strided.shape) ||
        !read_dimensions(fault, doc_get(meta, "strides"), &strided.strides))
        return refuse_tensor(reader, listing.name, "has a malformed shape, offset or strides");
    /* A tensor that had no data is saved as an empty member, and loads as zeros. */
    if (!member->data.length) {
        Tensor *tensor = torch_list_tensor(reader, listing, strided.dtype, strided.shape.values, strided.shape.count);
        if (tensor)
            tensor->has_no_data = tensor->elements > 0;
        return tensor != NULL;
    }
    strided.storage = storage_of(export, member);
    return strided.storage && strided_add(reader, listing, &strided, NULL);
}

static bool add_pickled(SavedObject *saved, const void *context)
{
    const TensorListing *listing = context;
    Py *root = saved->roots.items[0];
    if (torch_is_tensor(root) && !saved_add_tensor(saved, *listing, root))
        return false;
    return saved_add_others(saved, listing->name, WITHIN_CONSTANTS);
}

static bool read_head(Probe *probe, const ZipMember *member, char *head, size_t length)
{
    return stream_enter(&probe->stream, member->data) &&
           stream_read(&probe->stream, head, (size_t)min_u64(member->data.length, length));
}

static bool read_pickled(ExportReader *export, TensorListing listing, const ZipMember *member)
{
    char head[2] = {0};
    if (!read_head(export->reader.probe, member, head, sizeof head))
        return false;
    if (memcmp(head, "PK", sizeof head) == 0)
        return nested_read(&export->reader, torch_archive_part(&export->archive, member), member->name, add_pickled,
                           &listing);
    SavedObject *saved = torch_archive_load(&export->archive, member);
    return saved && add_pickled(saved, &listing);
}

static bool read_table(ExportReader *export, const char *folder, const ZipMember *table, TensorListing listing)
{
    Probe *probe = export->reader.probe;
    const Doc *payloads = doc_get(read_json_member(probe, table, probe->scratch), "config");
    if (!doc_is(payloads, DOC_MAP))
        return fail(&probe->fault, FAULT_MALFORMED, "%.200s lists no tensors", table->name);
    /* The table is all there is to pay for the work on its tensors. */
    export->reader.cost.bytes += table->data.length;
    EACH_ITEM (item, payloads) {
        const char *name = doc_text(doc_get(item->value, "path_name"));
        const ZipMember *member =
            name ? torch_archive_find(&export->archive, text_format(probe->scratch, "%s%s", folder, name)) : NULL;
        if (!member)
            return refuse_tensor(&export->reader, item->key, "has no data in the archive");
        const Doc *use_pickle = doc_get(item->value, "use_pickle");
        bool is_pickled = doc_is(use_pickle, DOC_BOOL) && text_is(use_pickle->text, "true");
        if (!map_add(probe->scratch, &export->is_read, member->name) && is_pickled)
            return refuse_tensor(&export->reader, item->key, "shares its pickle with another");
        listing.name = item->key;
        bool is_added = is_pickled ? read_pickled(export, listing, member)
                                   : add_raw(export, listing, doc_get(item->value, "tensor_meta"), member);
        if (!is_added)
            return false;
    }
    return true;
}

/* The first program's weights are the model's. */
static bool read_weights(ExportReader *export, const ZipMember *member)
{
    TorchReader *reader = &export->reader;
    Inventory *inventory = reader->probe->inventory;
    bool is_first = !inventory->weights_at;
    FilePart part = torch_archive_part(&export->archive, member);
    bool is_read;
    if (ends_with_nocase(member->name, "_config.json"))
        is_read = read_table(export, WEIGHTS, member, (TensorListing){.is_counted = is_first});
    else if (is_first)
        is_read = nested_read(reader, part, member->name, nested_describe, NULL);
    else
        is_read = nested_read_others(reader, part, member->name, WITHIN_PARAMETERS);
    inventory->weights_at = "state_dict";
    inventory->tied_elements = (Count){reader->has_ties, reader->storage_elements};
    return is_read;
}

/* The member that holds a program's weights or constants, as a table or as one archive. NULL is a fault. */
static const ZipMember *find_payload(ExportReader *export, const char *folder, const char *program, const char *kind)
{
    Probe *probe = export->reader.probe;
    const char *table = text_format(probe->scratch, "%s%s_%s_config.json", folder, program, kind);
    const char *archive = text_format(probe->scratch, "%s%s.pt", folder, program);
    const ZipMember *member = torch_archive_find(&export->archive, archive);
    if (!member)
        member = torch_archive_find(&export->archive, table);
    if (member)
        map_add(probe->scratch, &export->is_read, member->name);
    else
        fail(&probe->fault, FAULT_MALFORMED, "%.200s is missing from the archive", table);
    return member;
}

static bool read_program(ExportReader *export, const char *program)
{
    const ZipMember *weights = find_payload(export, WEIGHTS, program, "weights");
    const ZipMember *constants = find_payload(export, CONSTANTS, program, "constants");
    if (!weights || !constants || !read_weights(export, weights))
        return false;
    if (ends_with_nocase(constants->name, "_config.json"))
        return read_table(export, CONSTANTS, constants, (TensorListing){.kind = TENSOR_CONSTANT});
    FilePart part = torch_archive_part(&export->archive, constants);
    return !part.region.length || nested_read_others(&export->reader, part, constants->name, WITHIN_CONSTANTS);
}

static bool read_programs(ExportReader *export)
{
    Probe *probe = export->reader.probe;
    const ZipMember *version = torch_archive_find(&export->archive, "archive_version");
    char text[8] = {0};
    if (!torch_archive_check(&export->archive) || (version && !read_head(probe, version, text, sizeof text - 1)))
        return false;
    if (version && !text_is(text, "0"))
        return fail(&probe->fault, FAULT_UNSUPPORTED, "its archive version is not 0, the one that is known");
    EACH (const ZipMember, member, &export->archive.zip->members) {
        const char *path = torch_archive_path(&export->archive, member);
        if (!starts_with(path, "models/") || !ends_with_nocase(path, ".json"))
            continue;
        const char *name = path + strlen("models/");
        if (!read_program(export, text_copy(probe->scratch, name, strlen(name) - strlen(".json"))))
            return false;
    }
    return true;
}

/* Sample inputs are loaded with the program, and so is compiled code, which may have the weights built in. */
static bool read_other_member(ExportReader *export, const ZipMember *member)
{
    Probe *probe = export->reader.probe;
    char head[4] = {0};
    if (!read_head(probe, member, head, sizeof head))
        return false;
    if (strstr(member->name, "data/aotinductor/") || strstr(member->name, "data/executorch/")) {
        probe->inventory->code_unchecked = "it holds compiled code, which loading it runs";
        probe->inventory->others_unchecked = "weights that are built into compiled code are not inspected";
    }
    if (memcmp(head, "PK\3\4", sizeof head) != 0 || strstr(member->name, "/extra/"))
        return true;
    if (starts_with(member->name, "serialized_state_dict."))
        return read_weights(export, member);
    Within within = starts_with(member->name, "serialized_constants.") ? WITHIN_CONSTANTS : WITHIN_TRAINING;
    return nested_read_others(&export->reader, torch_archive_part(&export->archive, member), member->name, within);
}

static bool probe_export(Probe *probe, Zip *zip)
{
    probe_claim(probe);
    ExportReader export = {.reader = {.probe = probe, .imports.has_torchscript = true}};
    if (!torch_archive_open(&export.archive, &export.reader, zip) || (!has_flat_layout(zip) && !read_programs(&export)))
        return false;
    EACH (const ZipMember, member, &zip->members)
        if (!map_get(&export.is_read, member->name) && !read_other_member(&export, member))
            return false;
    return true;
}

const Format format_torch_export = {
    .name = "torch-export",
    .endings = WORDS(".pt2"),
    .rank = 40,
    .traits = FORMAT_CRCS_COVER_ALL,
    .bid_on_archive = bid,
    .probe_archive = probe_export,
};
