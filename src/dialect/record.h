/* A map of a home-made manifest, indexed once, so that a question about it costs the same however many keys it has. */
#ifndef CKPTCHECK_DIALECT_RECORD_H
#define CKPTCHECK_DIALECT_RECORD_H

#include "base/map.h"
#include "dialect/guess.h"

/* The strings that could be the file in question. */
typedef struct {
    const Doc *file;
    size_t count;
} FileChoice;

typedef struct MapRecord {
    const struct MapRecord *parent;
    const Doc *doc;
    const char *key; /* under which it stands, or its list does; "" at the top */
    bool is_in_list;

    /* Set by record_index. */
    Key normal_key;
    const HashKind *hash; /* that it, or a record around it, names; or NULL */
    bool states_hash;     /* itself, under a key such as `algorithm` */
    bool lists_files;     /* its keys are file names, even those without an extension */
    bool has_scales;      /* other than `base` among its keys */
    Map fields;           /* by normalised key */
    Map files_by_kind, files_by_label;
} MapRecord;

void record_index(Arena *arena, MapRecord *record);

/* The value under `prefix_name`, however the key is spelt. Either part may be "". */
const Doc *record_get(const MapRecord *record, const char *prefix, const char *name);

/* The same, if it is text that is short enough to be read again for each record inside. */
const char *record_word(const MapRecord *record, const char *name);

/* As is_origin_key, but beside `small` or `large`, `base` is a scale. */
bool record_key_is_origin(const MapRecord *record, const char *key);

/* The file under `path`, `file` or the like; or for a subject, under `SUBJECT`, `SUBJECT_path` or the like. */
const Doc *record_file(const MapRecord *record, const char *subject);

/* Among the strings that have no digest of their own: `onnx` is a.onnx, `archive` a.zip, `model` a.pt, "" any. */
FileChoice record_files_of_kind(const MapRecord *record, const char *kind);

/* What its tables of files, such as `files: {encoder: a.onnx}`, give under the label. */
FileChoice record_files_of_label(const MapRecord *record, const char *label);

#endif
