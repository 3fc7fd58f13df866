/* A CRC here is a polynomial over GF(2) with its bits reversed: the top bit is the coefficient of x^0. */
#include "digest/crc32c.h"

#include <pthread.h>
#include <string.h>

#include "base/number.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

static const uint32_t polynomial = 0x82f63b78;
static const uint32_t one = UINT32_C(1) << 31;

/* The effect of a byte that is followed by 0 to 7 others. */
static uint32_t tables[8][256];

static uint32_t times_x(uint32_t value)
{
    return value >> 1 ^ (value & 1 ? polynomial : 0);
}

static void fill_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t value = byte;
        for (size_t followers = 0; followers < 8; followers++) {
            for (int bit = 0; bit < 8; bit++)
                value = times_x(value);
            tables[followers][byte] = value;
        }
    }
}

uint32_t crc32c_portable(uint32_t crc, const void *data, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    const uint8_t *bytes = data;
    crc = ~crc;
    for (; length >= 8; bytes += 8, length -= 8) {
        uint64_t word = load_le(bytes, 8) ^ crc;
        crc = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            crc ^= tables[7 - i][word >> 8 * i & 0xff];
    }
    for (; length; bytes++, length--)
        crc = crc >> 8 ^ tables[0][(crc ^ *bytes) & 0xff];
    return ~crc;
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t crc32c_sse42(uint32_t crc, const uint8_t *bytes, size_t length)
{
    uint64_t value = ~crc;
    for (; length >= 8; bytes += 8, length -= 8) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        value = _mm_crc32_u64(value, word);
    }
    for (; length; bytes++, length--)
        value = _mm_crc32_u8((uint32_t)value, *bytes);
    return ~(uint32_t)value;
}
#endif

uint32_t crc32c(uint32_t crc, const void *data, size_t length)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2"))
        return crc32c_sse42(crc, data, length);
#endif
    return crc32c_portable(crc, data, length);
}

static uint32_t multiply(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (; a; a <<= 1, b = times_x(b))
        product ^= a & one ? b : 0;
    return product;
}

/* Each later byte multiplies the first CRC by x^8. */
uint32_t crc32c_combine(uint32_t first, uint32_t second, uint64_t second_length)
{
    for (uint32_t power = one >> 8; second_length; second_length >>= 1, power = multiply(power, power))
        if (second_length & 1)
            first = multiply(first, power);
    return first ^ second;
}
