/* Files in memory, for tests and fuzzers. Folders are implied by the files' paths, as in an object store. */
#ifndef CKPTCHECK_STORE_MEMORY_H
#define CKPTCHECK_STORE_MEMORY_H

#include "store/store.h"

typedef struct {
    const char *path; /* normalised */
    const uint8_t *bytes;
    size_t size;
    const Digest *advertised;
} MemoryFile;

typedef struct {
    Store store;
    const MemoryFile *files;
    size_t count;
} MemoryStore;

/* Borrows the files, which must be sorted by path. */
MemoryStore memory_store(const MemoryFile *files, size_t count);

#endif
