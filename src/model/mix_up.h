/* What it takes to tell whose weights a config fits, once the files are gone: they may be on another machine. */
#ifndef CKPTCHECK_MODEL_MIX_UP_H
#define CKPTCHECK_MODEL_MIX_UP_H

#include "model/doc.h"
#include "model/weights.h"

/* Models of one size are mostly steps of one run, so the first of each size stands for them all. */
enum { MOST_FIT_CANDIDATES = 32 };

/* How a model's loader reads it, as in a FitQuestion. */
typedef struct {
    bool has_loader_name, may_be_text_only, head_is_optional;
} LoaderTraits;

/* A transformers model, which another entry's config may fit. */
typedef struct {
    uint32_t position; /* of its entry */
    uint64_t elements;
    LoaderTraits loader;
    const Structure *structure;
} FitCandidate;

/* A config that the tensors of its own model contradict. */
typedef struct {
    uint32_t position; /* of its entry */
    uint64_t elements; /* of that model */
    const char *path;
    const Doc *doc;
    Strings messages; /* of the findings that say so */
} ContradictedConfig;

#endif
