/* The Sigstore bundle that OpenSSF Model Signing stores: an envelope, and what says who signed it. Nothing is trusted
 * yet. */
#ifndef CKPTCHECK_SIGNING_BUNDLE_H
#define CKPTCHECK_SIGNING_BUNDLE_H

#include "base/fault.h"
#include "model/doc.h"

typedef struct {
    const uint8_t *data;
    size_t length;
} Blob;

typedef VEC(Blob) Blobs;

typedef enum { SIGNED_WITH_KEY, SIGNED_WITH_CERTIFICATE, SIGNED_KEYLESS } SigningMethod;

typedef struct {
    SigningMethod method;
    const char *key_hint; /* for those who pick a key by it; it is no part of what is signed */
    Blobs certificates;   /* in DER, the signer's first */
    Blob payload, signature;
} Bundle;

/* JSON exactly as the standard has it: no byte order mark, no other encoding, no repeated key. NULL on a fault. */
const Doc *parse_exact_json(Arena *arena, Blob text, Fault *fault);
bool bundle_parse(Arena *arena, Blob text, Bundle *bundle, Fault *fault);
/* NULL when out of memory. */
const Doc *bundle_document(Arena *arena, const Bundle *bundle);
/* What the signature is over: the payload, framed with its type as DSSE says. Empty when out of memory. */
Blob bundle_signed_bytes(Arena *arena, const Bundle *bundle);

#endif
