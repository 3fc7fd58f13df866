/* What is already published must stay as it is. */
#include "base/map.h"
#include "base/path.h"
#include "check/across.h"

/* A file as it is listed today. */
typedef struct {
    EntryResult *result;
    const FileResult *file;
} Listed;

typedef struct {
    Map by_path, by_digest;
} Listing;

typedef struct {
    Recorder *recorder;
    const Baseline *baseline;
    const Listing *release;
    const char *source; /* names the baseline, where there are several */
} Comparer;

/* A file that does not match its own claim has been reported; the claim is then what would be published. */
static const Digest *current_digest(const FileResult *file, DigestAlgorithm algorithm)
{
    static const Digest unknown;
    const Digest *expected = result_expected_digest(file);
    if (expected->known && expected->algorithm == algorithm)
        return expected;
    if (file->trust == TRUST_POINTER && file->pointee)
        return algorithm == DIGEST_SHA256 ? file->pointee : &unknown;
    return file->trust == TRUST_NONE ? &unknown : result_digest(file, algorithm);
}

static Count current_bytes(const FileResult *file)
{
    if (file->trust == TRUST_NONE)
        return (Count){0};
    return file->trust == TRUST_POINTER ? count_of(file->pointee_bytes) : file->bytes;
}

static void add_to_listing(Arena *arena, Listing *listing, EntryResult *result)
{
    EACH (const FileResult, file, &result->files) {
        const Listed *listed = arena_copy(arena, &(Listed){result, file}, 1, sizeof *listed);
        const char *path = file->listed_path ? file->listed_path : file->path;
        if (listed && path)
            map_put(arena, &listing->by_path, path, listed);
        for (DigestAlgorithm algorithm = 0; listed && algorithm < DIGEST_ALGORITHM_COUNT; algorithm++) {
            const Digest *digest = current_digest(file, algorithm);
            if (digest->known)
                map_put_bytes(arena, &listing->by_digest, digest->bytes, DIGEST_BYTES, listed);
        }
    }
}

static const Listed *find_by_digest(const Listing *listing, const Digest *digest)
{
    return digest->known ? map_get_bytes(&listing->by_digest, digest->bytes, DIGEST_BYTES) : NULL;
}

static bool has_changed(const FileResult *file, const PublishedFile *published)
{
    const Digest *digest = current_digest(file, published->digest.algorithm);
    if (digest->known && published->digest.known)
        return !digest_equal(digest, &published->digest);
    Count bytes = current_bytes(file);
    return bytes.known && published->bytes.known && bytes.value != published->bytes.value;
}

static void flag_changed(const Comparer *comparer, Listed listed, const PublishedFile *published)
{
    Arena *arena = comparer->recorder->arena;
    const FileResult *file = listed.file;
    const char *what = "is already published";
    if (!published->is_in_folder && *published->path && file->path && !text_is(file->path, published->path))
        what = text_format(arena, "takes the place of the published %s,", published->path);
    Finding *finding = record_finding(comparer->recorder, listed.result, site_of_digest(CHECK_BASELINE, file),
                                      RULE_BASELINE_CHANGED, "%s %s with other bytes%s",
                                      file->path ? file->path : listed.result->name, what, comparer->source);
    /* The manifest's own weights_sha256 may be stale, so only one taken from the files counts. */
    if (file->weights_sha256 && published->weights_sha256 &&
        digest_equal(file->weights_sha256, published->weights_sha256)) {
        finding->cause = "same-weights";
        finding->message = text_format(
            arena, "%s, but the same weights: it was saved again, or something beside them changed", finding->message);
        finding->hint = "restore the published file: people have pinned its digest, and gain nothing by this one";
    }
    if (current_digest(file, published->digest.algorithm)->known && published->digest.known) {
        finding->expected = text_clone(arena, show_digest(&published->digest).text);
        finding->found = text_clone(arena, show_digest(current_digest(file, published->digest.algorithm)).text);
    } else {
        finding->expected = text_format(arena, "%s bytes", show_grouped(published->bytes.value).text);
        finding->found = text_format(arena, "%s bytes", show_grouped(current_bytes(file).value).text);
    }
}

static void compare_file(const Comparer *comparer, Listed listed, const PublishedFile *published)
{
    if (listed.result->left_out == LEFT_OUT_BY_ONLY)
        record_skipped(listed.result, CHECK_BASELINE, "left out by --only");
    else if (has_changed(listed.file, published))
        flag_changed(comparer, listed, published);
    else if (!published->digest.known)
        record_skipped(listed.result, CHECK_BASELINE, "the baseline declares no digest");
    else if (!current_digest(listed.file, published->digest.algorithm)->known)
        record_skipped(listed.result, CHECK_BASELINE, "the file's digest is not known");
    else
        record_passed(comparer->recorder, listed.result, CHECK_BASELINE, "as published");
}

static const FileResult *counterpart(const EntryResult *result, const Listing *own, const PublishedEntry *entry,
                                     const PublishedFile *published)
{
    /* The entry's model is the model wherever it lies, or a new one could hide behind a copy of the old. */
    const FileResult *model = result_file(result, ROLE_CHECKPOINT);
    if (model && published->role == ROLE_CHECKPOINT && published == entry->files.items)
        return model;
    const Listed *listed = map_get(&own->by_path, published->path);
    if (!listed && published->role == ROLE_CONFIG && result_file(result, ROLE_CONFIG))
        return result_file(result, ROLE_CONFIG);
    if (!listed)
        listed = find_by_digest(own, &published->digest);
    return listed ? listed->file : NULL;
}

static void compare_entry(const Comparer *comparer, EntryResult *result, const PublishedEntry *entry)
{
    Arena scratch = {0};
    Listing own = {0};
    add_to_listing(&scratch, &own, result);
    if (!entry->files.count)
        record_skipped(result, CHECK_BASELINE, "the baseline lists no file for it");
    EACH (const PublishedFile, published, &entry->files) {
        const FileResult *file = counterpart(result, &own, entry, published);
        if (file)
            compare_file(comparer, (Listed){result, file}, published);
        /* No move to another entry lets a published path have new bytes. */
        bool is_in_place = file && file->listed_path && text_is(file->listed_path, published->path);
        const Listed *elsewhere = is_in_place ? NULL : map_get(&comparer->release->by_path, published->path);
        if (elsewhere && elsewhere->file != file)
            compare_file(comparer, *elsewhere, published);
        if (file || elsewhere)
            continue;
        if (result->left_out == LEFT_OUT_BY_ONLY)
            record_skipped(result, CHECK_BASELINE, "left out by --only");
        else if (!published->digest.known)
            record_skipped(result, CHECK_BASELINE, "the baseline declares no digest");
        else
            record_finding(comparer->recorder, result,
                           (Site){CHECK_BASELINE, published->path, result->line, SEVERITY_AS_RULED},
                           RULE_BASELINE_CHANGED, "%s was published with %s, and no longer lists it%s", result->name,
                           published->path, comparer->source);
    }
    arena_discard(&scratch, comparer->recorder->arena);
}

static const Listed *find_published(const Comparer *comparer, const PublishedFile *published)
{
    if (!published->is_in_folder)
        return map_get(&comparer->release->by_path, published->path);
    const Listed *listed = find_by_digest(comparer->release, &published->digest);
    const char *path = listed ? listed->file->path : NULL;
    const char *label_folder = comparer->baseline->label_folder;
    if (path && label_folder && path_beneath(path, label_folder))
        path = path_beneath(path, label_folder);
    return path && path_beneath(path, published->path) ? listed : NULL;
}

/* An entry whose name is gone is still there if its paths are, under another name or dialect. */
static void compare_unnamed(const Comparer *comparer, const PublishedEntry *entry)
{
    bool is_intact = entry->files.count > 0;
    bool is_listed_file = false;
    EACH (const PublishedFile, published, &entry->files) {
        const Listed *listed = find_published(comparer, published);
        is_intact &= listed && !has_changed(listed->file, published);
        is_listed_file |= listed && text_is(entry->name, published->path);
        if (listed)
            compare_file(comparer, *listed, published);
    }
    if (is_intact || is_listed_file) {
        EACH (const PublishedFile, published, &entry->files) {
            const Listed *listed = find_published(comparer, published);
            /* A file that entries share says nothing about which of them is new. */
            if (listed && (published == entry->files.items || listed->file == listed->result->files.items))
                listed->result->is_new = false;
        }
        return;
    }
    Finding *finding = record_finding(comparer->recorder, NULL, (Site){.check = CHECK_BASELINE}, RULE_BASELINE_REMOVED,
                                      "%s is published, but the manifest no longer lists it", entry->name);
    finding->entry = entry->name;
    finding->file = comparer->baseline->path;
    finding->line = entry->line;
}

/* One dialect calls `step_100` what another calls `checkpoints/step_100`. */
static EntryResult *find_result(const Comparer *comparer, const Map *by_name, const char *name)
{
    const char *ours = comparer->recorder->report->label_folder;
    const char *theirs = comparer->baseline->label_folder;
    EntryResult *result = map_get(by_name, name);
    if (result || !ours == !theirs)
        return result;
    const char *folder = ours ? ours : theirs;
    const char *label = path_beneath(name, folder);
    return map_get(by_name, label ? label : path_join(comparer->recorder->arena, folder, name));
}

void check_baselines(Recorder *recorder)
{
    Report *report = recorder->report;
    if (!report->baselines.count)
        return;
    Map by_name = {0};
    Listing release = {0};
    EACH (EntryResult, result, &report->results) {
        result->is_new = true;
        map_put(recorder->arena, &by_name, result->name, result);
        add_to_listing(recorder->arena, &release, result);
    }
    EACH (const Baseline, baseline, &report->baselines) {
        const char *source = report->baselines.count > 1 ? text_format(recorder->arena, " (%s)", baseline->path) : "";
        const Comparer comparer = {recorder, baseline, &release, source};
        EACH (const PublishedEntry, entry, &baseline->entries) {
            EntryResult *result = find_result(&comparer, &by_name, entry->name);
            if (result) {
                result->is_new = false;
                compare_entry(&comparer, result, entry);
            } else {
                compare_unnamed(&comparer, entry);
            }
        }
    }
}
