/* What the messages of an HDF5 dataset say: its type, its shape, and where its elements lie. */
#ifndef CKPTCHECK_SYNTAX_HDF5_DATASET_H
#define CKPTCHECK_SYNTAX_HDF5_DATASET_H

#include "model/dtype.h"
#include "syntax/hdf5/header.h"

typedef struct {
    const char *name; /* its path, without the first slash */
    const Dtype *dtype;
    bool big_endian;
    const uint64_t *shape;
    size_t rank;
    const char *unread; /* how it is stored, if not as one run of bytes in this file */
    bool is_unwritten;
    uint64_t offset, length; /* in the source */
} Hdf5Dataset;

/* `datatype` is the dataset's own message, or that of the named type which it shares; NULL if that was not found. */
bool hdf5_describe_dataset(Hdf5File *file, const Hdf5Header *header, const Hdf5Message *datatype, Hdf5Dataset *dataset);

#endif
