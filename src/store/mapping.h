/*
 * Windows onto a file in the page cache, which save copying it. Reading a mapped file that has shrunk, or whose disk
 * fails, raises SIGBUS, so nothing is mapped until the program has let us handle that signal.
 */
#ifndef CKPTCHECK_STORE_MAPPING_H
#define CKPTCHECK_STORE_MAPPING_H

#include "base/number.h"

/* For the whole process. Any other SIGBUS goes to the handler that was there before. */
void mapping_allow(void);

/* NULL where mapping is not allowed or not possible, or would wait for a disk. */
const uint8_t *mapping_open(int fd, ByteRange range);

/* Returns false if the window failed while it was open, and showed zeros instead. */
bool mapping_close(const uint8_t *data);

#endif
