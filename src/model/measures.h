/* What is learnt by reading a tensor's elements in order, alone or beside those of another. */
#ifndef CKPTCHECK_MODEL_MEASURES_H
#define CKPTCHECK_MODEL_MEASURES_H

#include "base/number.h"
#include "model/dtype.h"

/* Of the finite elements. All zeros is of none. */
typedef struct {
    uint64_t count;
    double min, max, sum, sum_of_squares;
} Statistics;

/* Of a tensor `b` from a tensor `a` of the same shape. All zeros is of no elements. */
typedef struct {
    uint64_t differing;  /* elements: by their bits within one type, and otherwise by their values */
    uint64_t non_finite; /* of those, the ones that are NaN or Inf on either side */
    double largest;      /* these three where both are finite */
    double sum_of_squares, sum_of_squares_of_a;
    bool b_is_no_cast, a_is_no_cast;
} Difference;

/* These need types whose elements are numbers, and little-endian data. */
void statistics_add(Statistics *statistics, const Dtype *dtype, const uint8_t *data, size_t count);
void difference_add(Difference *difference, const Dtype *const dtypes[2], const uint8_t *const data[2], size_t count);

/* Adds the counts and sums of another tensor. */
void difference_join(Difference *total, const Difference *part);

Real statistics_mean(const Statistics *statistics);
Real statistics_rms(const Statistics *statistics);

/* The norm of the difference over that of `a`. */
Real difference_relative(const Difference *difference);

#endif
