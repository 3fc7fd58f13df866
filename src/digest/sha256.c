#include "digest/sha256.h"

#include <string.h>

#include "base/number.h"

enum { BLOCK = SHA256_BLOCK_BYTES, LENGTH_BYTES = 8 };

void sha256_start(Sha256 *hash)
{
    /* FIPS 180-4, section 5.3.3. */
    *hash = (Sha256){
        .state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
}

static void feed_with(const Sha256Kernel *kernel, Sha256 *hash, const uint8_t *data, size_t length)
{
    if (!length)
        return;
    size_t held = hash->length % BLOCK;
    hash->length += length;
    if (held) {
        size_t taken = (size_t)min_u64(BLOCK - held, length);
        memcpy(hash->pending + held, data, taken);
        if (held + taken < BLOCK)
            return;
        kernel->compress(hash->state, hash->pending, 1);
        data += taken;
        length -= taken;
    }
    kernel->compress(hash->state, data, length / BLOCK);
    memcpy(hash->pending, data + length - length % BLOCK, length % BLOCK);
}

void sha256_feed(Sha256 *hash, const uint8_t *data, size_t length)
{
    feed_with(sha256_lone_kernel(), hash, data, length);
}

void sha256_save(const Sha256 *hash, uint8_t state[DIGEST_BYTES])
{
    for (size_t i = 0; i < DIGEST_BYTES; i++)
        state[i] = (uint8_t)(hash->state[i / 4] >> (24 - 8 * (i % 4)));
}

void sha256_resume(Sha256 *hash, const uint8_t state[DIGEST_BYTES], uint64_t length)
{
    *hash = (Sha256){.length = length};
    for (size_t i = 0; i < 8; i++)
        hash->state[i] = (uint32_t)load_ordered(state + 4 * i, 4, true);
}

Digest sha256_finish(Sha256 *hash)
{
    uint8_t padding[BLOCK + LENGTH_BYTES] = {0x80};
    size_t length_at = BLOCK - (hash->length + LENGTH_BYTES) % BLOCK;
    for (size_t i = 0; i < LENGTH_BYTES; i++)
        padding[length_at + i] = (uint8_t)(hash->length * 8 >> (56 - 8 * i));
    sha256_feed(hash, padding, length_at + LENGTH_BYTES);
    Digest digest = {.known = true};
    sha256_save(hash, digest.bytes);
    return digest;
}

Digest sha256_of(const uint8_t *data, size_t length)
{
    Sha256 hash;
    sha256_start(&hash);
    sha256_feed(&hash, data, length);
    return sha256_finish(&hash);
}

static void complete_block(const Sha256Kernel *kernel, Sha256Feed *feed)
{
    size_t wanted = (size_t)min_u64(-feed->hash->length % BLOCK, feed->length);
    feed_with(kernel, feed->hash, feed->data, wanted);
    feed->data += wanted;
    feed->length -= wanted;
}

void sha256_feed_pair_with(const Sha256Kernel *kernel, Sha256Feed a, Sha256Feed b)
{
    const Sha256Kernel *lone = kernel->compress ? kernel : sha256_lone_kernel();
    complete_block(lone, &a);
    complete_block(lone, &b);
    size_t blocks = kernel->compress_pair ? (size_t)min_u64(a.length, b.length) / BLOCK : 0;
    blocks -= blocks % PAIR_GROUP_BLOCKS;
    if (blocks)
        kernel->compress_pair(a.hash->state, a.data, b.hash->state, b.data, blocks);
    size_t paired = blocks * BLOCK;
    a.hash->length += paired;
    b.hash->length += paired;
    feed_with(lone, a.hash, a.data + paired, a.length - paired);
    feed_with(lone, b.hash, b.data + paired, b.length - paired);
}

void sha256_feed_pair(Sha256Feed a, Sha256Feed b)
{
    const Sha256Kernel *kernel = sha256_pair_kernel();
    sha256_feed_pair_with(kernel ? kernel : sha256_lone_kernel(), a, b);
}
