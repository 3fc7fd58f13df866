/* ECDSA keys on the three curves that the format allows, each with its own hash. */
#ifndef CKPTCHECK_SIGNING_KEYS_H
#define CKPTCHECK_SIGNING_KEYS_H

#include <openssl/evp.h>

#include "ckptcheck/ckptcheck.h"
#include "signing/bundle.h"

/* How to get the passphrase of a key that turns out to be encrypted: as given, or else by asking. */
typedef struct {
    Blob given;
    ckptcheck_passphrase_fn ask;
    void *context;
} Passphrase;

/* These read PEM text, and return a key for EVP_PKEY_free, or NULL with a fault that shows nothing of the text. */
EVP_PKEY *key_read_public(Blob pem, Fault *fault);
EVP_PKEY *key_read_private(Blob pem, const Passphrase *passphrase, Fault *fault);

bool key_has_allowed_curve(const EVP_PKEY *key);
/* The SHA-256 of the public key as PEM text, in hexadecimal, by which bundles name it. */
const char *key_hint(Arena *arena, EVP_PKEY *key);

bool key_verifies(EVP_PKEY *key, Blob message, Blob signature);
/* Empty if libcrypto would not sign. */
Blob key_sign(Arena *arena, EVP_PKEY *key, Blob message);

#endif
