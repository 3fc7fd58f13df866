/* System calls that finish their job or say why not. */
#ifndef CKPTCHECK_BASE_IO_H
#define CKPTCHECK_BASE_IO_H

#include <stdio.h>

#include "base/fault.h"

/* Flushes a stream, and returns 0 or the errno of the write that failed. */
int flush_stream(FILE *stream);

typedef void (*WriteContent)(FILE *stream, const void *context);

/*
 * Writes a temporary file beside `path`, syncs it and renames it, so that `path` is whole, old or new, whatever
 * happens. Without `replace`, a file that is there stays. Returns 0 or an errno.
 */
int write_atomically(const char *path, bool replace, WriteContent write_content, const void *context);

/* Whether a name is that of such a temporary file, which only a killed process leaves behind. */
bool is_own_temporary_name(const char *name);

/* Seconds on a clock that never goes back. */
double monotonic_seconds(void);

#endif
