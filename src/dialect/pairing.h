/* Which file a digest or a size in a home-made manifest plainly belongs to. */
#ifndef CKPTCHECK_DIALECT_PAIRING_H
#define CKPTCHECK_DIALECT_PAIRING_H

#include "dialect/record.h"

typedef struct {
    const char *path; /* as written; NULL where the pairing is not plain */
    uint32_t line;
    const MapRecord *record; /* that names it */
} NamedFile;

/* `map` may be NULL. */
bool key_names_file(const MapRecord *map, const char *key);

/* For `SUBJECT_sha256` in the record; the subject is "" for a key that does not say what it is of. */
NamedFile file_of_subject(const MapRecord *record, const char *subject);

/* For `sha256: {LABEL: ...}`, the file that the enclosing record gives under the same label. */
NamedFile file_of_label(const MapRecord *digests, const char *label);

/* Whether the record, or one around it, is about something that is not shipped: a data set, a source, a download. */
bool lies_outside_release(const MapRecord *record);

#endif
