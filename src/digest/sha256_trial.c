#include "digest/sha256_trial.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "base/io.h"

enum { CHECK_BLOCKS = 3 * PAIR_GROUP_BLOCKS, TRIAL_BLOCKS = 256, TRIAL_ROUNDS = 12, MOST_ATTEMPTS = 6 };

static const double least_useful_gain = 1.1;
static const double sure_gain = 1.25;

static const Sha256Kernel *(*const candidates[])(void) = {sha256_shani_kernel, sha256_avx512_kernel,
                                                          sha256_armv8_kernel};

static struct {
    const Sha256Kernel *lone, *pair;
    double gain;
    char pair_name[64];
} chosen;

typedef struct {
    uint32_t state[8];
    uint8_t data[CHECK_BLOCKS * SHA256_BLOCK_BYTES];
} Sample;

static Sample noise(uint32_t seed)
{
    Sample sample;
    for (size_t i = 0; i < sizeof sample.data; i++) {
        seed = seed * 1664525 + 1013904223;
        sample.state[i % 8] = seed;
        sample.data[i] = (uint8_t)(seed >> 24);
    }
    return sample;
}

static bool is_compressed_rightly(const Sample *result, uint32_t seed)
{
    Sample reference = noise(seed);
    sha256_portable_kernel()->compress(reference.state, reference.data, CHECK_BLOCKS);
    return memcmp(reference.state, result->state, sizeof reference.state) == 0;
}

static bool hashes_one_stream(const Sha256Kernel *kernel)
{
    if (!kernel || !kernel->compress)
        return false;
    Sample sample = noise(1);
    kernel->compress(sample.state, sample.data, CHECK_BLOCKS);
    return is_compressed_rightly(&sample, 1);
}

static bool hashes_two_streams(const Sha256Kernel *kernel)
{
    if (!kernel || !kernel->compress_pair)
        return false;
    Sample a = noise(1);
    Sample b = noise(2);
    kernel->compress_pair(a.state, a.data, b.state, b.data, CHECK_BLOCKS);
    return is_compressed_rightly(&a, 1) && is_compressed_rightly(&b, 2);
}

static void choose_lone_kernel(void)
{
    chosen.lone = sha256_portable_kernel();
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const Sha256Kernel *kernel = candidates[i]();
        if (hashes_one_stream(kernel))
            chosen.lone = kernel;
    }
}

const Sha256Kernel *sha256_lone_kernel(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_lone_kernel);
    return chosen.lone;
}

/* The best of several short trials, since an interruption only ever adds time. */
static double measure_gain(const Sha256Kernel *kernel)
{
    static const uint8_t data[TRIAL_BLOCKS * SHA256_BLOCK_BYTES];
    const Sha256Kernel *lone = sha256_lone_kernel();
    uint32_t a[8] = {0};
    uint32_t b[8] = {0};
    double in_turn = INFINITY;
    double together = INFINITY;
    for (int round = 0; round < TRIAL_ROUNDS; round++) {
        double start = monotonic_seconds();
        lone->compress(a, data, TRIAL_BLOCKS);
        lone->compress(b, data, TRIAL_BLOCKS);
        double middle = monotonic_seconds();
        kernel->compress_pair(a, data, b, data, TRIAL_BLOCKS);
        together = fmin(together, monotonic_seconds() - middle);
        in_turn = fmin(in_turn, middle - start);
    }
    return together > 0 ? in_turn / together : 1;
}

/* Wide vector units run slowly until they have woken up, so one poor showing is not final. */
static void choose_pair_kernel(void)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS && chosen.gain < sure_gain; attempt++) {
        for (size_t i = 0; i < COUNT_OF(candidates); i++) {
            const Sha256Kernel *kernel = candidates[i]();
            double gain = hashes_two_streams(kernel) ? measure_gain(kernel) : 0;
            if (gain > chosen.gain) {
                chosen.pair = kernel;
                chosen.gain = gain;
                snprintf(chosen.pair_name, sizeof chosen.pair_name, "two-stream %s", kernel->name);
            }
        }
    }
}

const Sha256Kernel *sha256_pair_kernel(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_pair_kernel);
    return chosen.pair;
}

double sha256_pair_gain(void)
{
    return sha256_pair_kernel() && chosen.gain >= least_useful_gain ? fmin(chosen.gain, 2) : 1;
}

const char *sha256_backend_name(void)
{
    if (sha256_pair_gain() > 1)
        return chosen.pair_name;
    return sha256_lone_kernel() == sha256_portable_kernel() ? "OpenSSL" : sha256_lone_kernel()->name;
}
