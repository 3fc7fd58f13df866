#include "model/element.h"

#include <float.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

typedef struct {
    const char *name;
    int fraction_bits, bias;
    double largest;
} FloatLayout;

static const FloatLayout layouts[] = {
    {"float32", 23, 127, FLT_MAX},     {"bfloat16", 7, 127, 0x1.fep127},
    {"float16", 10, 15, 65504},        {"float64", DOUBLE_FRACTION_BITS, DOUBLE_BIAS, DBL_MAX},
    {"float8_e5m2", 2, 15, 57344},     {"float8_e4m3fn", 3, 7, 448},
    {"float8_e5m2fnuz", 2, 16, 57344}, {"float8_e4m3fnuz", 3, 8, 240},
};

static const FloatLayout *layout_of(const Dtype *dtype)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (text_is(layouts[i].name, dtype->name))
            return &layouts[i];
    return NULL;
}

bool elements_are_numbers(const Dtype *dtype)
{
    return layout_of(dtype) || word_in(dtype->name, "int64 int32 int16 int8 uint64 uint32 uint16 uint8 bool");
}

static double double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double power_of_two(int exponent)
{
    return double_of((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
}

static int exponent_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> DOUBLE_FRACTION_BITS & 0x7ff) - DOUBLE_BIAS;
}

/* Of one or two bytes. */
static double narrow_float(const Dtype *dtype, const FloatLayout *layout, uint32_t bits)
{
    uint32_t sign = dtype->unit_bytes == 1 ? 0x80 : 0x8000;
    uint32_t magnitude = bits & (sign - 1);
    uint32_t one = 1U << layout->fraction_bits;
    int exponent = (int)(magnitude >> layout->fraction_bits);
    uint32_t significand = exponent ? one | (magnitude & (one - 1)) : 2 * magnitude;
    double value = significand * power_of_two(exponent - layout->bias - layout->fraction_bits);
    if (dtype->encoding == ENCODING_ONE_NAN ? bits == dtype->threshold : magnitude >= dtype->threshold)
        value = dtype->encoding == ENCODING_IEEE && magnitude == dtype->threshold ? INFINITY : NAN;
    return value * (1 - 2 * (int)(bits >= sign));
}

static void decode_integers(const Dtype *dtype, const uint8_t *data, size_t count, double *values)
{
    size_t width = dtype->unit_bytes;
    uint64_t sign = dtype->encoding == ENCODING_SIGNED ? UINT64_C(1) << (8 * width - 1) % 64 : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = load_le(data + i * width, width);
        values[i] = bits & sign ? -(double)(2 * sign - bits) : (double)bits;
    }
}

/* These two are spelt out, since a compiler makes one load of them. */
static uint32_t load_16(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static uint32_t load_32(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

void elements_decode(const Dtype *dtype, const uint8_t *data, size_t count, double *values)
{
    const FloatLayout *layout = layout_of(dtype);
    if (!layout) {
        decode_integers(dtype, data, count, values);
    } else if (dtype->unit_bytes == 8) {
        for (size_t i = 0; i < count; i++)
            values[i] = double_of(load_32(data + 8 * i) | (uint64_t)load_32(data + 8 * i + 4) << 32);
    } else if (dtype->unit_bytes == 4) {
        for (size_t i = 0; i < count; i++)
            values[i] = float_of(load_32(data + 4 * i));
    } else if (text_is(dtype->name, "bfloat16")) {
        for (size_t i = 0; i < count; i++)
            values[i] = float_of(load_16(data + 2 * i) << 16);
    } else {
        for (size_t i = 0; i < count; i++)
            values[i] = narrow_float(dtype, layout, dtype->unit_bytes == 1 ? data[i] : load_16(data + 2 * i));
    }
}

/* To a type narrower than a double. What overflows becomes Inf. */
static double round_to(const FloatLayout *layout, double value)
{
    if (!(fabs(value) <= 2 * layout->largest))
        return value * INFINITY;
    int exponent = exponent_of(value);
    if (exponent < 1 - layout->bias)
        exponent = 1 - layout->bias;
    double rounded =
        rint(value * power_of_two(layout->fraction_bits - exponent)) * power_of_two(exponent - layout->fraction_bits);
    return fabs(rounded) > layout->largest ? rounded * INFINITY : rounded;
}

static bool are_alike(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static bool is_rounded(const FloatLayout *layout, double value, double rounded)
{
    if (!layout)
        return value == rounded && fabs(value) < 0x1p53;
    if (layout->fraction_bits == DOUBLE_FRACTION_BITS)
        return are_alike(value, rounded);
    /* PyTorch takes a double through float32, and so rounds twice. */
    return are_alike(round_to(layout, value), rounded) ||
           are_alike(round_to(layout, round_to(layouts, value)), rounded);
}

bool elements_are_rounded(const Dtype *dtype, const double *values, const double *rounded, size_t count)
{
    const FloatLayout *layout = layout_of(dtype);
    for (size_t i = 0; i < count; i++)
        if (!is_rounded(layout, values[i], rounded[i]))
            return false;
    return true;
}
