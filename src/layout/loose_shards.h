/* Files that only their names join: `model-00001-of-00004.safetensors` and the rest. */
#ifndef CKPTCHECK_LAYOUT_LOOSE_SHARDS_H
#define CKPTCHECK_LAYOUT_LOOSE_SHARDS_H

#include "layout/assembler.h"

/* Starts a model of the first such file in a folder and those of its set, in order; NULL if its name counts none. */
Model *gather_numbered_files(Assembler *assembler, File *first, RuleId if_missing);

/* The file's own number, as its name gives it. */
Count number_in_set(const char *path);

#endif
