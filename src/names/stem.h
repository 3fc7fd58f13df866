/* Which model a file's name stands for. */
#ifndef CKPTCHECK_NAMES_STEM_H
#define CKPTCHECK_NAMES_STEM_H

#include "base/arena.h"
#include "base/text.h"

/* A file's name without its extensions, or the numbering of a shard. */
const char *model_stem(Arena *arena, const char *path);
/* The same less the framework and the precision: copies of one model share it. */
const char *plain_stem(Arena *arena, const char *path);
/* Whether it names a precision, as `model.fp16.safetensors` does. */
bool names_variant(Arena *arena, const char *path);
/* Whether loaders look for a model of this stem. */
bool has_usual_stem(Arena *arena, const char *path);
/* Whether the second file is, by its name, the first model again: in another format, or another shard. */
bool names_same_model(Arena *arena, const char *model, const char *other);
/*
 * Whether some of these weights files of one entry would be an entry of that name by themselves: `consolidated.01` for
 * one of several files, or `final` for a model at the top that has modules in folders.
 */
bool names_part_of_entry(Arena *arena, const Strings *paths, const char *name);
/* Where the `00001` of `model-00001-of-00002.bin` starts in a path, or NULL. */
const char *shard_number_in(const char *path);
/*
 * The name that may state a model's step or scale: its own, or for a `model.pt` and the like its folder's. A `vae.pt`
 * may be older or of another size than its folder says. "" for a file that is not named like a model.
 */
const char *telling_name(Arena *arena, const char *path);

#endif
