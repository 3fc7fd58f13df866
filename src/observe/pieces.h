/*
 * SHA-256 in pieces. Each piece starts from the state recorded before it and must arrive at the one after it; the first
 * starts from the standard value, and the last must end in the declared digest. A chain with no broken link is
 * therefore the ordinary SHA-256 of the whole file, whoever wrote the states.
 */
#ifndef CKPTCHECK_OBSERVE_PIECES_H
#define CKPTCHECK_OBSERVE_PIECES_H

#include "digest/sha256.h"
#include "model/facts.h"

/* All zeros is a file that is hashed plainly. */
typedef struct {
    uint64_t piece_bytes, file_bytes;
    size_t count;           /* of pieces: one more than of states */
    const uint8_t *claimed; /* the states to check, */
    uint8_t *recorded;      /* or to fill */
    bool *is_broken;        /* by piece, when they are checked */
} PieceChain;

/* Whether there is one state for each multiple of a whole number of blocks inside the file. */
bool pieces_fit(const Pieces *pieces, uint64_t file_bytes);

/* The pieces must fit. */
PieceChain chain_to_check(Arena *arena, const Pieces *pieces, uint64_t file_bytes);

/* Plain for a file that is too small to gain by pieces. */
PieceChain chain_to_record(Arena *arena, uint64_t file_bytes);

/* The size of a section of the pass: one piece, or several neighbours. */
uint64_t section_bytes(uint64_t piece_bytes, uint64_t file_bytes, bool is_remote);

/* Where the pass may be cut, for pass_start. */
uint64_t chain_stride(const PieceChain *chain, bool is_remote);

/* Starts a hash at the start of a piece. */
void chain_enter(const PieceChain *chain, uint64_t offset, Sha256 *hash);

/* How many bytes may be hashed from `offset` before the next call of chain_link. */
uint64_t chain_bytes_to_link(const PieceChain *chain, uint64_t offset);

/* If the hash is between two pieces, records or checks its state. Threads may do so for different pieces at once. */
void chain_link(const PieceChain *chain, Sha256 *hash);

/* Checks the last link. Returns whether any is broken. */
bool chain_close(const PieceChain *chain, const Digest *found, const Digest *declared);

/* Fills in the broken pieces, and the tensors that lie in them. */
void chain_locate_damage(Arena *arena, const PieceChain *chain, const PassPlan *plan, PieceFacts *facts);

#endif
