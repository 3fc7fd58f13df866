#include "signing/keys.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "digest/sha256.h"

typedef struct {
    const Passphrase *source;
    bool was_needed, was_had;
} PassphraseUse;

static const EVP_MD *hash_for(const EVP_PKEY *key)
{
    char curve[32];
    if (!key || !EVP_PKEY_is_a(key, "EC") || !EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL))
        return NULL;
    if (text_is(curve, "prime256v1"))
        return EVP_sha256();
    if (text_is(curve, "secp384r1"))
        return EVP_sha384();
    return text_is(curve, "secp521r1") ? EVP_sha512() : NULL;
}

bool key_has_allowed_curve(const EVP_PKEY *key)
{
    return hash_for(key) != NULL;
}

static EVP_PKEY *require_allowed_curve(EVP_PKEY *key, Fault *fault)
{
    if (key_has_allowed_curve(key))
        return key;
    fail(fault, FAULT_UNSUPPORTED,
         "it is no ECDSA key on P-256, P-384 or P-521, which are all that model signing allows");
    EVP_PKEY_free(key);
    return NULL;
}

static bool has_block(Blob pem, const char *label)
{
    return memmem(pem.data, pem.length, label, strlen(label)) != NULL;
}

static int give_passphrase(char *buffer, int size, int is_writing, void *context)
{
    (void)is_writing;
    PassphraseUse *use = context;
    const Passphrase *source = use->source;
    /* libcrypto may try several decoders, and a person is asked once. */
    bool was_asked = use->was_needed;
    use->was_needed = true;
    if (source->given.data && source->given.length <= (size_t)size) {
        use->was_had = true;
        memcpy(buffer, source->given.data, source->given.length);
        return (int)source->given.length;
    }
    if (was_asked || source->given.data || !source->ask || source->ask(buffer, (size_t)size, source->context) != 0)
        return -1;
    use->was_had = true;
    return (int)strnlen(buffer, (size_t)size);
}

EVP_PKEY *key_read_public(Blob pem, Fault *fault)
{
    BIO *input = has_block(pem, "-----BEGIN PUBLIC KEY-----") ? BIO_new_mem_buf(pem.data, (int)pem.length) : NULL;
    PassphraseUse none = {.source = &(Passphrase){.ask = NULL}};
    EVP_PKEY *key = input ? PEM_read_bio_PUBKEY(input, NULL, give_passphrase, &none) : NULL;
    BIO_free(input);
    ERR_clear_error();
    if (key)
        return require_allowed_curve(key, fault);
    if (has_block(pem, "PRIVATE KEY-----"))
        fail(fault, FAULT_MALFORMED, "it is a private key; 'openssl pkey -in KEY -pubout' gives its public half");
    else if (has_block(pem, "CERTIFICATE-----"))
        fail(fault, FAULT_MALFORMED, "it is a certificate; if it is an authority's, pass it as --ca");
    else
        fail(fault, FAULT_MALFORMED, "it holds no public key in PEM form");
    return NULL;
}

EVP_PKEY *key_read_private(Blob pem, const Passphrase *passphrase, Fault *fault)
{
    PassphraseUse use = {.source = passphrase};
    BIO *input = BIO_new_mem_buf(pem.data, (int)pem.length);
    EVP_PKEY *key = input ? PEM_read_bio_PrivateKey(input, NULL, give_passphrase, &use) : NULL;
    BIO_free(input);
    ERR_clear_error();
    if (key)
        return require_allowed_curve(key, fault);
    if (use.was_had)
        fail(fault, FAULT_MALFORMED, "the passphrase does not open it");
    else if (use.was_needed)
        fail(fault, FAULT_MALFORMED, "it is encrypted; run this on a terminal, or pass --passphrase-file");
    else
        fail(fault, FAULT_MALFORMED, "it holds no private key in PEM form");
    return NULL;
}

const char *key_hint(Arena *arena, EVP_PKEY *key)
{
    BIO *output = BIO_new(BIO_s_mem());
    char *text = NULL;
    long length = output && PEM_write_bio_PUBKEY(output, key) ? BIO_get_mem_data(output, &text) : 0;
    Digest digest = length > 0 ? sha256_of((const uint8_t *)text, (size_t)length) : (Digest){0};
    BIO_free(output);
    arena->failed |= !digest.known;
    return text_clone(arena, show_digest(&digest).text);
}

bool key_verifies(EVP_PKEY *key, Blob message, Blob signature)
{
    EVP_MD_CTX *context = hash_for(key) && message.length ? EVP_MD_CTX_new() : NULL;
    bool is_valid = context && EVP_DigestVerifyInit(context, NULL, hash_for(key), NULL, key) == 1 &&
                    EVP_DigestVerify(context, signature.data, signature.length, message.data, message.length) == 1;
    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return is_valid;
}

Blob key_sign(Arena *arena, EVP_PKEY *key, Blob message)
{
    size_t length = (size_t)EVP_PKEY_get_size(key);
    uint8_t *signature = arena_alloc(arena, length, 1);
    EVP_MD_CTX *context = signature && message.length ? EVP_MD_CTX_new() : NULL;
    bool is_signed = context && EVP_DigestSignInit(context, NULL, hash_for(key), NULL, key) == 1 &&
                     EVP_DigestSign(context, signature, &length, message.data, message.length) == 1;
    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return is_signed ? (Blob){signature, length} : (Blob){0};
}
