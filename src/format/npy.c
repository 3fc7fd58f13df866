#include "format/npy.h"

#include "base/limit.h"
#include "format/torch/numpy.h"
#include "format/torch/others.h"

#define MAGIC "\x93NUMPY"

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1 << 20 };

typedef struct {
    char code[16]; /* "" for a record type */
    bool big_endian, holds_objects;
    uint64_t width; /* of an element, in bytes */
} Type;

typedef struct {
    uint64_t sizes[MOST_DIMENSIONS];
    size_t rank;
    bool is_column_major;
} Shape;

/* The header is a Python dict literal. Each parser takes where its value starts, and returns where it ends or NULL. */

static const char *skip_string(const char *at)
{
    if (*at != '\'' && *at != '"')
        return NULL;
    for (char quote = *at++; *at != quote; at += *at == '\\' && at[1] ? 2 : 1)
        if (!*at)
            return NULL;
    return at + 1;
}

static const char *skip_commas(const char *at)
{
    return at + strspn(at, ", ");
}

/* Where the value of one of the dict's own keys starts, or NULL. A repeated key overwrites. */
static const char *find_value(const char *header, const char *key)
{
    const char *found = NULL;
    long depth = 0;
    for (const char *at = header, *end; *at; at = end) {
        if (*at != '\'' && *at != '"') {
            depth += (strchr("{[(", *at) != NULL) - (strchr("}])", *at) != NULL);
            end = at + 1;
            continue;
        }
        end = skip_string(at);
        if (!end)
            return NULL;
        const char *colon = end + strspn(end, " ");
        if (depth == 1 && *colon == ':' && (size_t)(end - at - 2) == strlen(key) && starts_with(at + 1, key))
            found = colon + 1 + strspn(colon + 1, " ");
    }
    return found;
}

static const char *parse_shape(const char *at, Shape *shape, Fault *fault)
{
    if (!at || *at++ != '(')
        return NULL;
    for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, "))
        if (!within_limit(fault, LIMIT_RANK, shape->rank + 1) || !parse_digits(&at, &shape->sizes[shape->rank++]))
            return NULL;
    return at + 1;
}

/* A code such as '<f4', 'U10', 'M8[ns]' or '|O'. */
static const char *parse_code(const char *at, Type *type)
{
    const char *end = skip_string(at);
    if (!end)
        return NULL;
    type->big_endian = at[1] == '>';
    at += 1 + strspn(at + 1, "<>|=");
    size_t length = (size_t)(end - 1 - at);
    memcpy(type->code, at, (size_t)min_u64(length, sizeof type->code - 1));
    type->holds_objects = *at == 'O';
    const char *digits = type->code + 1;
    if (!type->holds_objects && !parse_digits(&digits, &type->width))
        return NULL;
    type->width = saturating_mul(type->width, *at == 'U' ? 4 : 1);
    return end;
}

/* A field's name, or its (title, name). Python 2 may have put a u before either. */
static const char *skip_field_name(const char *at)
{
    if (*at != '(')
        return skip_string(at + (*at == 'u'));
    for (at++; at && *(at = skip_commas(at)) != ')';)
        at = skip_string(at + (*at == 'u'));
    return at ? at + 1 : NULL;
}

/* A code, or a record: a list of (name, type) and (name, type, shape), in which padding is a field too. */
static const char *parse_type(const char *at, Type *type, size_t depth, Fault *fault)
{
    if (!at || *at != '[')
        return at ? parse_code(at, type) : NULL;
    if (!within_limit(fault, LIMIT_DEPTH, depth + 1))
        return NULL;
    for (at = skip_commas(at + 1); *at == '('; at = skip_commas(at + 1)) {
        Type field = {0};
        Shape shape = {0};
        uint64_t repeats;
        at = skip_field_name(at + 1);
        at = at ? parse_type(skip_commas(at), &field, depth + 1, fault) : NULL;
        if (at && *skip_commas(at) == '(')
            at = parse_shape(skip_commas(at), &shape, fault);
        at = at ? skip_commas(at) : "";
        if (*at != ')' || !shape_elements(shape.sizes, shape.rank, &repeats))
            return NULL;
        type->width = saturating_add(type->width, saturating_mul(field.width, repeats));
        type->holds_objects |= field.holds_objects;
    }
    return *at == ']' ? at + 1 : NULL;
}

static bool read_header(Probe *probe, Type *type, Shape *shape)
{
    Stream *stream = &probe->stream;
    uint8_t start[MAGIC_BYTES + 2];
    uint64_t length;
    if (!stream_read(stream, start, sizeof start))
        return false;
    uint8_t version = start[MAGIC_BYTES];
    uint8_t minor_version = start[MAGIC_BYTES + 1];
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0 || !version)
        return fail(&probe->fault, FAULT_MALFORMED, "an array has no npy header");
    if (version > 3 || minor_version)
        return fail(&probe->fault, FAULT_UNSUPPORTED, "npy version %d.%d is not known", version, minor_version);
    if (!stream_le(stream, version == 1 ? 2 : 4, &length) || !stream_has(stream, length))
        return false;
    Arena arena = {0};
    const char *text = length <= LONGEST_HEADER ? stream_text(stream, &arena, length) : NULL;
    bool parsed = text && parse_type(find_value(text, "descr"), type, 0, &probe->fault) &&
                  parse_shape(find_value(text, "shape"), shape, &probe->fault);
    const char *order = parsed ? find_value(text, "fortran_order") : NULL;
    shape->is_column_major = order && starts_with(order, "True");
    arena_discard(&arena, probe->arena);
    return parsed || fail(&probe->fault, FAULT_MALFORMED, "an array's header is malformed");
}

/* A dict of arrays that was given to numpy.save is such an array of objects. */
static bool read_objects(TorchReader *reader, const char *name, FilePart part, uint64_t *end)
{
    Probe *probe = reader->probe;
    SavedObject saved = {.reader = reader, .part = part};
    const Py *root = saved_load_pickle(&saved);
    *end = probe->stream.position;
    if (saved.pickles.stopped_at_joblib_array)
        fail(&probe->fault, FAULT_MALFORMED, "its pickle holds a joblib array, which NumPy cannot load");
    if (!import_list_add(&reader->imports, probe, &saved.pickles) || !root)
        return false;
    return saved_add_others(&saved, name, WITHIN_DATA);
}

static bool expect_data(Probe *probe, const Tensor *tensor)
{
    uint64_t left = stream_left(&probe->stream);
    return left >= tensor->bytes ||
           fail(&probe->fault, FAULT_TRUNCATED, "%.200s has %s bytes of data, but its shape and type need %s",
                *tensor->name ? tensor->name : "the array", show_grouped(left).text, show_grouped(tensor->bytes).text);
}

static bool read_scalar(Probe *probe, NumpyArrays *arrays, const View *view)
{
    const Tensor *tensor = view->tensor;
    uint8_t bytes[16];
    return stream_read(&probe->stream, bytes, tensor->dtype->unit_bytes) &&
           PUSH(probe->scratch, &arrays->scalars,
                (DocItem){tensor->name, element_doc(probe->arena, tensor->dtype, view->big_endian, bytes)});
}

/* Gives the position at which the array ends, and does not move there: the data may be deflated. */
static bool read_array(Probe *probe, NumpyArrays *arrays, const char *name, FilePart part, uint64_t *end)
{
    Stream *stream = &probe->stream;
    Type type = {0};
    Shape shape = {0};
    if (!read_header(probe, &type, &shape))
        return false;
    const Dtype *dtype = *type.code == 'U' || *type.code == 'S' ? dtype_named("string") : numpy_dtype(type.code);
    Tensor *tensor = probe_add_tensor(probe, name, dtype, shape.sizes, shape.rank);
    if (!tensor)
        return false;
    if (type.holds_objects)
        return read_objects(&arrays->reader, name, part, end);
    if (!dtype->unit_bytes) {
        tensor->bytes = saturating_mul(tensor->elements, type.width);
        tensor->scanned |= dtype != dtype_unknown();
        tensor->tally.nonzero = true;
    }
    if (!expect_data(probe, tensor))
        return false;
    *end = stream->position + tensor->bytes;
    if (!dtype->unit_bytes)
        return true;
    View view = dense_view(tensor, stream->position);
    view.big_endian = type.big_endian;
    if (shape.is_column_major)
        view.strides = column_major_strides(probe->scratch, tensor);
    return torch_add_view(&arrays->reader, part, view) && (shape.rank || !*name || read_scalar(probe, arrays, &view));
}

static bool refuse_rest(Probe *probe, const char *name, uint64_t length)
{
    return fail(&probe->fault, FAULT_TRAILING, "%.200s is followed by %s more byte%s", *name ? name : "the array",
                show_grouped(length).text, plural(length));
}

bool npy_read_array(Probe *probe, NumpyArrays *arrays, const char *name, FilePart part)
{
    uint64_t length = part.region.length;
    uint64_t end;
    return stream_enter(&probe->stream, part.region) && read_array(probe, arrays, name, part, &end) &&
           (end == length || refuse_rest(probe, name, length - end));
}

bool npy_finish(Probe *probe, const NumpyArrays *arrays)
{
    probe->inventory->weights_at = "<root>";
    probe->inventory->metadata = doc_container(probe->arena, DOC_MAP, arrays->scalars.items, arrays->scalars.count, 0);
    return probe->inventory->metadata != NULL;
}

static Bid bid(const Probe *probe)
{
    return probe_starts_with(probe, MAGIC, MAGIC_BYTES) ? BID_MAGIC : BID_NONE;
}

/* numpy.save may be called again and again on one open file, and numpy.load likewise. */
static bool read_arrays(Probe *probe, NumpyArrays *arrays)
{
    Stream *stream = &probe->stream;
    FilePart whole = {.region = stream->region};
    const char *name = "";
    for (uint64_t count = 1;; count++) {
        uint64_t end;
        uint8_t next;
        if (!read_array(probe, arrays, name, whole, &end) || !torch_seek(&arrays->reader, whole, end, 0))
            return false;
        if (!stream_left(stream))
            return true;
        if (!stream_peek(stream, &next))
            return false;
        if (next != (uint8_t)*MAGIC)
            return refuse_rest(probe, name, stream_left(stream));
        name = text_format(probe->scratch, "array %s", show_plain(count + 1).text);
    }
}

static bool probe_npy(Probe *probe)
{
    probe_claim(probe);
    NumpyArrays arrays = {.reader.probe = probe};
    bool read = read_arrays(probe, &arrays);
    return npy_finish(probe, &arrays) && read;
}

const Format format_npy = {
    .name = "npy",
    .endings = WORDS(".npy"),
    .rank = 10,
    .bid = bid,
    .probe = probe_npy,
};
