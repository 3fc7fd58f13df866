/* Snappy's raw format, which is a length and then runs of new and repeated bytes. */
#ifndef CKPTCHECK_SYNTAX_SNAPPY_H
#define CKPTCHECK_SYNTAX_SNAPPY_H

#include "syntax/stream.h"

/* Expands the rest of the stream, less the length that it opens with, into exactly `length` bytes. */
bool snappy_expand(Stream *stream, uint8_t *out, size_t length);

#endif
