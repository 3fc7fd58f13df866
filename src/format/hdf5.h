/* HDF5, alone or in a Keras archive. */
#ifndef CKPTCHECK_FORMAT_HDF5_H
#define CKPTCHECK_FORMAT_HDF5_H

#include "format/format.h"

/* Reads the file that fills a stored region of the stream. Its views go to `views`. */
bool probe_hdf5_region(Probe *probe, Stream *stream, Region region, Views *views);

#endif
