/* The keys, single values and config at the top level of a checkpoint. */
#ifndef CKPTCHECK_FORMAT_TORCH_TOP_LEVEL_H
#define CKPTCHECK_FORMAT_TORCH_TOP_LEVEL_H

#include "format/torch/saved.h"

/* Only once the weights are found. `top` may be NULL. */
bool saved_read_top_level(SavedObject *saved, const Py *top);

#endif
