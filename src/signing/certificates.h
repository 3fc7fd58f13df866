/* Certificates that vouch for a signer. Only the authorities that the caller gives are trusted, never the system's. */
#ifndef CKPTCHECK_SIGNING_CERTIFICATES_H
#define CKPTCHECK_SIGNING_CERTIFICATES_H

#include <openssl/x509.h>

#include "signing/bundle.h"

typedef STACK_OF(X509) Certificates;

/* These two return at least one certificate, for certificates_free; or NULL with a fault. */
Certificates *certificates_read(Blob pem, Fault *fault);
Certificates *certificates_decode(const Blobs *encoded, Fault *fault);
Blobs certificates_encode(Arena *arena, const Certificates *certificates);
void certificates_free(Certificates *certificates);

/* Whether the first leads through the others to an authority, all of them valid now. */
bool chain_is_trusted(Certificates *chain, const Certificates *authorities, Fault *fault);
/* Whether it is valid now, and was issued for signing. */
bool certificate_may_sign(X509 *certificate, Fault *fault);
bool certificate_has_uri(X509 *certificate, const char *uri);
/* Its first URI, or else its subject, with `?` for any character that would need escaping somewhere. */
const char *certificate_holder(Arena *arena, X509 *certificate);

#endif
