#include "digest/fingerprint.h"

#include <stddef.h>

void word_sums_add(WordSums *sums, const WordSums *part)
{
    for (size_t i = 0; i < STEP_WORDS; i++) {
        sums->plain[i] += part->plain[i];
        sums->by_step[i] += part->by_step[i];
    }
}

/* SplitMix64's finaliser: a permutation in which each bit affects all. */
static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

uint64_t fingerprint_of(const WordSums *sums, uint64_t bytes)
{
    uint64_t fingerprint = mix(bytes);
    for (size_t i = 0; i < STEP_WORDS; i++)
        fingerprint = mix(mix(fingerprint + sums->plain[i]) + sums->by_step[i]);
    return fingerprint;
}
