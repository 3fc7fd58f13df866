/* The files of a tokenizer, streamed into a summary. */
#ifndef CKPTCHECK_OBSERVE_VOCABULARY_H
#define CKPTCHECK_OBSERVE_VOCABULARY_H

#include "model/vocabulary.h"
#include "syntax/stream.h"

/* NULL on a fault, and without one for a file that only has the name of a tokenizer's. */
const Vocabulary *vocabulary_read(Arena *arena, Stream *stream, const char *path);

#endif
