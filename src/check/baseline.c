/* What is already published must stay as it is. */
#include "base/path.h"
#include "check/check.h"

/* The entry's files as they are now. */
typedef struct {
    Map by_path, by_digest;
} Current;

/* A file that does not match its own claim has been reported; the claim is then what would be published. */
static const Digest *current_digest(const Checker *checker, const Binding *binding)
{
    if (binding->claim->sha256.known || *trust_of(checker, binding) == TRUST_NONE)
        return &binding->claim->sha256;
    return &file_identity(binding->file, *trust_of(checker, binding) == TRUST_POINTER)->sha256;
}

static Current index_current(Checker *checker)
{
    Current current = {0};
    EACH (const Binding, binding, &checker->bound->files) {
        const Digest *digest = current_digest(checker, binding);
        if (binding->claim->locate != LOCATE_IN_FOLDER)
            map_put(checker->arena, &current.by_path, binding->claim->path, binding);
        if (digest->known)
            map_put_bytes(checker->arena, &current.by_digest, digest->bytes, DIGEST_BYTES, binding);
    }
    return current;
}

static const Binding *counterpart(const Checker *checker, const Current *current, const Entry *published,
                                  const FileClaim *claim)
{
    /* The entry's model is the model wherever it lies, or a new one could hide behind a copy of the old. */
    if (claim->role == ROLE_CHECKPOINT && claim == published->files.items &&
        first_with_role(checker->bound, ROLE_CHECKPOINT))
        return first_with_role(checker->bound, ROLE_CHECKPOINT);
    const Binding *binding = map_get(&current->by_path, claim->path);
    if (!binding && claim->role == ROLE_CONFIG)
        binding = first_with_role(checker->bound, ROLE_CONFIG);
    return binding ? binding : map_get_bytes(&current->by_digest, claim->sha256.bytes, DIGEST_BYTES);
}

static void compare_file(Checker *checker, const Binding *binding, const FileClaim *published)
{
    if (!binding) {
        Site site = {CHECK_BASELINE, published->path, checker->entry->line, SEVERITY_AS_RULED};
        flag(checker, site, RULE_BASELINE_CHANGED, "%s was published with %s, and no longer lists it",
             checker->entry->name, published->path);
        return;
    }
    const Digest *digest = current_digest(checker, binding);
    if (!digest->known) {
        check_skipped(checker, CHECK_BASELINE, "the file's digest is not known");
    } else if (digest_equal(digest, &published->sha256)) {
        check_passed(checker, CHECK_BASELINE, "as published");
    } else {
        Site site = site_of(CHECK_BASELINE, binding);
        site.line = binding->claim->sha256_line ? binding->claim->sha256_line : site.line;
        const char *path = binding->path ? binding->path : checker->entry->name;
        Finding *finding =
            published->locate != LOCATE_PATH || !binding->path || text_is(path, published->path)
                ? flag(checker, site, RULE_BASELINE_CHANGED, "%s is already published with other bytes", path)
                : flag(checker, site, RULE_BASELINE_CHANGED, "%s takes the place of the published %s, with other bytes",
                       path, published->path);
        finding->expected = digest_text(checker, &published->sha256);
        finding->found = digest_text(checker, digest);
    }
}

typedef VEC(const FileClaim *) Moved;

static void compare_entry(Checker *checker, const Entry *published, Moved *moved)
{
    if (checker->bound->skip == SKIP_NOT_SELECTED) {
        check_skipped(checker, CHECK_BASELINE, "left out by --only");
        return;
    }
    Current current = index_current(checker);
    EACH (const FileClaim, claim, &published->files) {
        if (!claim->sha256.known) {
            check_skipped(checker, CHECK_BASELINE, "the baseline declares no digest");
            continue;
        }
        const Binding *binding = counterpart(checker, &current, published, claim);
        compare_file(checker, binding, claim);
        if (binding && !text_is(binding->claim->path, claim->path))
            PUSH(checker->arena, moved, claim);
    }
}

typedef struct {
    EntryResult *result;
    const Binding *binding;
} Listed;

static void index_listed(Checker *checker, Map *by_path)
{
    EACH (EntryResult, result, &checker->report->results)
        EACH (const Binding, binding, &result->bound->files) {
            const char *path = binding->claim->locate == LOCATE_IN_FOLDER ? binding->path : binding->claim->path;
            if (path && !binding->is_borrowed)
                map_put(checker->arena, by_path, path,
                        arena_copy(checker->arena, &(Listed){result, binding}, 1, sizeof(Listed)));
        }
}

/* No move to another entry, new name or other dialect lets a published path have new bytes. */
static void compare_path(Checker *checker, const Listed *listed, const FileClaim *published)
{
    if (!listed || !published->sha256.known || listed->result->bound->skip == SKIP_NOT_SELECTED)
        return;
    focus_on(checker, listed->result);
    compare_file(checker, listed->binding, published);
}
static void compare_unnamed(Checker *checker, const Map *by_path, const Entry *published)
{
    bool is_kept = false;
    EACH (const FileClaim, claim, &published->files) {
        const Listed *listed = map_get(by_path, claim->path);
        if (!listed)
            continue;
        /* Where an entry is only a file, it is there for as long as the file is listed. */
        is_kept |= text_is(published->name, claim->path);
        listed->result->is_new &= !is_kept;
        compare_path(checker, listed, claim);
    }
    if (is_kept)
        return;
    focus_on(checker, NULL);
    /* So that --allow can match the entry by its name. */
    checker->entry = published;
    Finding *finding = flag(checker, (Site){.check = CHECK_BASELINE}, RULE_BASELINE_REMOVED,
                            "%s is published, but the manifest no longer lists it", published->name);
    finding->file = checker->report->baseline->path;
    finding->line = published->line;
}

/* A steps manifest calls `step_100` what `create` calls `checkpoints/step_100`. */
static const Entry *find_entry(Checker *checker, const Manifest *manifest, const char *name)
{
    const Entry *entry = map_get(&manifest->by_name, name);
    if (entry || text_is(checker->manifest->dialect, "steps") == text_is(checker->report->baseline->dialect, "steps"))
        return entry;
    const char *label = path_beneath(name, "checkpoints");
    return map_get(&manifest->by_name, label ? label : path_join(checker->arena, "checkpoints", name));
}

void check_baseline(Checker *checker)
{
    const Manifest *baseline = checker->report->baseline;
    if (!baseline)
        return;
    Moved moved = {0};
    EACH (EntryResult, result, &checker->report->results) {
        const Entry *published = find_entry(checker, baseline, result->bound->entry->name);
        focus_on(checker, result);
        result->is_new = !published;
        if (published)
            compare_entry(checker, published, &moved);
    }
    Map by_path = {0};
    index_listed(checker, &by_path);
    for (size_t i = 0; i < moved.count; i++)
        compare_path(checker, map_get(&by_path, moved.items[i]->path), moved.items[i]);
    for (size_t i = 0; i < baseline->entries.count; i++)
        if (!find_entry(checker, checker->manifest, baseline->entries.items[i]->name))
            compare_unnamed(checker, &by_path, baseline->entries.items[i]);
}
