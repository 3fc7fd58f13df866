#include "model/dtype.h"

#include "base/number.h"
#include "base/text.h"

enum { HALF_INF = 0x7c00, EXPONENT_NAN = 0xff };

#define PLAIN(name, encoding, bytes, threshold)                 \
    {                                                           \
        name, ENCODING_##encoding, bytes, 1, threshold, 0, 0, 0 \
    }
#define PACKED(name, encoding, bytes, elements)                \
    {                                                          \
        name, ENCODING_##encoding, bytes, elements, 0, 0, 0, 0 \
    }
#define BLOCK(name, elements, bytes, offset, scales)                                   \
    {                                                                                  \
        name, ENCODING_BLOCK, bytes, elements, HALF_INF, offset, scales, SCALE_FLOAT16 \
    }

static const Dtype dtypes[] = {
    PLAIN("float32", IEEE, 4, 0x7f800000),
    PLAIN("bfloat16", IEEE, 2, 0x7f80),
    PLAIN("float16", IEEE, 2, HALF_INF),
    PLAIN("float64", IEEE, 8, 0x7ff0000000000000),
    PLAIN("int64", SIGNED, 8, 0),
    PLAIN("int32", SIGNED, 4, 0),
    PLAIN("int16", SIGNED, 2, 0),
    PLAIN("int8", SIGNED, 1, 0),
    PLAIN("uint64", UNSIGNED, 8, 0),
    PLAIN("uint32", UNSIGNED, 4, 0),
    PLAIN("uint16", UNSIGNED, 2, 0),
    PLAIN("uint8", UNSIGNED, 1, 0),
    PLAIN("bool", UNSIGNED, 1, 0),
    PLAIN("float8_e5m2", IEEE, 1, 0x7c),
    PLAIN("float8_e4m3fn", NO_INF, 1, 0x7f),
    PLAIN("float8_e4m3fnuz", ONE_NAN, 1, 0x80),
    PLAIN("float8_e5m2fnuz", ONE_NAN, 1, 0x80),
    PLAIN("float8_e8m0fnu", EXPONENT, 1, 0xff),
    PLAIN("complex32", COMPLEX, 4, HALF_INF),
    PLAIN("complex64", COMPLEX, 8, 0x7f800000),
    PLAIN("complex128", COMPLEX, 16, 0x7ff0000000000000),
    PLAIN("qint8", SIGNED, 1, 0),
    PLAIN("quint8", UNSIGNED, 1, 0),
    PLAIN("qint32", SIGNED, 4, 0),
    PLAIN("bits8", UNSIGNED, 1, 0),
    PLAIN("bits16", UNSIGNED, 2, 0),
    PLAIN("float4_e2m1fn_x2", UNSIGNED, 1, 0),
    /* No type narrower than a byte has NaN or Inf. */
    PACKED("quint4x2", UNSIGNED, 1, 2),
    PACKED("quint2x4", UNSIGNED, 1, 4),
    PACKED("int4", UNSIGNED, 1, 2),
    PACKED("uint4", UNSIGNED, 1, 2),
    PACKED("int2", UNSIGNED, 1, 4),
    PACKED("uint2", UNSIGNED, 1, 4),
    PACKED("float4_e2m1", UNSIGNED, 1, 2),
    PACKED("float6_e2m3", UNSIGNED, 3, 4),
    PACKED("float6_e3m2", UNSIGNED, 3, 4),
    BLOCK("Q1_0", 128, 18, 0, 1),
    BLOCK("Q2_0", 64, 18, 0, 1),
    BLOCK("Q4_0", 32, 18, 0, 1),
    BLOCK("Q4_1", 32, 20, 0, 2),
    BLOCK("Q5_0", 32, 22, 0, 1),
    BLOCK("Q5_1", 32, 24, 0, 2),
    BLOCK("Q8_0", 32, 34, 0, 1),
    BLOCK("Q8_1", 32, 36, 0, 2),
    BLOCK("IQ4_NL", 32, 18, 0, 1),
    BLOCK("Q2_K", 256, 84, 80, 2),
    BLOCK("Q3_K", 256, 110, 108, 1),
    BLOCK("Q4_K", 256, 144, 0, 2),
    BLOCK("Q5_K", 256, 176, 0, 2),
    BLOCK("Q6_K", 256, 210, 208, 1),
    BLOCK("IQ2_XXS", 256, 66, 0, 1),
    BLOCK("IQ2_XS", 256, 74, 0, 1),
    BLOCK("IQ3_XXS", 256, 98, 0, 1),
    BLOCK("IQ1_S", 256, 50, 0, 1),
    BLOCK("IQ3_S", 256, 110, 0, 1),
    BLOCK("IQ2_S", 256, 82, 0, 1),
    BLOCK("IQ4_XS", 256, 136, 0, 1),
    BLOCK("TQ1_0", 256, 54, 52, 1),
    BLOCK("TQ2_0", 256, 66, 64, 1),
    {"Q8_K", ENCODING_BLOCK, 292, 256, 0x7f800000, 0, 1, SCALE_FLOAT32},
    {"IQ1_M", ENCODING_BLOCK, 56, 256, HALF_INF, 48, 1, SCALE_NIBBLES},
    /* Neither has Inf, so no magnitude equals the threshold. ggml reads every NVFP4 scale as a number. */
    {"MXFP4", ENCODING_BLOCK, 17, 32, EXPONENT_NAN - 1, 0, 1, SCALE_EXPONENT},
    {"NVFP4", ENCODING_BLOCK, 36, 64, UINT64_MAX, 0, 4, SCALE_FINITE},
    PLAIN("string", UNSIGNED, 0, 0),
    PLAIN("unknown", UNKNOWN, 0, 0),
};

const Dtype *dtype_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(dtypes); i++)
        if (text_is(dtypes[i].name, name))
            return &dtypes[i];
    return NULL;
}

const Dtype *dtype_unknown(void)
{
    return &dtypes[COUNT_OF(dtypes) - 1];
}

bool dtype_is_float(const Dtype *dtype)
{
    return dtype->encoding >= ENCODING_IEEE;
}

bool dtype_bytes(const Dtype *dtype, uint64_t elements, uint64_t *bytes)
{
    uint64_t units = elements / dtype->unit_elements + (elements % dtype->unit_elements != 0);
    return dtype->unit_bytes && checked_mul(units, dtype->unit_bytes, bytes);
}

uint64_t dtype_least_extreme(const Dtype *dtype)
{
    /* By their Inf: bfloat16, float32 and float64. */
    static const uint64_t least[][2] = {
        {0x7f80, 0x5016}, {0x7f800000, 0x501502fa}, {0x7ff0000000000000, 0x4202a05f20000001}};
    for (size_t i = 0; dtype->encoding != ENCODING_BLOCK && i < COUNT_OF(least); i++)
        if (dtype->threshold == least[i][0])
            return least[i][1];
    return dtype->threshold;
}

static uint64_t magnitude(const uint8_t *value, size_t width, bool big_endian)
{
    uint64_t sign = UINT64_C(1) << (8 * width - 1) % 64;
    return load_ordered(value, width, big_endian) & (sign - 1);
}

static uint64_t largest_magnitude(const uint8_t *values, size_t count, size_t width, bool big_endian)
{
    uint64_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = max_u64(largest, magnitude(values + i * width, width, big_endian));
    return largest;
}

static uint64_t magnitude_of_nibbles(const uint8_t *words, bool big_endian)
{
    uint64_t half = 0;
    for (size_t i = 0; i < 4; i++)
        half |= load_ordered(words + 2 * i, 2, big_endian) >> 12 << 4 * i;
    return half & 0x7fff;
}

/* A power of two is never zero, so the values after it decide. */
static bool has_nonzero_nibble(const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bytes[i] & 0x77)
            return true;
    return false;
}

static uint64_t block_magnitude(const Dtype *dtype, bool big_endian, const uint8_t *block)
{
    const uint8_t *scales = block + dtype->scale_offset;
    switch (dtype->scale_type) {
    case SCALE_FLOAT16:
        return largest_magnitude(scales, dtype->scale_count, 2, big_endian);
    case SCALE_FLOAT32:
        return largest_magnitude(scales, dtype->scale_count, 4, big_endian);
    case SCALE_NIBBLES:
        return magnitude_of_nibbles(scales, big_endian);
    case SCALE_EXPONENT:
        return *scales == EXPONENT_NAN ? EXPONENT_NAN : has_nonzero_nibble(scales + 1, dtype->unit_bytes - 1U);
    default:
        return largest_magnitude(scales, dtype->scale_count, 1, big_endian);
    }
}

/* The magnitude of a unit's least finite part: NaN orders above Inf, and Inf above the rest. */
static uint64_t worst_magnitude(const Dtype *dtype, bool big_endian, const uint8_t *unit)
{
    if (dtype->encoding == ENCODING_BLOCK)
        return block_magnitude(dtype, big_endian, unit);
    size_t parts = dtype->encoding == ENCODING_COMPLEX ? 2 : 1;
    return largest_magnitude(unit, parts, dtype->unit_bytes / parts, big_endian);
}

void dtype_tally(const Dtype *dtype, bool big_endian, const uint8_t *data, size_t count, Tally *tally)
{
    if (!dtype_is_float(dtype)) {
        for (size_t i = 0; i < count * dtype->unit_bytes && !tally->nonzero; i++)
            tally->nonzero = data[i] != 0;
    } else if (dtype->encoding == ENCODING_ONE_NAN || dtype->encoding == ENCODING_EXPONENT) {
        for (size_t i = 0; i < count; i++) {
            tally->nan += data[i] == dtype->threshold;
            tally->nonzero |= data[i] || dtype->encoding == ENCODING_EXPONENT;
        }
    } else {
        uint64_t least_extreme = dtype_least_extreme(dtype);
        for (size_t i = 0; i < count; i++) {
            uint64_t worst = worst_magnitude(dtype, big_endian, data + i * dtype->unit_bytes);
            tally->nonzero |= worst != 0;
            if (worst == dtype->threshold && dtype->encoding != ENCODING_NO_INF)
                tally->inf += dtype->unit_elements;
            else if (worst >= dtype->threshold)
                tally->nan += dtype->unit_elements;
            else if (worst >= least_extreme)
                tally->extreme++;
        }
    }
}
