/* What the keys and strings of a home-made manifest appear to be. */
#ifndef CKPTCHECK_DIALECT_GUESS_H
#define CKPTCHECK_DIALECT_GUESS_H

#include "base/text.h"
#include "dialect/spelling.h"
#include "model/doc.h"

enum { LONGEST_PATH = 4095, LONGEST_KEY = 255 };

typedef struct {
    char text[LONGEST_KEY + 1];
} Key;

/* In lower case with underscores, from any of fileName, file-name and "File (name)". "" if it is too long. */
Key key_normalised(const char *key);

/* What follows the last underscore. */
const char *last_word(const char *key);

typedef enum {
    LOOKS_LIKE_NO_FILE,  /* prose, a URL, a glob, a folder, a media type */
    LOOKS_LIKE_A_NAME,   /* could be a file or a folder or a label: LICENSE, u2net */
    LOOKS_LIKE_A_FILE,   /* has something like an extension */
    LOOKS_LIKE_AN_ASSET, /* has an extension that releases are known to hold */
} Likeness;

Likeness file_likeness(const char *text);

/* What a value's key and surroundings lead one to expect of it. */
typedef struct {
    const HashKind *hash; /* or NULL, for the length to decide */
    bool is_promised;     /* it is meant as a digest, whatever it holds */
    bool may_be_any;      /* of the usual algorithms; otherwise 32 or 40 digits are some other id */
} DigestHint;

typedef enum {
    DIGEST_NONE,        /* not meant as a digest */
    DIGEST_PLACEHOLDER, /* null, empty, zeros or prose */
    DIGEST_BROKEN,      /* cut off, too long or mistyped */
    DIGEST_WHOLE,
} DigestState;

typedef struct {
    const Doc *value;
    DigestState state;
    const HashKind *hash; /* NULL only for DIGEST_NONE */
} FoundDigest;

FoundDigest guess_digest(const Doc *value, DigestHint hint);

typedef struct {
    bool is_digest;
    Key subject; /* what it is the digest of; "" for the record's own */
    DigestHint hint;
} DigestKey;

/* Splits a normalised key such as sha256, model_md5, sha256_model or checksum. */
DigestKey guess_digest_key(const char *key);

/* Whether a key names what a model was made from, or where it came from, rather than a file of the release. */
bool is_origin_key(const char *key);

/* Whether a key names something that goes with a model, such as its config, data or vocabulary, and not the model. */
bool is_aside_key(const char *key);

bool is_true(const Doc *value);

/* By the ending of a path or a URL. */
bool is_archive_name(const char *text);

#endif
