/* Paths that the user gave, which lie beneath no root and may lead anywhere. */
#ifndef CKPTCHECK_STORE_LOCAL_PATH_H
#define CKPTCHECK_STORE_LOCAL_PATH_H

#include <limits.h>

#include "base/limit.h"
#include "store/node.h"

typedef enum { FOLLOW_LINK, KEEP_LINK } LastLink;

typedef struct {
    NodeKind kind;
    bool is_pipe;
    uint64_t size, device, inode;
} LocalStatus;

NodeKind local_kind(unsigned mode);

/* These two return 0 or an errno. */
int local_look(const char *path, LastLink last, LocalStatus *status);
int local_real_path(const char *path, char real[PATH_MAX]);

/*
 * The whole of a regular file, or NULL. With FOLLOW_LINK a pipe such as <(git show ...) is read to its end too, but one
 * that nobody writes to is not waited for.
 */
uint8_t *local_read_all(Arena *arena, const char *path, LastLink last, Limit limit, size_t *length, Fault *fault);

#endif
