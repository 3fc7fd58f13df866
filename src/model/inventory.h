/* What a checkpoint holds, in the same terms for every format, and where in the file its bytes lie. */
#ifndef CKPTCHECK_MODEL_INVENTORY_H
#define CKPTCHECK_MODEL_INVENTORY_H

#include "model/dtype.h"
#include "model/format.h"
#include "model/statement.h"

/* What a tensor is for. It chooses how much a NaN in it matters, and never whether the tensor is scanned. */
typedef enum {
    TENSOR_WEIGHT,   /* of any model in the file */
    TENSOR_CONSTANT, /* of a model's program or quantisation: never NaN, but it may well be Inf, zero or empty */
    TENSOR_STATE,    /* of an optimizer, or anything else that is no part of a model */
    TENSOR_RECORD,   /* of the run: a best loss, a history of losses. Never of rank 2 or more */
} TensorKind;

typedef struct {
    const char *name;
    const Dtype *dtype;
    const uint64_t *shape;
    size_t rank;
    uint64_t elements, bytes;
    TensorKind kind;
    bool has_no_data;
    bool is_spread; /* over several ranks: the shape is the whole's, and this file holds a part of the elements */
    bool scanned;   /* `tally` covers every element */
    Tally tally;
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
    size_t axis_count;
    uint64_t repeats;
    bool big_endian;
    bool has_zero_point;
    uint64_t zero_point;
} View;

typedef VEC(View) Views;

/* A range of the file with a known CRC-32, or a deflate stream, or both. */
typedef struct {
    const char *label; /* NULL for bytes that the probe parsed, which must not have changed since */
    uint64_t offset, length;
    bool has_crc, is_crc32c;
    uint32_t crc;
    bool deflated;
    uint64_t inflated_length;
    Views views; /* within the inflated bytes */
} Span;

typedef VEC(Span *) Spans;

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
} Reference;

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
    Strings keys; /* top-level keys, in formats that have them */
    VEC(Import) imports;
    VEC(Reference) references;
    const Doc *weight_map;
    const char *unchecked; /* weights that could not be inspected */
    Tensors other_tensors; /* all the rest: scanned, but not counted */
    const char *others_unchecked;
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

static inline View dense_view(Tensor *tensor, uint64_t offset)
{
    return (View){.tensor = tensor, .offset = offset, .length = tensor->bytes, .repeats = 1};
}

static inline bool tensor_is_all_zero(const Tensor *tensor)
{
    return tensor->scanned && tensor->elements && !tensor->tally.nonzero;
}

/* One past the last byte that any of the views needs. */
uint64_t views_end(const Views *views);

/* Sorts by offset, then length, then name. */
void views_sort(Views *views);

#endif
