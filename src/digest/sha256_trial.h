/* Choosing among the SHA-256 kernels, once for the process. Each must first agree with the portable one. */
#ifndef CKPTCHECK_DIGEST_SHA256_TRIAL_H
#define CKPTCHECK_DIGEST_SHA256_TRIAL_H

#include "digest/sha256_kernel.h"

/* For a lone stream: the portable kernel where the CPU has no SHA instructions. */
const Sha256Kernel *sha256_lone_kernel(void);

/* The fastest for two streams, or NULL. */
const Sha256Kernel *sha256_pair_kernel(void);

/* How many times faster two streams are hashed together than in turn; 1 where it is not worth it. */
double sha256_pair_gain(void);

/* For `--version`. */
const char *sha256_backend_name(void);

#endif
