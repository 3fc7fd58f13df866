/* Kinds of file that people keep digests in, and that are not read. */
#ifndef CKPTCHECK_DIALECT_UNREAD_H
#define CKPTCHECK_DIALECT_UNREAD_H

#include "syntax/text_file.h"

/* If a file that failed to load is of such a kind, replaces the fault, which would blame its syntax. */
void name_unread_kind(const char *path, const TextFile *file, Fault *fault);

#endif
