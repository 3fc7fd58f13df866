/* Any JSON or YAML that gives a digest or a size for a named file. They are paired only where the pairing is plain. */
#include "dialect/home_made.h"

#include "base/path.h"
#include "dialect/folder_hint.h"
#include "dialect/pairing.h"
#include "dialect/sizes.h"

typedef VEC(FileClaim) FileClaims;

typedef struct {
    Loader *loader;
    Arena scratch;
    Map labels;            /* by path, the label of the first record to claim it */
    FileClaims undigested; /* they wait, since a digest for the same file may follow */
    size_t pairs;
    FileClaims unnamed_models; /* from each `model_sha256` that has no file */
    const Doc *unnamed_digest;
} PairSearch;

/* Files of one name with different digests cannot share a folder, so each may be in one named after its model. */
static void tell_namesakes_apart(PairSearch *search, const MapRecord *record, const FoundDigest *found,
                                 FileClaim *claim)
{
    const char *label = label_around(search->loader->arena, record);
    Entry *namesake = map_get(&search->loader->manifest->by_name, claim->path);
    if (!label)
        return;
    if (!namesake) {
        map_put(&search->scratch, &search->labels, claim->path, label);
        return;
    }
    const char *first_label = map_get(&search->labels, claim->path);
    if (!first_label || !namesake->files.count || text_is(first_label, label))
        return;
    FileClaim *first = &namesake->files.items[0];
    Digest digest = digest_spelt(doc_text(found->value), found->hash).digest;
    bool are_comparable = digest.known && first->digest.known && digest.algorithm == first->digest.algorithm;
    if (are_comparable && (first->folder || !digest_equal(&digest, &first->digest))) {
        first->folder = first_label;
        claim->folder = label;
    }
}

static FileClaim claim_on(const PairSearch *search, NamedFile file)
{
    Arena *arena = search->loader->arena;
    return (FileClaim){
        .path = claimed_path(arena, file.path, true),
        .folder = folder_around(arena, file.record),
        .line = file.line,
    };
}

static bool lies_in(const Entry *entry, const char *folder)
{
    const char *own = entry->files.count ? entry->files.items[0].folder : NULL;
    return own && text_is(own, folder);
}

static Entry *entry_for(Loader *loader, const FileClaim *claim)
{
    const Entry *namesake = map_get(&loader->manifest->by_name, claim->path);
    bool is_elsewhere = namesake && claim->folder && !lies_in(namesake, claim->folder);
    const char *name = is_elsewhere ? path_join(loader->arena, claim->folder, claim->path) : claim->path;
    return loader_entry(loader, name, claim->line);
}

/* `subject` is that of the size beside the digest, or NULL in a table of digests, which has none. */
static bool pair(PairSearch *search, const MapRecord *record, NamedFile file, const FoundDigest *found,
                 const char *subject)
{
    Loader *loader = search->loader;
    FileClaim claim = claim_on(search, file);
    /* Data sets and downloads tend to come with an MD5, and to stay where they are. */
    if (!*claim.path || (found->hash != hash_kind(DIGEST_SHA256) && lies_outside_release(record)))
        return true;
    if (!claim.folder)
        tell_namesakes_apart(search, record, found, &claim);
    Entry *entry = entry_for(loader, &claim);
    if (!entry)
        return false;
    if (found->state != DIGEST_PLACEHOLDER)
        read_digest_of(loader, entry, found->value, found->hash, "the digest", &claim);
    if (subject)
        read_size(loader, entry, record, subject, &claim);
    if (subject && file.record != record)
        read_size(loader, entry, file.record, subject, &claim);
    loader_claim(loader, entry, claim);
    search->pairs++;
    return true;
}

static void hold_undigested(PairSearch *search, const MapRecord *record, FileClaim claim)
{
    if (*claim.path && !path_escapes(claim.path) && !lies_outside_release(record))
        PUSH(&search->scratch, &search->undigested, claim);
}

static void read_lone_size(PairSearch *search, const MapRecord *record, const char *subject)
{
    if (record_get(record, subject, "sha256") || (*subject && !record_file(record, subject)) ||
        has_word_nocase(subject, "data dataset input download"))
        return;
    NamedFile file = file_of_subject(record, subject);
    if (!file.path || file_likeness(file.path) < LOOKS_LIKE_A_FILE)
        return;
    FileClaim claim = claim_on(search, file);
    read_size(search->loader, NULL, record, subject, &claim);
    if (claim.bytes.known)
        hold_undigested(search, record, claim);
}

static void hold_unnamed_model(PairSearch *search, const MapRecord *record, const FoundDigest *found,
                               const char *subject)
{
    if (found->state != DIGEST_WHOLE || !found->hash->is_computed || lies_outside_release(record) ||
        !word_in(subject, "model weights checkpoint") || record_files_of_kind(record, "model").count)
        return;
    FileClaim claim = {.path = "", .locate = LOCATE_IN_FOLDER, .role = ROLE_CHECKPOINT, .line = found->value->line};
    claim.digest = digest_spelt(found->value->text, found->hash).digest;
    claim.digest_line = found->value->line;
    read_size(search->loader, NULL, record, subject, &claim);
    PUSH(&search->scratch, &search->unnamed_models, claim);
    search->unnamed_digest = found->value;
}

/* Also the `value` of `{algorithm: sha256, value: ...}`. */
static DigestKey digest_key_in(const MapRecord *record, const char *key)
{
    if (record->states_hash && word_in(key, "value content checksum_value"))
        return (DigestKey){.is_digest = true, .hint = {.hash = record->hash, .is_promised = true}};
    DigestKey guess = guess_digest_key(key);
    if (!guess.hint.hash)
        guess.hint.hash = record->hash;
    return guess;
}

/* A value under a key that is a file's name, or a label for one. */
static bool read_table_row(PairSearch *search, const MapRecord *record, const DocItem *item, DigestHint hint)
{
    bool is_file = file_likeness(item->key) >= LOOKS_LIKE_A_FILE;
    NamedFile file = {item->key, item->value->line, record};
    if (is_file && is_size_table(record)) {
        FileClaim claim = claim_on(search, file);
        read_size_in_table(record, item->value, &claim);
        if (claim.bytes.known)
            hold_undigested(search, record, claim);
        return true;
    }
    FoundDigest found = guess_digest(item->value, hint);
    if (is_file && found.state != DIGEST_WHOLE) {
        bool is_meant = found.state == DIGEST_BROKEN || (found.state && hint.is_promised);
        return !is_meant || pair(search, record, file, &found, NULL);
    }
    if (found.state != DIGEST_WHOLE)
        return true;
    NamedFile labelled = is_file ? (NamedFile){0} : file_of_label(record, item->key);
    if (labelled.path)
        return pair(search, record, labelled, &found, NULL);
    return !key_names_file(record, item->key) || pair(search, record, file, &found, NULL);
}

static bool read_scalar(PairSearch *search, const MapRecord *record, const DocItem *item, DigestHint table_hint)
{
    if (file_likeness(item->key) >= LOOKS_LIKE_A_FILE)
        return read_table_row(search, record, item, table_hint);
    Key key = key_normalised(item->key);
    Key subject;
    if (is_size_key(key.text, &subject)) {
        read_lone_size(search, record, subject.text);
        return true;
    }
    DigestKey guess = digest_key_in(record, key.text);
    FoundDigest found = guess.is_digest ? guess_digest(item->value, guess.hint) : (FoundDigest){0};
    if (!found.state || (found.state == DIGEST_PLACEHOLDER && !guess.hint.is_promised))
        return read_table_row(search, record, item, table_hint);
    NamedFile file = file_of_subject(record, guess.subject.text);
    if (file.path)
        return pair(search, record, file, &found, guess.subject.text);
    hold_unnamed_model(search, record, &found, guess.subject.text);
    return true;
}

/* What the values under a map's file-like keys are, going by its own key and by the surest of them. */
static DigestHint hint_for_table(const MapRecord *record)
{
    const char *key = record->normal_key.text;
    DigestHint hint = {.hash = record->hash, .may_be_any = !has_word_nocase(key, "git blob blobs commit commits ids")};
    hint.is_promised = record->hash && !record->is_in_list && hash_named_in(key);
    bool expects_digests = has_word_nocase(key, "file files checksum checksums hash hashes");
    EACH_ITEM (item, record->doc) {
        if (hint.is_promised)
            break;
        DigestState state =
            file_likeness(item->key) >= LOOKS_LIKE_A_FILE ? guess_digest(item->value, hint).state : DIGEST_NONE;
        hint.is_promised = state == DIGEST_WHOLE || (state == DIGEST_PLACEHOLDER && expects_digests);
    }
    return hint;
}

/* In a list where some records give a file and its digest, the others list their files too. */
typedef struct {
    bool has_digests;
    FileClaims others;
} RecordList;

static void add_to_list(PairSearch *search, const MapRecord *record, bool has_pairs, RecordList *list)
{
    NamedFile file = record_file(record, "") ? file_of_subject(record, "") : (NamedFile){0};
    if (!file.path || file_likeness(file.path) < LOOKS_LIKE_A_FILE)
        return;
    if (has_pairs)
        list->has_digests = true;
    else if (!path_escapes(file.path) && !lies_outside_release(record))
        PUSH(&search->scratch, &list->others, claim_on(search, file));
}

static bool walk(PairSearch *search, MapRecord record, RecordList *list);

static bool walk_list(PairSearch *search, MapRecord record)
{
    RecordList list = {0};
    EACH_ITEM (item, record.doc) {
        MapRecord inner = {.parent = record.parent, .doc = item->value, .key = record.key, .is_in_list = true};
        if (item->value->count && !walk(search, inner, &list))
            return false;
    }
    for (size_t i = 0; list.has_digests && i < list.others.count; i++)
        PUSH(&search->scratch, &search->undigested, list.others.items[i]);
    return true;
}

static bool read_items(PairSearch *search, const MapRecord *record)
{
    DigestHint table_hint = hint_for_table(record);
    EACH_ITEM (item, record->doc) {
        bool is_read = item->value->count
                           ? walk(search, (MapRecord){.parent = record, .doc = item->value, .key = item->key}, NULL)
                           : read_scalar(search, record, item, table_hint);
        if (!is_read)
            return false;
    }
    return true;
}

static bool walk(PairSearch *search, MapRecord record, RecordList *list)
{
    if (record.doc->kind != DOC_MAP)
        return walk_list(search, record);
    Arena index = {0};
    size_t pairs_before = search->pairs;
    record_index(&index, &record);
    bool is_read = !index.failed && read_items(search, &record);
    if (is_read && list)
        add_to_list(search, &record, search->pairs > pairs_before, list);
    arena_discard(&index, search->loader->arena);
    return is_read;
}

/* A bare name is most likely that of a file which is listed by its whole path. */
static bool claim_undigested(PairSearch *search)
{
    Loader *loader = search->loader;
    const Manifest *manifest = loader->manifest;
    Map names = {0};
    for (size_t i = 0; search->undigested.count && i < manifest->entries.count; i++)
        map_add(&search->scratch, &names, path_basename(manifest->entries.items[i]->name));
    EACH (const FileClaim, claim, &search->undigested) {
        if (!claim->folder && !map_get(&manifest->by_name, claim->path) && map_get(&names, claim->path))
            continue;
        Entry *entry = entry_for(loader, claim);
        if (!entry)
            return false;
        if (!entry->files.count || !LAST(&entry->files)->bytes.known)
            loader_claim(loader, entry, *claim);
    }
    return true;
}

static bool claim_unnamed_model(PairSearch *search)
{
    Loader *loader = search->loader;
    if (search->unnamed_models.count != 1 || search->pairs)
        return true;
    FileClaim claim = search->unnamed_models.items[0];
    Entry *entry = loader_entry(loader, "model", claim.line);
    if (!entry)
        return false;
    loader_account_for(loader, search->unnamed_digest);
    loader_claim(loader, entry, claim);
    return true;
}

bool pair_digests_with_files(Loader *loader, const Doc *doc)
{
    PairSearch search = {.loader = loader};
    bool is_read = walk(&search, (MapRecord){.doc = doc, .key = ""}, NULL) && claim_unnamed_model(&search) &&
                   claim_undigested(&search);
    arena_discard(&search.scratch, loader->arena);
    return is_read;
}

static bool bid(const Doc *doc)
{
    (void)doc;
    return true;
}

static bool load(Loader *loader)
{
    if (doc_is_absent(loader->doc))
        return fail_at(loader->fault, 0, "the file is empty");
    if (!pair_digests_with_files(loader, loader->doc))
        return false;
    return loader->manifest->entries.count ||
           loader_lacks_digests(
               loader, "it is no known kind of manifest, and pairs no SHA-256 or other digest with a file's name");
}

static const ManifestName names[] = {
    {"*manifest.json *manifest.yaml *manifest.yml checksums.json", RANK_COMMON},
    {"*checksums.json *checksums.yaml *checksums.yml checksum.json *hashes.json *hashes.yaml *hashes.yml digests.json "
     "*sha256.json sha256sums.json",
     RANK_DOCUMENT},
    {"*.lock.json *.lock.yaml *.lock.yml models-lock.json model-lock.json models.lock model.lock weights.lock "
     "manifest*.json manifest*.yaml models.json models.yaml models.yml *registry.json rdf.yaml bioimageio.yaml",
     RANK_POSSIBLE},
    {"*manifest.toml *checksums.toml *.lock.toml *manifest.md *checksums.md sha256sums.md", RANK_UNREAD},
    {0},
};

const Dialect dialect_home_made = {
    .name = "home-made",
    .traits = {.root_rule = ROOT_MAYBE_ABOVE},
    .found_as = names,
    .bid = bid,
    .load = load,
};
