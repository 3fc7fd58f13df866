/* Every float tensor that is not one of the model's own weights. They are scanned, but not counted. */
#ifndef CKPTCHECK_FORMAT_TORCH_OTHERS_H
#define CKPTCHECK_FORMAT_TORCH_OTHERS_H

#include "format/torch/saved.h"

/* What is known of the place where a walk finds a tensor. */
typedef enum {
    WITHIN_DATA,       /* dicts and lists, which may turn out to be a model's */
    WITHIN_ATTRIBUTES, /* of any object */
    WITHIN_PARAMETERS, /* of a module */
    WITHIN_CONSTANTS,  /* the buffers of a module, the scales of a weight, the constants of a program */
    WITHIN_TRAINING,   /* an optimizer or the settings, where nothing is a model, whatever it is called */
} Within;

/*
 * Lists what has not been listed yet, under names that start with `prefix`. A walk from the roots gives tensors their
 * names and kinds; then every call and storage that it did not reach is listed too, so none depends on the walk.
 */
bool saved_add_others(SavedObject *saved, const char *prefix, Within within);

#endif
