/* SHA-256's state at even steps through a file, which lets many cores check its one digest. */
#ifndef CKPTCHECK_MODEL_PIECES_H
#define CKPTCHECK_MODEL_PIECES_H

#include "base/arena.h"
#include "base/number.h"

/* All zeros stands for pieces that a manifest declares in no form that is known. */
typedef struct {
    uint64_t bytes;        /* of each piece but the last */
    const uint8_t *states; /* eight big-endian words for each multiple of that inside the file */
    size_t count;          /* of states */
} Pieces;

typedef VEC(ByteRange) ByteRanges;

typedef struct {
    Pieces recorded;
    bool were_unusable; /* the file has its declared digest, and the declared pieces did not lead to it */
    ByteRanges broken;  /* of a file that has not: the pieces that did not lead to the next state */
    Strings tensors;    /* that lie in those */
} PieceFacts;

#endif
