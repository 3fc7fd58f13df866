/* How two checkpoints, models or releases differ: all that `diff` shows. */
#ifndef CKPTCHECK_MODEL_DIFF_H
#define CKPTCHECK_MODEL_DIFF_H

#include "model/digest.h"
#include "model/inventory.h"
#include "model/measures.h"

typedef enum { DIFF_SAME, DIFF_CAST, DIFF_CHANGED, DIFF_RESHAPED, DIFF_ADDED, DIFF_REMOVED, DIFF_STATUSES } DiffStatus;

typedef struct TensorDiff {
    const char *name;
    Tensor *a, *b;                /* NULL on the side that lacks it */
    const Difference *difference; /* NULL unless they differ, and could be compared as numbers */
    struct TensorDiff *renamed;   /* of a removed tensor the added one that it became, and the reverse */
    DiffStatus status;
    bool is_by_prefix; /* `renamed` follows from the names alone, so its values may differ */
} TensorDiff;

/* Tensors that differ alike, in words. */
typedef struct {
    const char *status, *names, *detail;
} DiffRow;

/* A value of the metadata or the config. */
typedef struct {
    const char *section, *key;
    const char *a, *b; /* NULL on the side that lacks it */
} ValueDiff;

typedef struct {
    const char *path; /* NULL if this side lacks the entry */
    const char *format;
    Digest weights_sha256;
    size_t tensors, other_tensors;
} DiffSide;

typedef struct {
    const char *name; /* NULL unless releases are compared */
    DiffStatus status;
    DiffSide a, b;
    VEC(TensorDiff) tensors; /* by name */
    const char *old_prefix, *new_prefix;
    VEC(DiffRow) rows; /* the gravest first */
    VEC(ValueDiff) values;
    const char *summary;
} EntryDiff;

typedef struct {
    const char *a_path, *b_path;
    bool accepts_casts;
    bool is_same;
    VEC(EntryDiff) entries;
    Strings not_compared;
    const char *summary; /* one line */
} Diff;

/* NULL where there is none to tell: the shapes differ, or the elements are no plain numbers. */
static inline const Difference *tensor_difference(const TensorDiff *tensor)
{
    static const Difference none;
    return tensor->status == DIFF_SAME ? &none : tensor->difference;
}

static inline const char *diff_status_name(DiffStatus status)
{
    static const char *const names[] = {"same", "cast", "changed", "reshaped", "added", "removed"};
    return names[status];
}

#endif
