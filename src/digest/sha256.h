/* SHA-256 with its state in the open, so that a stream can be paired with another, or taken up in its middle. */
#ifndef CKPTCHECK_DIGEST_SHA256_H
#define CKPTCHECK_DIGEST_SHA256_H

#include "digest/sha256_trial.h"
#include "model/digest.h"

/* A plain value: it owns nothing, and may be copied or dropped. */
typedef struct {
    uint32_t state[8];
    uint64_t length;
    uint8_t pending[SHA256_BLOCK_BYTES]; /* the bytes past the last whole block */
} Sha256;

void sha256_start(Sha256 *hash);
void sha256_feed(Sha256 *hash, const uint8_t *data, size_t length);
Digest sha256_finish(Sha256 *hash);
Digest sha256_of(const uint8_t *data, size_t length);

/* The state as eight big-endian words. Both need `length` to be a whole number of blocks. */
void sha256_save(const Sha256 *hash, uint8_t state[DIGEST_BYTES]);
void sha256_resume(Sha256 *hash, const uint8_t state[DIGEST_BYTES], uint64_t length);

typedef struct {
    Sha256 *hash;
    const uint8_t *data;
    size_t length;
} Sha256Feed;

/* Equal to feeding each in turn, for any lengths and on any CPU. */
void sha256_feed_pair(Sha256Feed a, Sha256Feed b);

/* The same through one kernel, as far as it has the functions. */
void sha256_feed_pair_with(const Sha256Kernel *kernel, Sha256Feed a, Sha256Feed b);

#endif
