/*
 * A cheap mark by which equal tensors are found. The bytes are read as steps of four little-endian words, and each
 * word is added to two sums: as it is, and times the number of its step. So parts of any size may be added in any
 * order, and the scan does it at no cost. It is for accidents: unlike a digest, it can be forged.
 */
#ifndef CKPTCHECK_DIGEST_FINGERPRINT_H
#define CKPTCHECK_DIGEST_FINGERPRINT_H

#include <stdint.h>

enum { STEP_WORDS = 4, STEP_BYTES = 8 * STEP_WORDS };

/* All zeros is the sums of no bytes. */
typedef struct {
    uint64_t plain[STEP_WORDS], by_step[STEP_WORDS];
} WordSums;

void word_sums_add(WordSums *sums, const WordSums *part);

/* Of the bytes alone: tensors of zeros differ only in their size, which is why that counts. */
uint64_t fingerprint_of(const WordSums *sums, uint64_t bytes);

#endif
