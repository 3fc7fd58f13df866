/* The NaN, Inf and zero scan at memory speed. */
#ifndef CKPTCHECK_DIGEST_SCAN_H
#define CKPTCHECK_DIGEST_SCAN_H

#include "digest/fingerprint.h"
#include "model/dtype.h"

typedef enum { SCAN_PORTABLE, SCAN_AVX2, SCAN_NEON } ScanKernel;

/* This one and the portable one are all that the CPU can run. */
ScanKernel scan_best_kernel(void);
const char *scan_kernel_name(ScanKernel kernel);

/* Adds `count` units to the tally, exactly as dtype_tally would. */
void scan_units(ScanKernel kernel, const Dtype *dtype, bool big_endian, const uint8_t *data, size_t count,
                Tally *tally);

/* The same for little-endian units that start `offset` bytes into a tensor, adding them to its sums as well. */
void scan_and_sum(ScanKernel kernel, const Dtype *dtype, const uint8_t *data, size_t count, uint64_t offset,
                  Tally *tally, WordSums *sums);

#endif
