/* Facts about text files. */
#ifndef CKPTCHECK_OBSERVE_TEXT_FACTS_H
#define CKPTCHECK_OBSERVE_TEXT_FACTS_H

#include "model/facts.h"
#include "syntax/stream.h"

/* Fills `file->config` and `file->wrapping`, or the fault. */
void read_config(Arena *arena, Source *source, File *file, Fault *fault);

/* What the text would be with each kind of line end, by LineEnds; NULL for binary data. */
const Identity *hash_with_other_line_ends(Arena *arena, const uint8_t *bytes, size_t length);

#endif
