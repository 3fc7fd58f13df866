#include "digest/hasher.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>

static const EVP_MD *(*const methods[DIGEST_ALGORITHM_COUNT])(void) = {
    [DIGEST_SHA256] = EVP_sha256, [DIGEST_MD5] = EVP_md5,  [DIGEST_SHA1] = EVP_sha1,
    [DIGEST_SHA512] = EVP_sha512, [DIGEST_GIT] = EVP_sha1,
};

static void release(Hasher *hasher)
{
    EVP_MD_CTX_free(hasher->context);
    hasher->context = NULL;
}

bool hasher_start(Hasher *hasher, DigestAlgorithm algorithm)
{
    *hasher = (Hasher){EVP_MD_CTX_new(), algorithm};
    if (hasher->context && EVP_DigestInit_ex(hasher->context, methods[algorithm](), NULL) != 1)
        release(hasher);
    return hasher->context != NULL;
}

void hasher_feed(Hasher *hasher, const uint8_t *data, size_t length)
{
    if (hasher->context && EVP_DigestUpdate(hasher->context, data, length) != 1)
        release(hasher);
}

void hasher_announce_size(Hasher *hasher, uint64_t size)
{
    if (hasher->algorithm != DIGEST_GIT)
        return;
    char header[32];
    int length = snprintf(header, sizeof header, "blob %" PRIu64, size);
    hasher_feed(hasher, (const uint8_t *)header, (size_t)length + 1);
}

Digest hasher_finish(Hasher *hasher)
{
    Digest digest = {.algorithm = (uint8_t)hasher->algorithm};
    digest.known = hasher->context && EVP_DigestFinal_ex(hasher->context, digest.bytes, NULL) == 1;
    release(hasher);
    return digest;
}
