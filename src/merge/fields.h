/* Typed fields of a report's JSON. The first that is wrong becomes the fault; each then gives a harmless value. */
#ifndef CKPTCHECK_MERGE_FIELDS_H
#define CKPTCHECK_MERGE_FIELDS_H

#include "base/fault.h"
#include "model/digest.h"
#include "model/doc.h"

typedef struct {
    Arena *arena; /* for copies of text, which outlive the document */
    Fault *fault;
} FieldReader;

/* Records that the field is not as `verify --shard` writes it. */
void field_refuse(const FieldReader *reader, const Doc *near, const char *key);

const char *field_text(const FieldReader *reader, const Doc *map, const char *key); /* never NULL */
const char *field_text_or_null(const FieldReader *reader, const Doc *map, const char *key);

/* A name of the program's own, which reports print as it is. */
const char *field_word(const FieldReader *reader, const Doc *map, const char *key);

uint64_t field_number(const FieldReader *reader, const Doc *map, const char *key, uint64_t most);
uint32_t field_line(const FieldReader *reader, const Doc *map, const char *key); /* 0 for null */
Count field_count(const FieldReader *reader, const Doc *map, const char *key);
Real field_real(const FieldReader *reader, const Doc *map, const char *key);
bool field_flag(const FieldReader *reader, const Doc *map, const char *key);
Digest field_digest(const FieldReader *reader, const Doc *map, const char *key, DigestAlgorithm algorithm);
DigestAlgorithm field_algorithm(const FieldReader *reader, const Doc *map, const char *key);
const Doc *field_list(const FieldReader *reader, const Doc *map, const char *key); /* may be NULL */

/* 64 bits, in hexadecimal. */
uint64_t value_key(const FieldReader *reader, const Doc *value);

#endif
