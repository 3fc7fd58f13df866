/* Holding the sizes that a config or a header states to a model's tensors. Only the first contradiction is reported. */
#ifndef CKPTCHECK_CHECK_SIZES_H
#define CKPTCHECK_CHECK_SIZES_H

#include "check/check.h"

typedef struct {
    Checker *checker;
    const Model *model;
    const File *file;    /* that states the sizes */
    const char *refusal; /* what the loader would do about a wrong shape, as a clause */
    const char *absence; /* and about a missing tensor */
    const char *surplus; /* and about one too many */
    Map tensors;
    size_t agreed;
    bool is_contradicted;
} SizeCheck;

typedef struct {
    Count value;         /* where it is unknown, nothing is compared */
    const char *grounds; /* such as "num_layers 12" */
    uint32_t line;
} StatedSize;

/* `key` may be a dotted path. */
StatedSize size_stated(Arena *arena, const Doc *values, const char *key);
StatedSize size_product(Arena *arena, StatedSize a, StatedSize b);

/* An axis of a tensor. A tensor that is not there says nothing. */
void expect_axis(SizeCheck *check, const char *tensor_name, size_t axis, StatedSize size);

/* The number of layers, which are named `prefix` and an index from 0. */
void expect_layers(SizeCheck *check, const char *prefix, StatedSize count);

void expect_tensor(SizeCheck *check, const char *tensor_name, StatedSize reason);

/* Passes the config check if something agreed and nothing did not. */
void size_check_finish(const SizeCheck *check);

/* The length of the `module.` and `_orig_mod.` that DataParallel and torch.compile put before a name. */
size_t wrapper_prefix_length(const char *name);

#endif
