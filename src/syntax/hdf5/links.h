/* The three ways in which an HDF5 group lists its members. Each function takes the message that says which. */
#ifndef CKPTCHECK_SYNTAX_HDF5_LINKS_H
#define CKPTCHECK_SYNTAX_HDF5_LINKS_H

#include "syntax/hdf5/block.h"

typedef struct {
    const char *name; /* in the file's own bytes, with no NUL after it */
    size_t name_length;
    uint64_t address;
} Hdf5Link;

/* Hard links alone: a soft one is only another name for something that has one. */
typedef VEC(Hdf5Link) Hdf5Links;

bool hdf5_read_symbol_table(Hdf5Block message, Hdf5Links *links);
bool hdf5_read_link(Hdf5Block message, Hdf5Links *links);
bool hdf5_read_link_index(Hdf5Block message, Hdf5Links *links);

#endif
