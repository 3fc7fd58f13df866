/* What a manifest claims, whatever its dialect. Lines are those of the manifest; 0 is none. */
#ifndef CKPTCHECK_MODEL_CLAIMS_H
#define CKPTCHECK_MODEL_CLAIMS_H

#include "model/column.h"
#include "model/digest.h"
#include "model/inventory.h"
#include "model/name_class.h"
#include "model/pieces.h"
#include "model/revision.h"
#include "model/rule.h"
#include "model/statement.h"

/* How the plan finds a claim's file. */
typedef enum {
    LOCATE_PATH,
    LOCATE_IF_PRESENT, /* by path, and not claimed if absent */
    LOCATE_IN_FOLDER,  /* `path` is a folder; the file is known by its role, size and digest */
    LOCATE_BLOB,       /* `path` is a guess at a tensor table's blob, or "" */
} Locate;

typedef struct {
    const char *path;
    const char *folder;        /* where a home-made manifest suggests that the path starts, or NULL */
    const char *likelier_path; /* looked for first, where the manifest can be read in two ways; or NULL */
    Locate locate;
    Role role;
    Count bytes;
    bool bytes_are_vague;   /* under a key such as `size`, which need not count bytes */
    bool is_common;         /* the whole release's, and listed in this entry only because it must be listed somewhere */
    bool is_manifest;       /* a shard index that claims itself */
    Digest digest;          /* of several algorithms, the one that is checked */
    bool ignores_line_ends; /* a text file's digest was taken with LF line ends */
    bool digest_is_malformed;
    uint32_t line, bytes_line, digest_line;
    const Pieces *pieces; /* or NULL */
    const Views *table;   /* the tensors that a tensor table puts in this file */
} FileClaim;

/* A fault of the manifest itself, found while loading it. */
typedef struct {
    RuleId rule;
    uint32_t line;
    const char *message;
} Defect;

typedef VEC(Defect) Defects;

typedef struct Entry Entry;

enum { MOST_DECLARED_COLUMNS = 2 };

/* An entry's place among the checkpoints that one training run recorded. */
typedef struct {
    const char *name; /* of the series; its entries share the pointer */
    size_t position;
    const Column *const *columns; /* the dialect's */
    Real values[MOST_DECLARED_COLUMNS];
    bool is_final;
    const Entry *copy_of; /* the step that a final model was copied from */
} SeriesPoint;

struct Entry {
    const char *name;
    const char *source; /* the file that its lines are in, where the manifest is several; or NULL */
    uint32_t line;
    VEC(FileClaim) files;           /* the first checkpoint among them is the entry's model */
    const Doc *stated[TOPIC_COUNT]; /* NULL where nothing is declared */
    Count named_step;               /* what the name says; it must not be contradicted, and needs no confirming */
    bool step_is_from_path;         /* the name is that of the model's file or folder, not the entry's */
    Count elements;
    uint32_t elements_line;
    Digest weights_sha256; /* as recorded: it may be stale, and confirms nothing */
    double size;           /* only to order the entries */
    SeriesPoint *series;   /* or NULL */
    Defects defects;
    const struct WaivedFindings *waived; /* or NULL */
};

/* A claim that no file can answer for. */
typedef struct {
    const char *what, *why;
    uint32_t line;
} Unchecked;

/* Digests that belong to no file. */
typedef struct {
    size_t count;
    const char *first_key; /* or "" */
    uint32_t first_line;
} UnpairedDigests;

typedef enum {
    ROOT_BESIDE,      /* the manifest's folder */
    ROOT_RUN_FOLDER,  /* the parent of run_logs */
    ROOT_MAYBE_ABOVE, /* the paths may start at a folder above */
} RootRule;

/* What the rest of the program may ask of a manifest's dialect. */
typedef struct {
    RootRule root_rule;
    bool owns_root;                               /* everything beneath the root is meant to be part of the release */
    bool promises_weights;                        /* it lists a repository of models, whatever that holds */
    bool has_blob;                                /* it describes a file that --blob may name */
    bool steps_need_no_confirming;                /* the trainer recorded them, and its exports state none */
    bool config_is_of_run;                        /* and not of one checkpoint, so it need state nothing to compare */
    bool files_are_one_model;                     /* an entry's checkpoints are one model in several formats */
    bool drops_old_entries;                       /* so unlisted checkpoints are normal */
    const char *label_folder;                     /* where entries may lie without saying so in their names, or NULL */
    const Column *columns[MOST_DECLARED_COLUMNS]; /* of SeriesPoint.values, or NULL */
} DialectTraits;

typedef struct {
    const char *path;
    const char *dialect; /* only to be shown */
    DialectTraits traits;
    uint32_t document_crc; /* of its JSON or YAML, to tell two manifests apart whose files agree */
    const char *wrapping;
    Secret secret;
    VEC(Entry *) entries;
    Map by_name;
    Map scales; /* folded */
    const Doc *schema;
    Defects defects;
    VEC(Unchecked) unchecked;
    UnpairedDigests unpaired;
    Revisions revisions; /* where its entries come from several */
} Manifest;

static inline Count entry_step(const Entry *entry)
{
    return entry->stated[TOPIC_STEP] ? doc_count(entry->stated[TOPIC_STEP]) : entry->named_step;
}

#endif
