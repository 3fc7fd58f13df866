/* The step that a name states. */
#ifndef CKPTCHECK_NAMES_STEP_H
#define CKPTCHECK_NAMES_STEP_H

#include "model/doc.h"

/* The step in `step_100`, `checkpoint-500` or `epoch=3-step=500`; in a path, the last one. */
Count step_in_name(const char *name);
/* The step in a model's telling name. */
Count step_in_model_path(Arena *arena, const char *path);
/* The same for a stem in a folder, where `Walker/Walker-499984` is a series that is named after the folder. */
Count step_in_series(const char *folder, const char *stem);
/* The number that ends a name, as in `Walker-499984`. */
Count trailing_number(const char *name);
/* Whether an entry's name is a step or a tag such as `final`, and so cannot be its scale. */
bool names_a_moment(const char *name);
/* Whether a Trainer's state names an earlier step as the best, which the model beside it may then be. */
bool names_earlier_best(const Doc *state);

#endif
