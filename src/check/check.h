/* Claims and facts in, findings out. No check does I/O, and none applies --allow, --deny or --strict. */
#ifndef CKPTCHECK_CHECK_CHECK_H
#define CKPTCHECK_CHECK_CHECK_H

#include "check/record.h"
#include "model/facts.h"

typedef VEC(const Manifest *) Manifests;

/*
 * Checks each entry, then across entries, and applies the policy. The report lies wholly in `arena`. `baselines` may be
 * NULL. `is_draft`: the claims were derived from the files and their names, and stand in no file yet.
 */
Report *check_release(Arena *arena, const Options *options, const Manifest *manifest, const Manifests *baselines,
                      const Release *release, bool is_draft);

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

    size_t finding_count;
    Map explained_strays;
    Map bindings_by_digest, files_by_digest, entries_by_claim; /* for hints; each is built when first needed */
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

const char *grouped(Checker *checker, uint64_t value);
const char *digest_text(Checker *checker, const Digest *digest);

/* For each file of an entry, in this order. */
void check_integrity(Checker *checker, const Binding *binding);
void check_format(Checker *checker, const Binding *binding);
void check_imports(Checker *checker, const Binding *binding);

/* For each entry. */
void check_fields(Checker *checker);
void check_references(Checker *checker);
void check_config(Checker *checker);
void check_claims(Checker *checker);
void check_weights(Checker *checker);
void check_mlagents(Checker *checker);
void check_given_keys(Checker *checker);

/* After them, for the checks across entries (across.h). */
void record_identity(Checker *checker);

/* For the release. */
void check_manifest(Checker *checker);

/* ---- Why a file is wrong (causes.c) ---- */

void explain_missing(Checker *checker, const Binding *binding, Finding *finding);
void explain_mismatch(Checker *checker, const Binding *binding, Finding *finding);

/* ---- What the entry's files state (witnesses.c) ---- */

typedef struct {
    const Binding *binding;
    Statement statement;
    bool is_config;
    bool is_bystander; /* another model of the entry, which may have a history of its own */
} Witness;

typedef VEC(Witness) Witnesses;

/* The checkpoints' first, then the configs'. */
Witnesses gather_witnesses(Checker *checker, Topic topic);

/* The config of a sound config file or trainer state, or NULL. */
const Doc *sound_config(const Checker *checker, const Binding *binding);

/* The key that --scale-key or --step-key gives for the topic, or NULL. */
const char *given_key(const Options *options, Topic topic);

/* The entry's model and its shards. */
bool is_part_of_model(const Checker *checker, const Binding *binding);

/* Those, and the files that are by their names the same model. */
bool is_same_model(const Checker *checker, const Binding *binding);

/* `source` is what says `reference`: the manifest, a name or another file (claims.c). */
void flag_mismatch(Checker *checker, Topic topic, const Witness *witness, const Doc *reference, const char *source);

/* ---- What the names state, against the witness that settled the topic (names.c) ---- */

void check_named_scale(Checker *checker, const Witness *witness);
void check_named_step(Checker *checker, const Witness *witness);

#endif
