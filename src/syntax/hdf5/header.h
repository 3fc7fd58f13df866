/* An HDF5 object's header, as the list of messages that describe the object. */
#ifndef CKPTCHECK_SYNTAX_HDF5_HEADER_H
#define CKPTCHECK_SYNTAX_HDF5_HEADER_H

#include "syntax/hdf5/block.h"

enum {
    HDF5_DATASPACE = 0x01,
    HDF5_LINK_INDEX = 0x02,
    HDF5_DATATYPE = 0x03,
    HDF5_LINK = 0x06,
    HDF5_EXTERNAL_FILES = 0x07,
    HDF5_LAYOUT = 0x08,
    HDF5_ATTRIBUTE = 0x0c,
    HDF5_CONTINUATION = 0x10,
    HDF5_SYMBOL_TABLE = 0x11,
};

typedef struct {
    uint64_t type;
    bool is_shared; /* the body only says where the message is */
    Hdf5Block body;
} Hdf5Message;

typedef VEC(Hdf5Message) Hdf5Header;

/* A header of an unknown version has no messages. */
bool hdf5_read_header(Hdf5File *file, uint64_t address, Hdf5Header *header);

/* The first message of that type, or NULL. */
const Hdf5Message *hdf5_find_message(const Hdf5Header *header, uint64_t type);

/* Sees only the attributes in the header itself: an object of the newer kind with many keeps them elsewhere. */
bool hdf5_has_attribute(const Hdf5Header *header, const char *name);

#endif
