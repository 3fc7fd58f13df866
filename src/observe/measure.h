/*
 * A second read of tensors, for what needs their elements in order: digests, statistics and differences. Tensors are
 * shared among the workers, so one large file keeps them all busy.
 */
#ifndef CKPTCHECK_OBSERVE_MEASURE_H
#define CKPTCHECK_OBSERVE_MEASURE_H

#include "model/measures.h"
#include "observe/elements.h"
#include "observe/plan.h"

/* One tensor, or two of one shape whose elements are numbers. Each side is of the plan with the same index. */
typedef struct {
    Tensor *tensors[2];
    ReadWork *work;
    const Difference *difference; /* set if the two differ in type or bytes */
    const Fault *fault;           /* set if they could not be read */
    const char *faulty_path;
} Measurement;

typedef VEC(Measurement *) Measurements;

/* Sets each tensor's `sha256`, and its `statistics` if asked. Reorders the measurements. */
void measure_tensors(Plan *const plans[2], Measurements *measurements, bool with_statistics);

#endif
