/* Whether a transformers config fits a set of tensors, from their names and shapes alone. */
#ifndef CKPTCHECK_ARCHITECTURE_ARCHITECTURE_H
#define CKPTCHECK_ARCHITECTURE_ARCHITECTURE_H

#include "architecture/misfit.h"
#include "model/doc.h"

typedef struct {
    const Doc *config;
    const Tensors *tensors;
    bool is_loader_config; /* and not, say, a training script's settings that happen to have a model_type */
    bool has_loader_name;  /* from_pretrained would read these very tensors, so they must be the whole model */
    bool may_be_text_only; /* MLX converts the language model alone, and keeps the whole config */
    bool head_is_optional; /* as for sentence-transformers, which loads the base model whatever the class */
} FitQuestion;

typedef enum { FIT_UNCONFIRMED, FIT_CONFIRMED, FIT_CONTRADICTED } FitVerdict;

typedef struct {
    FitVerdict verdict;
    const char *model_type; /* NULL if the config states none, and so is not for transformers */
    const char *class_name; /* the first of `architectures`, or NULL */
    bool is_in_table;
    bool has_own_code;
    size_t recognised;       /* of the tensors; 0 if only rules of thumb applied */
    Misfits misfits;         /* one for each cause. They are all certain, or else the verdict is unconfirmed */
    const Tensor *embedding; /* the input embedding, which has a row for each token; NULL if it is not known */
} ConfigFit;

/* The result borrows from the question. */
ConfigFit architecture_fit(Arena *arena, const FitQuestion *question);

#endif
