#include "model/measures.h"

#include <math.h>
#include <string.h>

#include "model/element.h"

/* Each batch is summed by itself, which keeps the sums of billions of elements accurate. */
enum { BATCH = 1024 };

static void add_batch(Statistics *statistics, const double *values, size_t count)
{
    Statistics batch = {.min = INFINITY, .max = -INFINITY};
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            continue;
        batch.count++;
        batch.min = values[i] < batch.min ? values[i] : batch.min;
        batch.max = values[i] > batch.max ? values[i] : batch.max;
        batch.sum += values[i];
        batch.sum_of_squares += values[i] * values[i];
    }
    statistics->min = statistics->count ? fmin(statistics->min, batch.min) : batch.min;
    statistics->max = statistics->count ? fmax(statistics->max, batch.max) : batch.max;
    statistics->count += batch.count;
    statistics->sum += batch.sum;
    statistics->sum_of_squares += batch.sum_of_squares;
}

void statistics_add(Statistics *statistics, const Dtype *dtype, const uint8_t *data, size_t count)
{
    double values[BATCH];
    for (size_t at = 0; at < count; at += BATCH) {
        size_t length = (size_t)min_u64(count - at, BATCH);
        elements_decode(dtype, data + at * dtype->unit_bytes, length, values);
        add_batch(statistics, values, length);
    }
}

Real statistics_mean(const Statistics *statistics)
{
    return statistics->count ? (Real){true, statistics->sum / (double)statistics->count} : (Real){0};
}

Real statistics_rms(const Statistics *statistics)
{
    return statistics->count ? (Real){true, sqrt(statistics->sum_of_squares / (double)statistics->count)} : (Real){0};
}

void difference_join(Difference *total, const Difference *part)
{
    total->differing = saturating_add(total->differing, part->differing);
    total->non_finite = saturating_add(total->non_finite, part->non_finite);
    total->largest = fmax(total->largest, part->largest);
    total->sum_of_squares += part->sum_of_squares;
    total->sum_of_squares_of_a += part->sum_of_squares_of_a;
}

static void compare_values(Difference *difference, const double *a, const double *b, size_t count)
{
    Difference batch = {0};
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(a[i]) || !isfinite(b[i])) {
            batch.non_finite += a[i] != b[i] && !(isnan(a[i]) && isnan(b[i]));
            continue;
        }
        double distance = fabs(b[i] - a[i]);
        batch.differing += distance > 0;
        batch.largest = distance > batch.largest ? distance : batch.largest;
        batch.sum_of_squares += distance * distance;
        batch.sum_of_squares_of_a += a[i] * a[i];
    }
    batch.differing += batch.non_finite;
    difference_join(difference, &batch);
}

/* Inlined for each width, so that memcmp becomes one comparison. */
static inline uint64_t count_of_width(const uint8_t *a, const uint8_t *b, size_t count, size_t width)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing += memcmp(a + i * width, b + i * width, width) != 0;
    return differing;
}

static uint64_t count_differing_bits(const uint8_t *a, const uint8_t *b, size_t count, size_t width)
{
    if (width == 2)
        return count_of_width(a, b, count, 2);
    if (width == 4)
        return count_of_width(a, b, count, 4);
    return width == 8 ? count_of_width(a, b, count, 8) : count_of_width(a, b, count, 1);
}

void difference_add(Difference *difference, const Dtype *const dtypes[2], const uint8_t *const data[2], size_t count)
{
    double a[BATCH];
    double b[BATCH];
    uint64_t before = difference->differing;
    bool is_one_type = dtypes[0] == dtypes[1];
    difference->b_is_no_cast |= is_one_type;
    difference->a_is_no_cast |= is_one_type;
    for (size_t at = 0; at < count; at += BATCH) {
        size_t length = (size_t)min_u64(count - at, BATCH);
        elements_decode(dtypes[0], data[0] + at * dtypes[0]->unit_bytes, length, a);
        elements_decode(dtypes[1], data[1] + at * dtypes[1]->unit_bytes, length, b);
        compare_values(difference, a, b, length);
        difference->b_is_no_cast = difference->b_is_no_cast || !elements_are_rounded(dtypes[1], a, b, length);
        difference->a_is_no_cast = difference->a_is_no_cast || !elements_are_rounded(dtypes[0], b, a, length);
    }
    if (is_one_type)
        difference->differing = before + count_differing_bits(data[0], data[1], count, dtypes[0]->unit_bytes);
}

Real difference_relative(const Difference *difference)
{
    if (difference->sum_of_squares == 0)
        return (Real){true, 0};
    double relative = sqrt(difference->sum_of_squares / difference->sum_of_squares_of_a);
    return (Real){isfinite(relative), relative};
}
