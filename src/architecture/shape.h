/* A tensor's shape against those that a row of the table allows. */
#ifndef CKPTCHECK_ARCHITECTURE_SHAPE_H
#define CKPTCHECK_ARCHITECTURE_SHAPE_H

#include "architecture/keys.h"
#include "architecture/misfit.h"

typedef struct {
    const char *expression;
    Value size;
} ExpectedAxis;

typedef struct {
    VEC(ExpectedAxis) axes;
    bool is_invalid;
} ExpectedShape;

typedef VEC(ExpectedShape) ExpectedShapes;

/* Evaluates "[A,B]|[C,D]". There are none if `text` is NULL or allows any shape. */
ExpectedShapes shapes_evaluate(const ConfigKeys *keys, const char *text);

typedef enum { SHAPE_NOT_COMPARED, SHAPE_FITS, SHAPE_DIFFERS } ShapeFit;

ShapeFit shapes_compare(const ExpectedShapes *shapes, const Tensor *tensor);

/* For a tensor that differs. */
Misfit shapes_explain(const ConfigKeys *keys, const ExpectedShapes *shapes, const Tensor *tensor);

/* Names the keys that an expression rests on, and settles whether they are enough to accuse a size of `found`. */
void misfit_blame(Misfit *misfit, const ConfigKeys *keys, const char *expression, uint64_t found);

#endif
