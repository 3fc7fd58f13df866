/* The .metadata of torch.distributed.checkpoint: a pickle of each tensor's shape, and of where its chunks lie. */
#include "base/limit.h"
#include "format/torch/others.h"
#include "model/tensor_names.h"

#define METADATA_MODULE "torch.distributed.checkpoint.metadata"

/* The class is the pickle's first import, after at most a protocol mark, a frame and an opcode with a length. */
enum { LATEST_MODULE_OFFSET = 16 };

typedef struct {
    Tensor *tensor; /* NULL for a value that is no tensor */
    const Py *chunks;
} IndexedValue;

static Bid bid(const Probe *probe)
{
    size_t length = strlen(METADATA_MODULE);
    for (size_t at = 0; at <= LATEST_MODULE_OFFSET && at + length <= probe->head_length; at++)
        if (probe->head[0] == 0x80 && memcmp(probe->head + at, METADATA_MODULE, length) == 0)
            return BID_MAGIC;
    return BID_NONE;
}

/* Bounds the search, which a hostile pickle could make long for each of its chunks. */
static const Py *attribute(const Py *object, const char *name)
{
    enum { MOST_ATTRIBUTES = 32 };
    const Py *attributes = py_attributes(object);
    return attributes && attributes->count <= 2 * MOST_ATTRIBUTES ? py_get(attributes, name) : NULL;
}

/* A torch.Size is a call on a tuple. */
static bool read_size(const Py *size, uint64_t *shape, size_t *rank)
{
    const Py *sizes = py_is(size, PY_OBJECT) ? py_argument(size, 0) : size;
    if (!py_is_sequence(sizes) || sizes->count > MOST_DIMENSIONS)
        return false;
    for (*rank = 0; *rank < sizes->count; ++*rank) {
        if (!py_count(sizes->items[*rank]).known)
            return false;
        shape[*rank] = py_count(sizes->items[*rank]).value;
    }
    return true;
}

/* The properties are a tuple that starts with the type, or in early versions a dict. */
static const Dtype *read_dtype(const Py *properties)
{
    const Py *type = attribute(properties, "dtype");
    if (!type && py_is(properties, PY_OBJECT))
        type = py_item(properties->object.state, 0);
    const Dtype *dtype = py_is(type, PY_GLOBAL) ? dtype_named(type->global.name) : NULL;
    return dtype ? dtype : dtype_unknown();
}

static bool refuse(Probe *probe, const char *what)
{
    return fail(&probe->fault, FAULT_MALFORMED, "it describes %.200s wrongly", what);
}

static Tensor *add_tensor(TorchReader *reader, const char *name, const Py *description)
{
    uint64_t shape[MOST_DIMENSIONS];
    size_t rank;
    if (!read_size(attribute(description, "size"), shape, &rank)) {
        refuse(reader->probe, name);
        return NULL;
    }
    TensorListing listing = {.name = name, .kind = kind_by_flat_name(name, rank), .is_spread = true};
    listing.is_counted = listing.kind == TENSOR_WEIGHT && !names_an_average(name);
    return torch_list_tensor(reader, listing, read_dtype(attribute(description, "properties")), shape, rank);
}

static bool read_values(TorchReader *reader, const Py *descriptions, Map *values)
{
    Probe *probe = reader->probe;
    for (size_t i = 0; i + 1 < descriptions->count; i += 2) {
        const char *name = py_text(descriptions->items[i]);
        const Py *description = descriptions->items[i + 1];
        IndexedValue *value = NEW(probe->scratch, IndexedValue);
        if (!name)
            return refuse(probe, "a name");
        if (!value || !torch_spend(reader, WORK_OF_A_TENSOR + strlen(name)))
            return false;
        map_put(probe->scratch, values, name, value);
        if (!py_calls(description, METADATA_MODULE, "TensorStorageMetadata"))
            continue;
        *value = (IndexedValue){add_tensor(reader, name, description), attribute(description, "chunks")};
        if (!value->tensor)
            return false;
    }
    set_records_apart(probe->arena, probe->inventory);
    return true;
}

/* A key's `index` is only a hint, so it counts where its offset agrees. */
static Count chunk_elements(const IndexedValue *value, const Py *key)
{
    Count index = py_count(attribute(key, "index"));
    const Py *chunk = index.known && index.value < UINT32_MAX ? py_item(value->chunks, (size_t)index.value) : NULL;
    uint64_t wanted[MOST_DIMENSIONS];
    uint64_t found[MOST_DIMENSIONS];
    size_t wanted_rank;
    size_t rank;
    if (!read_size(attribute(key, "offset"), wanted, &wanted_rank) ||
        !read_size(attribute(chunk, "offsets"), found, &rank) || rank != wanted_rank ||
        memcmp(wanted, found, rank * sizeof *found) != 0 || !read_size(attribute(chunk, "sizes"), found, &rank))
        return (Count){0};
    Count elements;
    elements.known = shape_elements(found, rank, &elements.value);
    return elements;
}

/* Thousands of chunks name the same few files. */
static const char *shared_text(Probe *probe, Map *texts, const char *text)
{
    const char *copy = map_get(texts, text);
    if (!copy) {
        copy = text_clone(probe->arena, text);
        map_put(probe->scratch, texts, text, copy);
    }
    return copy;
}

static bool read_chunks(TorchReader *reader, const Py *places, const Map *values)
{
    Probe *probe = reader->probe;
    Map texts = {0};
    for (size_t i = 0; i + 1 < places->count; i += 2) {
        const Py *key = places->items[i];
        const Py *place = places->items[i + 1];
        const char *name = py_text(attribute(key, "fqn"));
        const char *path = py_text(attribute(place, "relative_path"));
        Count offset = py_count(attribute(place, "offset"));
        Count length = py_count(attribute(place, "length"));
        if (!name || !path || !offset.known || !length.known)
            return fail(&probe->fault, FAULT_UNSUPPORTED, "it was written for another storage than plain files");
        const IndexedValue *value = map_get(values, name);
        if (!torch_spend(reader, WORK_OF_A_TENSOR + strlen(name) + strlen(path)))
            return false;
        /* Nothing can ask for a chunk of a value that is not described. */
        if (!value)
            continue;
        StoredChunk chunk = {
            .offset = offset.value,
            .length = length.value,
            .tensor = value->tensor,
            .name = value->tensor ? value->tensor->name : shared_text(probe, &texts, name),
            .path = shared_text(probe, &texts, path),
            .elements = chunk_elements(value, key),
        };
        if (!PUSH(probe->arena, &probe->inventory->chunks, chunk))
            return false;
    }
    return true;
}

static bool probe_index(Probe *probe)
{
    probe_claim(probe);
    TorchReader reader = {.probe = probe};
    SavedObject saved = {.reader = &reader, .part.region = probe->stream.region};
    const Py *root = saved_load_pickle(&saved);
    while (root && stream_left(&probe->stream))
        if (!saved_load_pickle(&saved))
            root = NULL;
    if (saved.pickles.stopped_at_joblib_array)
        fail(&probe->fault, FAULT_MALFORMED, "its pickle holds a joblib array, which torch cannot load");
    if (!record_imports(probe, &saved.pickles) || !root)
        return false;
    const Py *descriptions = attribute(root, "state_dict_metadata");
    const Py *places = attribute(root, "storage_data");
    if (!py_is(descriptions, PY_DICT) || !py_is(places, PY_DICT))
        return fail(&probe->fault, FAULT_UNSUPPORTED, "it does not list its tensors and their files in the known way");
    probe->inventory->weights_at = "state_dict_metadata";
    Map values = {0};
    return read_values(&reader, descriptions, &values) && read_chunks(&reader, places, &values) &&
           saved_add_others(&saved, "", WITHIN_TRAINING);
}

const Format format_torch_dcp_index = {
    .name = "torch-dcp-index",
    .endings = WORDS(NULL),
    .rank = 50,
    .traits = FORMAT_LISTS_CHUNKS,
    .bid = bid,
    .probe = probe_index,
};
