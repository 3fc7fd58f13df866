/* Elements as numbers. Bytes are little-endian. */
#ifndef CKPTCHECK_MODEL_ELEMENT_H
#define CKPTCHECK_MODEL_ELEMENT_H

#include "model/dtype.h"

/* Whether each unit is one real number: not complex, packed or in a block. The rest needs such a type. */
bool elements_are_numbers(const Dtype *dtype);

/* Exact, but for integers beyond 2^53. */
void elements_decode(const Dtype *dtype, const uint8_t *data, size_t count, double *values);

/* Whether each of `rounded`, which are of that type, is the nearest to its value; a tie goes to the even one. */
bool elements_are_rounded(const Dtype *dtype, const double *values, const double *rounded, size_t count);

#endif
