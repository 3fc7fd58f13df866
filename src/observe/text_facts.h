/* Facts about text files. */
#ifndef CKPTCHECK_OBSERVE_TEXT_FACTS_H
#define CKPTCHECK_OBSERVE_TEXT_FACTS_H

#include "model/facts.h"
#include "syntax/stream.h"

/* Fills `file->config` and `file->wrapping`, or the fault. */
void read_config(Arena *arena, Source *source, File *file, Fault *fault);

/* For a file that nothing parses: fills `file->secret`, if it is text of a modest size. */
void search_text_for_secrets(Arena *arena, Source *source, const uint8_t *head, size_t head_length, File *file);

#endif
