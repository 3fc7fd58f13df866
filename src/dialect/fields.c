/* Reading the fields that the dialects have in common. */
#include "base/limit.h"
#include "base/path.h"
#include "base/url_secrets.h"
#include "dialect/dialect.h"
#include "dialect/guess.h"

enum { NEAR_MISS_DISTANCE = 2 };

void loader_expect_entries(Loader *loader, size_t count)
{
    count = (size_t)min_u64(count, limit_value(LIMIT_ENTRIES));
    RESERVE(loader->arena, &loader->manifest->entries, count);
    map_reserve(loader->arena, &loader->manifest->by_name, count);
    arena_expect(loader->arena, count * (sizeof(Entry) + sizeof(FileClaim)));
}

Entry *loader_entry(Loader *loader, const char *name, uint32_t line)
{
    Manifest *manifest = loader->manifest;
    Entry *entry = map_get(&manifest->by_name, name);
    if (entry || !within_limit(loader->fault, LIMIT_ENTRIES, manifest->entries.count + 1))
        return entry;
    entry = arena_copy(loader->arena, &(Entry){.name = name, .line = line}, 1, sizeof *entry);
    if (!entry || !PUSH(loader->arena, &manifest->entries, entry))
        return NULL;
    map_put(loader->arena, &manifest->by_name, name, entry);
    return entry;
}

/* SHA-256 comes first since it is computed anyway. */
static size_t preference_for(const Digest *digest)
{
    if (!digest->known)
        return 0;
    return digest->algorithm == DIGEST_SHA256 ? SIZE_MAX : digest_size(digest->algorithm);
}

static bool can_be_joined(const FileClaim *a, const FileClaim *b)
{
    bool sizes_differ = a->bytes.known && b->bytes.known && a->bytes.value != b->bytes.value;
    bool digests_differ = a->digest.known && preference_for(&a->digest) == preference_for(&b->digest) &&
                          !digest_equal(&a->digest, &b->digest);
    return text_is(a->path, b->path) && a->role == b->role && a->locate == b->locate && !sizes_differ &&
           !digests_differ;
}

static void join_claims(Loader *loader, FileClaim *kept, const FileClaim *added)
{
    if (kept->digest.known && added->digest.known && kept->digest.algorithm != added->digest.algorithm)
        loader->weaker_digests++;
    if (preference_for(&added->digest) > preference_for(&kept->digest)) {
        kept->digest = added->digest;
        kept->digest_line = added->digest_line;
        kept->ignores_line_ends = added->ignores_line_ends;
    }
    kept->digest_is_malformed = !kept->digest.known && (kept->digest_is_malformed || added->digest_is_malformed);
    if (added->bytes.known && !kept->bytes.known) {
        kept->bytes = added->bytes;
        kept->bytes_line = added->bytes_line;
        kept->bytes_are_vague = added->bytes_are_vague;
    }
}

void loader_claim(Loader *loader, Entry *entry, FileClaim claim)
{
    if (!claim.path)
        return;
    if (entry->files.count && can_be_joined(LAST(&entry->files), &claim))
        join_claims(loader, LAST(&entry->files), &claim);
    else
        PUSH(loader->arena, &entry->files, claim);
}

void loader_account_for(Loader *loader, const Doc *value)
{
    if (loader->doc && value)
        PUSH(&loader->documents, &loader->accounted, value);
}

void loader_leave_unchecked(Loader *loader, const char *what, const char *why, uint32_t line)
{
    PUSH(loader->arena, &loader->manifest->unchecked, (Unchecked){what, why, line});
}

bool loader_lacks_digests(Loader *loader, const char *why)
{
    return fail(loader->fault, FAULT_UNSUPPORTED, "%s", why);
}

void loader_invalid(Loader *loader, Entry *entry, uint32_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Defect defect = {RULE_MANIFEST_INVALID, line, text_vformat(loader->arena, format, arguments)};
    va_end(arguments);
    Defects *defects = entry ? &entry->defects : &loader->manifest->defects;
    PUSH(loader->arena, defects, defect);
}

Count read_count(Loader *loader, Entry *entry, const Doc *record, const char *key)
{
    const Doc *value = doc_get(record, key);
    Count count = doc_count(value);
    if (!count.known && !doc_is_absent(value))
        loader_invalid(loader, entry, value->line, "%s must be a whole number, zero or more; it is %s", key,
                       doc_describe(loader->arena, value));
    return count;
}

void read_bytes(Loader *loader, Entry *entry, const Doc *record, const char *key, FileClaim *claim)
{
    claim->bytes = read_count(loader, entry, record, key);
    if (claim->bytes.known)
        claim->bytes_line = doc_get(record, key)->line;
}

void read_digest_of(Loader *loader, Entry *entry, const Doc *value, const HashKind *hash, const char *what,
                    FileClaim *claim)
{
    if (doc_is_absent(value))
        return;
    loader_account_for(loader, value);
    if (!hash->is_computed) {
        loader->uncomputed = loader->uncomputed_digests++ ? loader->uncomputed : hash;
        return;
    }
    SpeltDigest spelt = digest_spelt(doc_text(value), hash);
    claim->digest = spelt.hash == hash ? spelt.digest : (Digest){0};
    claim->digest_line = value->line;
    claim->digest_is_malformed = !claim->digest.known;
    if (claim->digest.known)
        return;
    size_t length = hex_run(spelt.digits);
    if (length && !spelt.digits[length] && spelt.hash == hash)
        loader_invalid(loader, entry, value->line, "%s has %zu digits; %s has %zu", what, length, hash->name,
                       2 * hash->bytes);
    else
        loader_invalid(loader, entry, value->line, "%s must be %zu hexadecimal digits; it is %s", what, 2 * hash->bytes,
                       doc_describe(loader->arena, value));
}

void read_digest(Loader *loader, Entry *entry, const Doc *value, const char *what, FileClaim *claim)
{
    read_digest_of(loader, entry, value, hash_kind(DIGEST_SHA256), what, claim);
}

const char *claimed_path(Arena *arena, const char *text, bool windows)
{
    return path_normalise(arena, url_secrets_hidden(arena, text), windows);
}

FileClaim read_path(Loader *loader, Entry *entry, const Doc *value, const char *what)
{
    if (doc_is_absent(value))
        return (FileClaim){0};
    const char *path = doc_text(value) ? claimed_path(loader->arena, value->text, true) : "";
    if (*path && strlen(path) <= LONGEST_PATH)
        return (FileClaim){.path = path, .line = value->line};
    loader_invalid(loader, entry, value->line, "%s must be a file's path; it is %s", what,
                   doc_describe(loader->arena, value));
    return (FileClaim){0};
}

bool require_key(Loader *loader, Entry *entry, const Doc *record, const char *key)
{
    if (!doc_is_absent(doc_get(record, key)))
        return true;
    EACH_ITEM (item, doc_is(record, DOC_MAP) ? record : NULL) {
        if (!text_is(item->key, key) && text_distance(item->key, key) <= NEAR_MISS_DISTANCE) {
            loader_invalid(loader, entry, item->value->line, "%s is missing; is \"%s\" a misspelling of it?", key,
                           item->key);
            return false;
        }
    }
    loader_invalid(loader, entry, record->line, "%s is missing", key);
    return false;
}

int compare_entries_by_step(const void *a, const void *b)
{
    const Entry *x = *(Entry *const *)a;
    const Entry *y = *(Entry *const *)b;
    Count x_step = entry_step(x);
    Count y_step = entry_step(y);
    if (x_step.known != y_step.known)
        return x_step.known ? -1 : 1;
    int order = compare_u64(x_step.value, y_step.value);
    return order ? order : text_compare_natural(x->name, y->name);
}
