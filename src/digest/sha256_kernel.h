/* The ways to run SHA-256's compression function. */
#ifndef CKPTCHECK_DIGEST_SHA256_KERNEL_H
#define CKPTCHECK_DIGEST_SHA256_KERNEL_H

#include <stddef.h>
#include <stdint.h>

enum { SHA256_BLOCK_BYTES = 64, PAIR_GROUP_BLOCKS = 4 };

extern const uint32_t sha256_round_constants[64];

/* Either function may be NULL. */
typedef struct {
    const char *name;
    void (*compress)(uint32_t state[8], const uint8_t *data, size_t blocks);
    /* Two streams at once, with the same number of blocks each: a multiple of PAIR_GROUP_BLOCKS. */
    void (*compress_pair)(uint32_t state_a[8], const uint8_t *data_a, uint32_t state_b[8], const uint8_t *data_b,
                          size_t blocks);
} Sha256Kernel;

/* Each returns NULL on a CPU that cannot run it. */
const Sha256Kernel *sha256_portable_kernel(void);
const Sha256Kernel *sha256_shani_kernel(void);
const Sha256Kernel *sha256_avx512_kernel(void);
const Sha256Kernel *sha256_armv8_kernel(void);

#endif
