/* The blocks of bytes that an HDF5 file's structure is made of, and the fields in them. */
#ifndef CKPTCHECK_SYNTAX_HDF5_BLOCK_H
#define CKPTCHECK_SYNTAX_HDF5_BLOCK_H

#include "base/map.h"
#include "syntax/stream.h"

#define HDF5_NO_ADDRESS UINT64_MAX

enum { HDF5_SIGNATURE_BYTES = 4, HDF5_CHECKSUM_BYTES = 4 };

typedef struct {
    Stream *stream;
    uint64_t base, size; /* addresses count from `base` in the source, and stay below `size` */
    size_t address_bytes, length_bytes;
    uint64_t bytes_read, messages;
    const char *unread; /* the first thing met that this reader does not know */
} Hdf5File;

/* Taking more than a block holds records a fault and gives zeros, so a run of fields needs one test, at its end. */
typedef struct {
    Hdf5File *file;
    const uint8_t *bytes;
    uint64_t address;
    size_t length, position;
} Hdf5Block;

static inline bool hdf5_is_sound(const Hdf5File *file)
{
    return !file->stream->fault->kind && !file->stream->scratch->failed;
}

/* Records that `what` is damaged, and returns false. */
bool hdf5_refuse(Hdf5File *file, const char *what);

/* Records that `what` is of a kind that is not read, which is no fault, and returns true. */
bool hdf5_leave_unread(Hdf5File *file, const char *what);

bool hdf5_read_block(Hdf5File *file, uint64_t address, uint64_t length, Hdf5Block *block);

/* Takes the four letters that a block opens with. */
bool hdf5_expect_signature(Hdf5Block *block, const char *signature, const char *what);

/* Checks the checksum that a block ends in, and cuts it off. */
bool hdf5_expect_checksum(Hdf5Block *block, const char *what);

/* Bob Jenkins' lookup3, with a seed of zero. */
uint32_t hdf5_checksum(const uint8_t *bytes, size_t length);

static inline size_t hdf5_left(const Hdf5Block *block)
{
    return block->length - block->position;
}

Hdf5Block hdf5_take(Hdf5Block *block, uint64_t length);
uint64_t hdf5_take_number(Hdf5Block *block, size_t width);
uint64_t hdf5_take_address(Hdf5Block *block);
uint64_t hdf5_take_length(Hdf5Block *block);

#endif
