#include "dialect/spelling.h"

#include <openssl/evp.h>

#include "base/number.h"
#include "base/text.h"

#define BLANKS " \t\n"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

enum { SHORTEST_DIGEST_BYTES = 4, LONGEST_BASE64 = (LARGEST_DIGEST_BYTES + 2) / 3 * 4 };

/* A length suggests the first that has it. */
static const HashKind hashes[] = {
    [DIGEST_SHA256] = {"SHA-256", "sha256 sha2256", 32, true, DIGEST_SHA256},
    [DIGEST_MD5] = {"MD5", "md5", 16, true, DIGEST_MD5},
    [DIGEST_SHA1] = {"SHA-1", "sha1", 20, true, DIGEST_SHA1},
    [DIGEST_SHA512] = {"SHA-512", "sha512 sha2512", 64, true, DIGEST_SHA512},
    {.name = "SHA-224", .spellings = "sha224 sha2224", .bytes = 28},
    {.name = "SHA-384", .spellings = "sha384 sha2384", .bytes = 48},
    {.name = "SHA-512/224", .spellings = "sha512224 sha2512224", .bytes = 28},
    {.name = "SHA-512/256", .spellings = "sha512256 sha2512256", .bytes = 32},
    {.name = "SHA-3", .spellings = "sha3 sha3224 sha3256 sha3384 sha3512 shake128 shake256"},
    {.name = "Keccak", .spellings = "keccak keccak256"},
    {.name = "BLAKE2", .spellings = "blake2 blake2b blake2s blake2b256 blake2b512 blake2s256 b2sum b2sums"},
    {.name = "BLAKE3", .spellings = "blake3 blake3256 b3sum b3sums"},
    {.name = "SM3", .spellings = "sm3", .bytes = 32},
    {.name = "RIPEMD-160", .spellings = "ripemd160 rmd160", .bytes = 20},
    {.name = "xxHash", .spellings = "xxh xxh3 xxh32 xxh64 xxh128 xxh364 xxh3128 xxhash xxhash64 xxhash128"},
    {.name = "CRC", .spellings = "crc32 crc32b crc32c crc64"},
};

const HashKind *hash_kind(DigestAlgorithm algorithm)
{
    return &hashes[algorithm];
}

const HashKind *hash_kind_unknown(void)
{
    static const HashKind unknown = {.name = "an unknown algorithm", .spellings = ""};
    return &unknown;
}

static bool is_alphanumeric(char c)
{
    return is_ascii_letter(c) || is_ascii_digit(c);
}

/* Where the spelling ends in the text, which may have a separator before a number; or NULL. */
static const char *after_spelling(const char *text, const char *spelling, size_t length)
{
    for (size_t i = 0; i < length; i++, text++) {
        if (i && is_ascii_digit(spelling[i]) && *text && strchr("-_/ ", *text))
            text++;
        if (ascii_lower(*text) != spelling[i])
            return NULL;
    }
    bool ends_word = !is_alphanumeric(*text) || starts_with_word_nocase(text, "sum sums hash hashes checksum hex");
    return ends_word ? text : NULL;
}

const HashKind *hash_named_at(const char **text)
{
    const HashKind *longest = NULL;
    const char *start = *text;
    /* Most calls are for a digest itself, and no name opens with three hexadecimal digits. */
    if (!is_ascii_letter(*start) || (hex_digit(start[0]) >= 0 && hex_digit(start[1]) >= 0 && hex_digit(start[2]) >= 0))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(hashes); i++) {
        for (const char *spelling = hashes[i].spellings; *spelling && ascii_lower(*start) == *spelling;) {
            size_t length = span_until(spelling, ' ');
            const char *end = after_spelling(start, spelling, length);
            if (end && end > *text) {
                longest = &hashes[i];
                *text = end;
            }
            spelling += length + (spelling[length] == ' ');
        }
    }
    return longest;
}

const HashKind *hash_named_in(const char *text)
{
    const HashKind *last = NULL;
    while (*text) {
        const HashKind *hash = hash_named_at(&text);
        last = hash ? hash : last;
        while (is_alphanumeric(*text))
            text++;
        text += *text != '\0';
    }
    return last;
}

/* The decoders return the number of bytes, or 0. Certificate tools put a colon between bytes. */
static size_t decode_hex(const char *text, size_t length, uint8_t *bytes)
{
    size_t stride = length > 2 && text[2] == ':' ? 3 : 2;
    size_t count = (length + stride - 2) / stride;
    if (count > LARGEST_DIGEST_BYTES || count * stride != length + stride - 2)
        return 0;
    int invalid = 0;
    for (size_t i = 0; i < count; i++) {
        int high = hex_digit(text[stride * i]);
        int low = hex_digit(text[stride * i + 1]);
        invalid |= high | low;
        bytes[i] = (uint8_t)(high * 16 + low);
    }
    return invalid < 0 ? 0 : count;
}

/* In either alphabet. Without its padding it could be a word, or a damaged hexadecimal digest. */
static size_t decode_base64(const char *text, size_t length, bool needs_padding, uint8_t *bytes)
{
    size_t digits = strspn(text, UPPER_CASE LOWER_CASE "0123456789+/-_");
    size_t padded = (digits + 3) / 4 * 4;
    size_t count = digits * 3 / 4;
    bool is_padded = length > digits && length == padded && digits + strspn(text + digits, "=") == length;
    bool is_mixed = strpbrk(text, UPPER_CASE) && strpbrk(text, LOWER_CASE) && hex_run(text) < digits;
    if (count > LARGEST_DIGEST_BYTES || !(is_padded || (length == digits && is_mixed && !needs_padding)))
        return 0;
    unsigned char standard[LONGEST_BASE64];
    unsigned char decoded[LONGEST_BASE64] = {0};
    memset(standard, 'A', sizeof standard);
    for (size_t i = 0; i < digits; i++)
        standard[i] = (unsigned char)(text[i] == '-' ? '+' : text[i] == '_' ? '/' : text[i]);
    /* An encoder leaves the spare bits clear. */
    if (EVP_DecodeBlock(decoded, standard, (int)padded) < 0 || decoded[count])
        return 0;
    memcpy(bytes, decoded, count);
    return count;
}

static const HashKind *hash_of_size(size_t bytes)
{
    for (size_t i = 0; bytes && i < COUNT_OF(hashes); i++)
        if (hashes[i].bytes == bytes)
            return &hashes[i];
    return NULL;
}

static SpeltDigest read_prefix(const char *text, const HashKind *stated)
{
    static const char sha256_multihash[] = "1220";
    text += strspn(text, BLANKS);
    const char *rest = text;
    const HashKind *named = hash_named_at(&rest);
    if (named && *rest && strchr(":=-", *rest))
        return (SpeltDigest){.hash = named, .has_prefix = true, .digits = rest + 1 + strspn(rest + 1, BLANKS)};
    if (starts_with(text, sha256_multihash) && hex_run(text) == strlen(sha256_multihash) + DIGEST_DIGITS)
        return (SpeltDigest){
            .hash = hash_kind(DIGEST_SHA256), .has_prefix = true, .digits = text + strlen(sha256_multihash)};
    bool has_0x = starts_with(text, "0x") && text[2] && !text[2 + hex_run(text + 2)];
    return (SpeltDigest){.hash = stated, .digits = has_0x ? text + 2 : text};
}

SpeltDigest digest_spelt(const char *text, const HashKind *stated)
{
    /* Nearly all are plain SHA-256, and a manifest may have a million. */
    const HashKind *sha256 = hash_kind(DIGEST_SHA256);
    bool may_be_plain = text && (!stated || stated == sha256) && strnlen(text, DIGEST_DIGITS + 1) == DIGEST_DIGITS;
    Digest plain = digest_parse(may_be_plain ? text : NULL);
    if (plain.known)
        return (SpeltDigest){.hash = sha256, .digits = text, .is_whole = true, .digest = plain};

    SpeltDigest spelt = read_prefix(text ? text : "", stated);
    size_t length = strcspn(spelt.digits, BLANKS);
    const char *rest = spelt.digits + length + strspn(spelt.digits + length, BLANKS);
    /* Subresource integrity may give several, of which the first will do. */
    if (*rest && !(spelt.has_prefix && hash_named_at(&rest)))
        return spelt;

    Digest digest = {.known = true};
    size_t bytes = decode_hex(spelt.digits, length, digest.bytes);
    if (!bytes) {
        digest = (Digest){.known = true};
        bytes = decode_base64(spelt.digits, length, !spelt.hash, digest.bytes);
    }
    if (!spelt.hash)
        spelt.hash = hash_of_size(bytes);
    if (!spelt.hash)
        return spelt;
    spelt.is_whole = spelt.hash->bytes ? bytes == spelt.hash->bytes : bytes >= SHORTEST_DIGEST_BYTES;
    digest.algorithm = (uint8_t)spelt.hash->algorithm;
    if (spelt.is_whole && spelt.hash->is_computed)
        spelt.digest = digest;
    return spelt;
}
