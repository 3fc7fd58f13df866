/* The fractal heap, in which a large group of the newer kind keeps its links. */
#ifndef CKPTCHECK_SYNTAX_HDF5_HEAP_H
#define CKPTCHECK_SYNTAX_HDF5_HEAP_H

#include "syntax/hdf5/block.h"

/* Its blocks form a table of `width` columns. Two rows have `first_block_bytes` each, and later rows double. */
typedef struct {
    Hdf5File *file;
    bool is_filtered, has_checksums;
    uint64_t width, first_block_bytes, largest_block_bytes;
    uint64_t root, root_rows; /* with no rows, the root is a block of objects */
    size_t offset_bytes, length_bytes;
    Map blocks; /* those read so far, by address */
} Hdf5Heap;

bool hdf5_heap_open(Hdf5File *file, uint64_t address, Hdf5Heap *heap);

/* Leaves `object` empty if it is stored in a way that is not read. */
bool hdf5_heap_find(Hdf5Heap *heap, Hdf5Block id, Hdf5Block *object);

/* The width of a field that must hold numbers up to `largest`. */
size_t hdf5_width_for(uint64_t largest);

#endif
