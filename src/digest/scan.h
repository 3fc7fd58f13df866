/* The NaN, Inf and zero scan at memory speed. */
#ifndef CKPTCHECK_DIGEST_SCAN_H
#define CKPTCHECK_DIGEST_SCAN_H

#include "model/dtype.h"

typedef enum { SCAN_PORTABLE, SCAN_AVX2, SCAN_NEON } ScanKernel;

/* This one and the portable one are all that the CPU can run. */
ScanKernel scan_best_kernel(void);
const char *scan_kernel_name(ScanKernel kernel);

/* Adds `count` units to the tally, exactly as dtype_tally would. */
void scan_units(ScanKernel kernel, const Dtype *dtype, bool big_endian, const uint8_t *data, size_t count,
                Tally *tally);

#endif
