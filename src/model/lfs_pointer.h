/* Git LFS pointers, read as git-lfs reads them. */
#ifndef CKPTCHECK_MODEL_LFS_POINTER_H
#define CKPTCHECK_MODEL_LFS_POINTER_H

#include <stddef.h>

#include "model/digest.h"

enum { LARGEST_LFS_POINTER = 1023 };

typedef struct {
    uint64_t bytes;
    Digest sha256; /* of the stored object, which is what a host serves, whatever extensions made it */
} LfsPointer;

/* Whether git-lfs would take these bytes for a pointer. */
bool lfs_pointer_parse(const uint8_t *bytes, size_t length, LfsPointer *pointer);

/* Whether they were meant as one, even if git-lfs would refuse them: after a merge conflict, say. */
bool resembles_lfs_pointer(const uint8_t *bytes, size_t length);

#endif
