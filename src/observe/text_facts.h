/* Facts about text files. */
#ifndef CKPTCHECK_OBSERVE_TEXT_FACTS_H
#define CKPTCHECK_OBSERVE_TEXT_FACTS_H

#include "model/facts.h"
#include "syntax/stream.h"

/* Fills `file->config` and `file->wrapping`, or the fault. */
void read_config(Arena *arena, Source *source, File *file, Fault *fault);

#endif
