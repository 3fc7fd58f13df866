/* Checked arithmetic, byte order, and numbers as people read and write them. Nothing here depends on the locale. */
#ifndef CKPTCHECK_BASE_NUMBER_H
#define CKPTCHECK_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Values that may be unknown; all zeros is unknown. */
typedef struct {
    bool known;
    uint64_t value;
} Count;

typedef struct {
    bool known;
    double value;
} Real;

static inline Count count_of(uint64_t value)
{
    return (Count){true, value};
}

static inline bool count_is(Count count, uint64_t value)
{
    return count.known && count.value == value;
}

/* These two return false on overflow. */
static inline bool checked_add(uint64_t a, uint64_t b, uint64_t *sum)
{
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool checked_mul(uint64_t a, uint64_t b, uint64_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t saturating_mul(uint64_t a, uint64_t b)
{
    uint64_t product;
    return checked_mul(a, b, &product) ? product : UINT64_MAX;
}

static inline bool range_fits(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

typedef struct {
    uint64_t offset, length;
} ByteRange;

/* One past the last byte. */
static inline uint64_t range_end(ByteRange range)
{
    return saturating_add(range.offset, range.length);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static inline uint64_t load_le(const uint8_t *bytes, size_t width)
{
    uint64_t value = 0;
    while (width--)
        value = value << 8 | bytes[width];
    return value;
}

static inline uint64_t load_ordered(const uint8_t *bytes, size_t width, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | bytes[big_endian ? i : width - 1 - i];
    return value;
}

/* Returns the value of a hexadecimal digit, or -1. It has no branch for a digest's random digits to mislead. */
static inline int hex_digit(int c)
{
    int is_digit = (unsigned)(c - '0') < 10;
    int is_letter = (unsigned)((c | 0x20) - 'a') < 6;
    return ((c & 15) + 9 * is_letter) | ((is_digit | is_letter) - 1);
}

/* The number of hexadecimal digits that the text starts with. */
static inline size_t hex_run(const char *text)
{
    size_t length = 0;
    while (hex_digit(text[length]) >= 0)
        length++;
    return length;
}

/* Reads a run of decimal digits and moves past it. Fails if there is none or it overflows. */
bool parse_digits(const char **text, uint64_t *value);

/* Reads all of `10000`, `10_000`, `1e4`, `-0.5` and the like. `whole` is exact, and known for 0 to 2^64-1. */
bool parse_decimal(const char *text, double *value, Count *whole);

/* Short text returned by value, to be used within the expression that makes it. */
typedef struct {
    char text[40];
} Label;

Label show_plain(uint64_t value);   /* 27372864 */
Label show_grouped(uint64_t value); /* 27,372,864 */
Label show_compact(uint64_t value); /* 27.4M */
Label show_bytes(uint64_t bytes);   /* 110 MB */
Label show_exact(double value);     /* the fewest digits that read back as the same value */
Label show_rounded(double value);   /* four significant digits, for tables */
Label show_figure(double value);    /* the same, with an exponent where it is large */

/* The ending of a regular noun after a number. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
