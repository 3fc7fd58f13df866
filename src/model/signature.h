/* A signature over a release, and the files that it lists. */
#ifndef CKPTCHECK_MODEL_SIGNATURE_H
#define CKPTCHECK_MODEL_SIGNATURE_H

#include "model/facts.h"

#define SIGNATURE_NAME "model.sig"

typedef struct {
    ByteRange range;
    Digest declared, found;
} RangeDigest;

typedef struct RangeDigests {
    RangeDigest *items;
    size_t count, capacity;
} RangeDigests;

typedef struct {
    const char *path;
    Count bytes;         /* known where the file was signed in shards */
    Digest sha256;       /* unknown if it has several */
    RangeDigests shards; /* and then these cover it, in order */
    const File *file;    /* once it has been looked for; NULL if only another spelling is there */
} SignedFile;

typedef struct {
    VEC(SignedFile) files;
    Strings ignored; /* exact paths, with all beneath them */
    bool is_sharded; /* which leaves out empty files */
    bool has_links;
} SignedList;

typedef enum {
    SIGNATURE_UNCHECKED, /* no key or authority was given */
    SIGNATURE_MISSING,
    SIGNATURE_INVALID,
    SIGNATURE_VALID,
    SIGNATURE_TO_BE_MADE,
} SignatureState;

struct Signature {
    SignatureState state;
    const char *path;         /* to show */
    const char *path_beneath; /* the root, or NULL */
    const char *signer;       /* in characters that need no escaping */
    const char *reason;       /* why it is unchecked or invalid */
    const char *hint;
    SignedList *list;      /* NULL unless the files are held to it */
    bool is_of_one_file;   /* which was named, so what lies beside it is no concern */
    VEC(Stray) not_signed; /* what is there and is neither listed nor ignored */
    Strings excused;       /* the same, but --exclude matches it */
};

/* Whether the file's bytes are those that were signed. */
bool signed_file_matches(const SignedFile *listed, bool accepts_pointers);

#endif
