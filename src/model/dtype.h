/* Element types, and what their bits mean. */
#ifndef CKPTCHECK_MODEL_DTYPE_H
#define CKPTCHECK_MODEL_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    ENCODING_UNKNOWN, /* can be counted, not scanned */
    ENCODING_UNSIGNED,
    ENCODING_SIGNED,
    ENCODING_IEEE,     /* less the sign, `threshold` is Inf and anything above it NaN */
    ENCODING_NO_INF,   /* less the sign, `threshold` is NaN */
    ENCODING_ONE_NAN,  /* the byte `threshold` is NaN */
    ENCODING_EXPONENT, /* the same, and nothing is zero */
    ENCODING_COMPLEX,  /* two IEEE values */
    ENCODING_BLOCK,    /* a quantised block, as sound as its scales */
} Encoding;

/* How a quantised block writes its scales. */
typedef enum {
    SCALE_FLOAT16,
    SCALE_FLOAT32,
    SCALE_NIBBLES,  /* one float16, spread over the top nibbles of four 16-bit words */
    SCALE_EXPONENT, /* one byte, a power of two or NaN, before 4-bit floats */
    SCALE_FINITE,   /* bytes of which every value is a number */
} ScaleType;

/* Data is a row of units: one element for most types, several for packed and block types. */
typedef struct {
    const char *name;
    Encoding encoding;
    uint16_t unit_bytes; /* 0 if not known */
    uint16_t unit_elements;
    uint64_t threshold;
    uint16_t scale_offset, scale_count;
    ScaleType scale_type;
} Dtype;

enum { LARGEST_UNIT_BYTES = 320 };

/* By PyTorch's name (float32) or GGUF's (Q8_0); NULL if there is none. */
const Dtype *dtype_named(const char *name);

/* Stands for any type that dtype_named does not know. */
const Dtype *dtype_unknown(void);

bool dtype_is_float(const Dtype *dtype);

/* Fails if the type's size is not known or the product overflows. A part unit counts whole. */
bool dtype_bytes(const Dtype *dtype, uint64_t elements, uint64_t *bytes);

typedef struct {
    uint64_t nan, inf;
    bool nonzero;
    uint64_t extreme; /* finite, and of a magnitude above 1e10 */
} Tally;

/* Less the sign, the least value that is extreme; `threshold` for a type that has none. */
uint64_t dtype_least_extreme(const Dtype *dtype);

/* The plain way to tally `count` units; the scan kernels are tested against it. */
void dtype_tally(const Dtype *dtype, bool big_endian, const uint8_t *data, size_t count, Tally *tally);

#endif
