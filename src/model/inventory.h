/* What a checkpoint holds, in the same terms for every format, and where in the file its bytes lie. */
#ifndef CKPTCHECK_MODEL_INVENTORY_H
#define CKPTCHECK_MODEL_INVENTORY_H

#include "model/digest.h"
#include "model/dtype.h"
#include "model/format.h"
#include "model/measures.h"
#include "model/statement.h"
#include "model/weight_map.h"

/* What a tensor is for. It chooses how much a NaN in it matters, and never whether the tensor is scanned. */
typedef enum {
    TENSOR_WEIGHT,   /* of any model in the file */
    TENSOR_CONSTANT, /* of a model's program or quantisation: never NaN, but it may well be Inf, zero or empty */
    TENSOR_STATE,    /* of an optimizer, or anything else that is no part of a model */
    TENSOR_RECORD,   /* where NaN is in order: a best loss, a history of losses, a fill value, a data set */
    TENSOR_UNKNOWN,  /* a scalar or vector beside the model: most often a metric, but it may have been trained */
} TensorKind;

/* How a tensor's elements lie, so that they can be read again. The plain arrays of a file share one. */
typedef struct {
    const char *path;        /* the file's own */
    const uint64_t *strides; /* as a view's */
    uint64_t strided_length; /* with those, the bytes from the first element to past the last */
    ByteRange deflated;      /* empty for a tensor that is stored as it is */
    uint64_t inflated_length;
    bool big_endian;
} Placement;

enum { TENSOR_HEAD_BYTES = 16 };

typedef struct {
    const char *name;
    const Dtype *dtype;
    const uint64_t *shape;
    uint64_t elements, bytes;
    uint8_t rank;
    uint8_t kind; /* a TensorKind */
    bool has_no_data;
    bool may_be_zero;     /* a bias or the like, where the name does not show it */
    bool is_spread;       /* over several ranks: the shape is the whole's, and this file holds a part of the elements */
    bool scanned;         /* `tally` covers every element */
    bool has_fingerprint; /* and `head`: the pass saw every element, row-major and little-endian */
    Tally tally;
    uint64_t fingerprint; /* equal for equal bytes, in any container */
    uint8_t head[TENSOR_HEAD_BYTES];
    const Placement *placement; /* NULL unless the file holds it as one plain or strided array */
    uint64_t offset;            /* with that: in the file, or in the inflated bytes */
    const Digest *sha256;       /* these two once observe/measure.h has read it */
    Statistics *statistics;
} Tensor;

typedef VEC(Tensor *) Tensors;

typedef struct {
    uint64_t count, stride; /* in units */
} Axis;

/* The units that a tensor exposes: `repeats` times over, those at `offset` + any sum of steps along the axes. */
typedef struct {
    Tensor *tensor;
    uint64_t offset, length; /* in bytes, from the first unit to past the last */
    const Axis *axes;        /* by falling stride; none if every unit in the range is exposed once */
    uint64_t repeats;
    const uint64_t *strides; /* in elements, for each of the tensor's own axes; NULL if it is row-major */
    uint64_t zero_point;
    uint8_t axis_count;
    bool is_partial; /* there is more to the tensor than these units: indices, scales, other ranks */
    bool big_endian;
    bool has_zero_point;
} View;

typedef VEC(View) Views;

/* A range of the file with a known CRC-32, or a deflate stream, or both. */
typedef struct {
    const char *label; /* what a message calls it */
    uint64_t offset, length;
    uint32_t crc;
    bool has_crc, is_crc32c;
    bool deflated;
    bool is_labelled_by_tensor; /* the label is only the name of the tensor that it holds */
    uint64_t inflated_length;
    Views views; /* within the inflated bytes */
} Span;

typedef VEC(Span *) Spans;

/* Bytes that the probe parsed, which must not have changed since. */
typedef struct {
    uint64_t offset, length;
    uint32_t crc;
} ParsedRange;

typedef VEC(ParsedRange) ParsedRanges;

/* What the single pass over a file must check. */
typedef struct {
    Spans spans;
    Views views;
} PassPlan;

/* Another file that this one names: a shard, or ONNX data with the views into it. */
typedef struct {
    const char *path; /* as written, from the naming file's folder */
    bool is_shard;
    Views views;
    Spans spans;
} Reference;

/* A range of a file that holds a part of a tensor, or one other value: as that file has it, or as an index lists it. */
typedef struct {
    uint64_t offset, length;
    Tensor *tensor;   /* the part, or in an index the whole; NULL for another value */
    const Doc *value; /* in the file, where it is a single one */
    /* In an index: */
    const char *name, *path;
    Count elements;
} StoredChunk;

typedef enum { IMPORT_ALLOWED, IMPORT_UNKNOWN, IMPORT_DANGEROUS } ImportRisk;

typedef struct {
    const char *name; /* as the file spells it */
    ImportRisk risk;
    bool is_changed; /* the pickle alters what it imported */
} Import;

typedef struct {
    const Format *format;
    const char *format_name; /* the format's, or a more exact one */
    Tensors tensors;         /* the weights alone */
    const char *weights_at;  /* NULL if the weights were not found, which is not the same as having none */
    uint64_t elements;
    Count tied_elements; /* the other fair count of a model with tied weights */
    Count tied_bytes;    /* of the storages beneath the weights, each whole and once */
    const Doc *metadata;
    const Doc *config;
    const Secret *secret; /* the first access token in any of its strings */
    Strings keys;         /* top-level keys, in formats that have them */
    VEC(Import) imports;
    VEC(Reference) references;
    VEC(StoredChunk) chunks; /* by offset, in the file that holds them */
    const WeightMap *weight_map;
    const char *unread;    /* a part whose soundness is not known, although nothing is amiss */
    const char *unchecked; /* weights that could not be inspected */
    Tensors other_tensors; /* all the rest: scanned, but not counted */
    const char *others_unchecked;
    bool may_be_no_model; /* an archive, a data set, settings: only its name or its role can make it a model */
    bool imports_are_partial;
    const char *code_unchecked; /* what else loading the file would run */
    bool has_crc, lacks_crc;    /* an archive's members, each of which may record a CRC-32 */
} Inventory;

/* Whether `elements` covers all the weights. */
static inline bool inventory_is_countable(const Inventory *inventory)
{
    return inventory && inventory->weights_at &&
           !(inventory->unchecked && format_has(inventory->format, FORMAT_HAS_KEYS));
}

/* What the metadata states, or failing that the embedded config. */
void inventory_statements(Arena *arena, const Inventory *inventory, Topic topic, const Map *scales, Statements *found);

/* The product of a shape; fails on overflow. */
bool shape_elements(const uint64_t *shape, size_t rank, uint64_t *elements);

const char *shape_describe(Arena *arena, const Tensor *tensor);

bool tensors_have_one_shape(const Tensor *a, const Tensor *b);

/* For a view. Each returns NULL where the order is row-major anyway. */
const uint64_t *strides_of(Arena *arena, const Tensor *tensor, const uint64_t *strides);
const uint64_t *column_major_strides(Arena *arena, const Tensor *tensor);

/* Whether the view holds all of its tensor, in an order that is known. */
bool view_is_whole(const View *view);

static inline View dense_view(Tensor *tensor, uint64_t offset)
{
    return (View){.tensor = tensor, .offset = offset, .length = tensor->bytes, .repeats = 1};
}

/* Only for a tensor that has a placement. */
static inline ByteRange tensor_range(const Tensor *tensor)
{
    return (ByteRange){tensor->offset, tensor->placement->strides ? tensor->placement->strided_length : tensor->bytes};
}

static inline bool tensor_is_all_zero(const Tensor *tensor)
{
    return tensor->scanned && tensor->elements && !tensor->tally.nonzero;
}

/* One past the last byte that any of the views needs. */
uint64_t views_end(const Views *views);

/* What goes before the span's label in a message. */
static inline const char *span_prefix(const Span *span)
{
    return span->is_labelled_by_tensor ? "the tensor " : "";
}

/* Sorts by offset, then length, then name. */
void views_sort(Views *views);

#endif
