/* Facts about a text file that is in memory. */
#ifndef CKPTCHECK_OBSERVE_TEXT_FACTS_H
#define CKPTCHECK_OBSERVE_TEXT_FACTS_H

#include "model/facts.h"

/* Fills `file->config` and `file->wrapping`, or the fault. */
void read_config(Arena *arena, const uint8_t *bytes, size_t length, File *file, Fault *fault);

/* What the text would be with each kind of line end, by LineEnds; NULL for binary data. */
const Identity *hash_with_other_line_ends(Arena *arena, const uint8_t *bytes, size_t length);

#endif
