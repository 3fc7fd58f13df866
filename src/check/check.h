/* Claims and facts in, findings out. No check does I/O, and none applies --allow, --deny or --strict. */
#ifndef CKPTCHECK_CHECK_CHECK_H
#define CKPTCHECK_CHECK_CHECK_H

#include "check/mix_ups.h"
#include "check/record.h"
#include "model/facts.h"
#include "model/model.h"

typedef VEC(const Manifest *) Manifests;

/*
 * Checks each entry, then across entries, and applies the policy. The report lies wholly in `arena`. `baselines` may be
 * NULL. `is_draft`: the claims were derived from the files and their names, and stand in no file yet.
 */
Report *check_release(Arena *arena, const Options *options, const Manifest *manifest, const Manifests *baselines,
                      const Release *release, bool is_draft);

/* The same in steps, for entries that are observed a batch at a time. Discard `arena` after the last. */
typedef struct {
    Arena *kept; /* the report's */
    const Options *options;
    const Manifest *manifest;
    bool is_draft;
    Report *report;
    Arena arena;
    Map explained_strays;
} Checking;

bool check_start(Checking *checking, const Manifests *baselines, size_t entries);

/* `positions` are those of its entries in the manifest; NULL if it has them all. Its facts may then be freed. */
void check_batch(Checking *checking, const Release *release, const size_t *positions, bool is_last);

/* ---- For the checks ---- */

typedef struct {
    Arena *arena; /* freed after the checks */
    const Options *options;
    const Manifest *manifest;
    const Release *release;
    Recorder *recorder;
    bool is_draft;

    EntryResult *result; /* of the entry in hand; NULL for a finding about the whole release */
    const BoundEntry *bound;
    const Entry *entry;
    bool muted; /* another entry reports on the file in hand */

    Map distrusted; /* by path, the last entry in which a file failed its claim */
    Map embeddings; /* by the path of their model's lead */
    Map explained_strays;
    Map claims_by_digest, files_by_digest, entries_by_claim; /* for hints; each is built when first needed */
    Map downloads_by_path, strays_by_folder;
    size_t files_not_there;   /* of the release's first, as far as they have been looked at */
    const Model *typed_model; /* the last whose main type was worked out */
    const Dtype *main_dtype;
    OfferedModels offered_models;
} Checker;

static inline Site site_of(CheckId check, const Binding *binding)
{
    return (Site){check, binding->path, binding->claim->line, SEVERITY_AS_RULED};
}

/* Adds a finding for the entry in hand, and returns it for the caller to complete. Never NULL. */
Finding *flag(Checker *checker, Site site, RuleId rule, const char *format, ...) PRINTF_LIKE(4, 5);

/* Points a finding at a line of a listed file instead of the manifest. */
void locate_in_file(Checker *checker, Finding *finding, const char *path, uint32_t line);

void check_passed(Checker *checker, CheckId check, const char *detail);
void check_skipped(Checker *checker, CheckId check, const char *why);

/* Records that the entry's files were really held to something, which a pass needs. */
void count_as_verified(Checker *checker);

/* Adds a value to the entry's row in every report. */
void show_in_column(Checker *checker, ColumnValue value);

static inline FileResult *file_result_of(const Checker *checker, const Binding *binding)
{
    return &checker->result->files.items[binding - checker->bound->files.items];
}

static inline Trust *trust_of(const Checker *checker, const Binding *binding)
{
    return &file_result_of(checker, binding)->trust;
}

/* Whether the file stands at least so; if not, the check is marked as skipped for the reason. */
bool require_trust(Checker *checker, CheckId check, const Binding *binding, Trust least);

/* The inventory of a file that is sound, or NULL. */
const Inventory *sound_inventory(const Checker *checker, const Binding *binding);

/* The same for any file, such as a part of a model that another entry lists, or none. `file` may be NULL. */
Trust trust_in_file(const Checker *checker, const File *file);

/* If so, the entry that lists it says that it is missing. */
bool is_listed_in_manifest(const Checker *checker, const char *path);
/* Whether every part that holds weights is sound, so that the model's tensors are all there and can be believed. */
bool model_is_sound(const Checker *checker, const Model *model);
/* The parsed content of a document that is as declared, or NULL. */
const Doc *sound_document(const Checker *checker, const File *file);
/* For a finding about any file: at the manifest's line for it, or failing that for the entry. */
Site site_of_file(const Checker *checker, CheckId check, const File *file);

const char *grouped(Checker *checker, uint64_t value);
const char *digest_text(Checker *checker, const Digest *digest);

/* For each file of an entry, in this order. */
void check_integrity(Checker *checker, const Binding *binding);
void check_format(Checker *checker, const Binding *binding);
void check_imports(Checker *checker, const Binding *binding);
void check_tokenizer_file(Checker *checker, const Binding *binding);
void check_secrets(Checker *checker, const Binding *binding);

/* For each model that the entry answers for. */
void check_parts(Checker *checker, const Model *model);
void check_conflicts(Checker *checker, const Model *model);
void check_config_missing(Checker *checker, const Model *model);
void check_tokenizer_missing(Checker *checker, const Model *model);
void check_adapter(Checker *checker, const Model *model);
void check_diffusers_config(Checker *checker, const Model *model);
void check_gguf_header(Checker *checker, const Model *model);
void check_tokenizer(Checker *checker, const Model *model);
void check_architecture(Checker *checker, const Model *model);
void check_remote_code(Checker *checker, const Model *model);

/* The sound config with a model_type that goes with a state dict: the entry's, or the one beside it. May be NULL. */
const File *transformers_config(const Checker *checker, const Model *model);
/* After check_architecture: the matrix with a row for each token. NULL if unsure, or if the config does not fit. */
const Tensor *input_embedding(const Checker *checker, const Model *model);

/* For each entry. */
void check_fields(Checker *checker);
void check_references(Checker *checker);
void check_config(Checker *checker);
void check_claims(Checker *checker);
void check_weights(Checker *checker);
void check_mlagents(Checker *checker);
void check_given_keys(Checker *checker);
void show_model_columns(Checker *checker);

/* After them, for the checks across entries (across.h). */
void record_identity(Checker *checker);

/* For the release. */
void check_manifest(Checker *checker);
void check_manifest_secrets(Checker *checker);
void check_no_weights(Checker *checker);

/* ---- Why a file is wrong (causes.c) ---- */

void explain_missing(Checker *checker, const Binding *binding, Finding *finding);
void explain_mismatch(Checker *checker, const Binding *binding, Finding *finding);

#endif
