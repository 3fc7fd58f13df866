#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 400, LARGEST_EXPONENT = 9999 };

static bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

bool parse_digits(const char **text, uint64_t *value)
{
    const char *at = *text;
    for (*value = 0; is_digit(*at); at++)
        if (!checked_mul(*value, 10, value) || !checked_add(*value, (uint64_t)(*at - '0'), value))
            return false;
    bool found = at != *text;
    *text = at;
    return found;
}

static Count exact_value(char *digits, size_t count, long exponent)
{
    for (; count && digits[count - 1] == '0'; count--)
        exponent++;
    if (!count)
        return count_of(0);
    digits[count] = '\0';
    const char *at = digits;
    uint64_t value = 0;
    bool fits = exponent >= 0 && parse_digits(&at, &value);
    for (; fits && exponent > 0; exponent--)
        fits = checked_mul(value, 10, &value);
    return fits ? count_of(value) : (Count){0};
}

static bool parse_exponent(const char **text, long *exponent)
{
    bool negative = **text == '-';
    *text += negative || **text == '+';
    uint64_t written;
    if (!parse_digits(text, &written))
        return false;
    long magnitude = (long)min_u64(written, LARGEST_EXPONENT);
    *exponent += negative ? -magnitude : magnitude;
    return true;
}

bool parse_decimal(const char *text, double *value, Count *whole)
{
    bool negative = *text == '-';
    text += negative || *text == '+';

    char digits[MOST_DIGITS + 24];
    size_t count = 0;
    long exponent = 0;
    for (bool past_point = false; count < MOST_DIGITS; text++) {
        if (is_digit(*text)) {
            digits[count++] = *text;
            exponent -= past_point;
        } else if (*text == '.' && !past_point) {
            past_point = true;
        } else if (*text != '_' || !count) {
            break;
        }
    }
    if (*text == 'e' || *text == 'E') {
        text++;
        if (!parse_exponent(&text, &exponent))
            return false;
    }
    if (!count || *text)
        return false;

    /* With no decimal point left in it, strtod reads the text alike in every locale. */
    snprintf(digits + count, sizeof digits - count, "e%ld", exponent);
    *value = negative ? -strtod(digits, NULL) : strtod(digits, NULL);
    *whole = *value < 0 ? (Count){0} : exact_value(digits, count, exponent);
    return true;
}

Label show_plain(uint64_t value)
{
    Label label;
    snprintf(label.text, sizeof label.text, "%" PRIu64, value);
    return label;
}

Label show_grouped(uint64_t value)
{
    Label plain = show_plain(value);
    Label label = {{0}};
    char *out = label.text;
    for (size_t i = 0, length = strlen(plain.text); i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = plain.text[i];
    }
    return label;
}

static Label show_scaled(uint64_t value, const char *const units[7])
{
    double scaled = (double)value;
    size_t unit = 0;
    for (; scaled >= 999.5; unit++)
        scaled /= 1000;
    Label label;
    unsigned tenths = (unsigned)lround(scaled * 10);
    if (unit && tenths < 1000)
        snprintf(label.text, sizeof label.text, "%u.%u%s", tenths / 10, tenths % 10, units[unit]);
    else
        snprintf(label.text, sizeof label.text, "%ld%s", lround(scaled), units[unit]);
    return label;
}

Label show_compact(uint64_t value)
{
    static const char *const units[] = {"", "K", "M", "B", "T", "e15", "e18"};
    return value < 100000 ? show_grouped(value) : show_scaled(value, units);
}

Label show_bytes(uint64_t bytes)
{
    static const char *const units[] = {" B", " kB", " MB", " GB", " TB", " PB", " EB"};
    return show_scaled(bytes, units);
}

static Label show_digits(double value, int digits)
{
    Label label;
    snprintf(label.text, sizeof label.text, "%.*g", digits, value);
    char *comma = strchr(label.text, ',');
    if (comma)
        *comma = '.';
    return label;
}

Label show_exact(double value)
{
    for (int digits = 15; digits < 17; digits++) {
        Label label = show_digits(value, digits);
        double again;
        Count whole;
        if (parse_decimal(label.text, &again, &whole) && again == value)
            return label;
    }
    return show_digits(value, 17);
}

Label show_rounded(double value)
{
    return fabs(value) >= 1000 ? show_digits(round(value), 15) : show_digits(value, 4);
}

Label show_figure(double value)
{
    return fabs(value) < 1e6 ? show_rounded(value) : show_digits(value, 4);
}
