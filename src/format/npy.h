/* NumPy arrays, alone or in an npz archive. */
#ifndef CKPTCHECK_FORMAT_NPY_H
#define CKPTCHECK_FORMAT_NPY_H

#include "format/torch/reader.h"

typedef struct {
    TorchReader reader; /* an array of objects is a pickle */
    DocItems scalars;
} NumpyArrays;

/* Reads the array that fills the part. */
bool npy_read_array(Probe *probe, NumpyArrays *arrays, const char *name, FilePart part);

bool npy_finish(Probe *probe, const NumpyArrays *arrays);

#endif
