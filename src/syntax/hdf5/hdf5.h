/* The datasets of an HDF5 file, as byte ranges. */
#ifndef CKPTCHECK_SYNTAX_HDF5_HDF5_H
#define CKPTCHECK_SYNTAX_HDF5_HDF5_H

#include "syntax/hdf5/dataset.h"

#define HDF5_MAGIC "\x89HDF\r\n\x1a\n"

enum { HDF5_MAGIC_BYTES = 8 };

typedef struct {
    VEC(Hdf5Dataset) datasets; /* each once, however many links it has */
    const char *unread;        /* a part that may hide more of them */
    const char *mark;          /* set by the caller: the name of an attribute */
    bool has_mark;             /* some group has that attribute */
} Hdf5Contents;

/* Reads the file that fills a stored region and starts with the magic. Allocates from the stream's scratch arena. */
bool hdf5_read(Stream *stream, Region region, Hdf5Contents *contents);

/* Reads only the superblock of such a file. One that cannot say where it ends is taken to fill the region. */
uint64_t hdf5_length(Stream *stream, Region region);

#endif
