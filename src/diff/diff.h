/* Comparing two models: pairing their tensors by name, reading them, and putting the outcome in words. */
#ifndef CKPTCHECK_DIFF_DIFF_H
#define CKPTCHECK_DIFF_DIFF_H

#include "model/diff.h"
#include "model/model.h"
#include "observe/plan.h"

/* Either model may be NULL, for an entry that one release lacks. */
typedef struct {
    const char *name;
    const Model *models[2];
} ModelPair;

typedef VEC(ModelPair) ModelPairs;

/* Adds an entry to `diff` for each pair, and concludes it. Returns NULL, or why they cannot be compared. */
const char *diff_models(Plan *const plans[2], const ModelPairs *pairs, Diff *diff);

/* ---- Its steps ---- */

/* Another copy of the model, or of a component, that a loader might take in its place (rivals.c); or NULL. */
const Model *diff_find_rival(Arena *arena, const Model *model);

/* Links removed tensors to the added ones that they became (renames.c). */
void diff_find_renames(Arena *arena, EntryDiff *entry);

/* Adds the values of the two documents that differ (values.c). Either may be NULL. */
void diff_documents(Arena *arena, EntryDiff *entry, const char *section, const Doc *a, const Doc *b);

/* Folds the tensors that differ alike into rows (rows.c). */
void diff_make_rows(Arena *arena, EntryDiff *entry);

/* One line each (summary.c). */
const char *diff_summarise_entry(Arena *arena, const EntryDiff *entry);
const char *diff_summarise(Arena *arena, const Diff *diff);

/* Whether a tensor and the one that it was renamed to or from are equal. */
static inline bool is_renamed_only(const TensorDiff *tensor)
{
    const Tensor *own = tensor->a ? tensor->a : tensor->b;
    const Tensor *other = !tensor->renamed ? NULL : tensor->a ? tensor->renamed->b : tensor->renamed->a;
    return other && own->dtype == other->dtype && tensors_have_one_shape(own, other) &&
           digest_equal(own->sha256, other->sha256);
}

#endif
