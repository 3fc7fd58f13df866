/* Who signs, and whose signature is accepted, as the options say. Each is closed whether or not it could be opened. */
#ifndef CKPTCHECK_SIGNING_SIGNER_H
#define CKPTCHECK_SIGNING_SIGNER_H

#include "model/options.h"
#include "signing/certificates.h"
#include "signing/keys.h"

typedef struct {
    EVP_PKEY *key;
    Certificates *chain; /* or NULL */
} Signer;

bool signer_open(Signer *signer, Arena *arena, const Options *options, Fault *fault);
void signer_close(Signer *signer);
const char *signer_name(Arena *arena, const Signer *signer);
bool signer_sign(Arena *arena, const Signer *signer, Blob payload, Bundle *bundle);

/* A key, or authorities with the identities that they must vouch for; or neither. */
typedef struct {
    EVP_PKEY *key;
    Certificates *authorities;
    Strings identities;
} TrustedSigners;

bool trusted_open(TrustedSigners *trusted, Arena *arena, const Options *options, Fault *fault);
void trusted_close(TrustedSigners *trusted);
/* Returns who signed the bundle; or NULL, with the reason, unless it is one of those trusted. */
const char *trusted_signer_of(Arena *arena, const TrustedSigners *trusted, const Bundle *bundle, Fault *fault);

#endif
