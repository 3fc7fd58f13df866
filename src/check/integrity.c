/* Each file is there, and has the declared size and digest. */
#include "check/check.h"
#include "check/pieces.h"
#include "model/agreement.h"

enum { SMALLEST_PLAIN_SIZE = 1 << 16 };

static void flag_missing(Checker *checker, const Binding *binding, Site site, const char *name)
{
    const BoundEntry *bound = checker->bound;
    bool is_absent = bound->is_absent;
    if (is_absent && binding != bound->files.items)
        return;
    Finding *finding;
    if (is_absent && bound->files.count > 1) {
        Strings paths = {0};
        EACH (const Binding, each, &bound->files)
            if (each->path && each->file->presence == PRESENCE_MISSING)
                PUSH(checker->arena, &paths, each->path);
        finding = flag(checker, site, RULE_FILE_MISSING, "no file of %s is there%s%s", checker->entry->name,
                       paths.count ? ": " : "", text_list(checker->arena, &paths, 3));
    } else if (binding->named_by) {
        finding = flag(checker, site, RULE_FILE_MISSING, "%s is missing; %s names it", name, binding->named_by->path);
    } else {
        finding = flag(checker, site, RULE_FILE_MISSING, "%s is missing", name);
    }
    explain_missing(checker, binding, finding);
}

static void flag_ambiguous(Checker *checker, const Binding *binding, Site site, const char *name)
{
    bool is_blob = binding->claim->locate == LOCATE_BLOB;
    bool lacks_digests = !is_blob && checker->options->mode == MODE_QUICK;
    Finding *finding = flag(checker, site, lacks_digests ? RULE_CLAIM_UNCONFIRMED : RULE_FILE_MISSING,
                            "%s is ambiguous: it could be any of %s%s", name, binding->file->detail,
                            is_blob || lacks_digests ? "" : ", and none has the declared digest");
    finding->cause = "ambiguous";
    finding->hint = is_blob         ? "name the blob with --blob"
                    : lacks_digests ? "run without --quick, so that the digest can decide"
                                    : "leave one model and one config in the folder, or restore the declared one";
}

static void flag_presence(Checker *checker, const Binding *binding)
{
    const File *file = binding->file;
    Site site = site_of(CHECK_FILES, binding);
    const char *name = binding->path;
    if (!name)
        name = text_format(checker->arena, "the %s of %s",
                           binding->claim->table          ? "blob"
                           : binding->role == ROLE_CONFIG ? "config"
                                                          : "model",
                           checker->entry->name);
    Finding *finding;
    switch (file->presence) {
    case PRESENCE_MISSING:
        flag_missing(checker, binding, site, name);
        break;
    case PRESENCE_DANGLING:
        finding = flag(checker, site, RULE_FILE_MISSING, "%s is behind a dangling link, to %s", name, file->detail);
        finding->cause = "dangling-link";
        finding->hint = "restore the link's target; if this is a download cache, download the file again";
        break;
    case PRESENCE_UNSAFE:
        flag(checker, site, RULE_PATH_UNSAFE, "%s leaves the release folder, and was not opened", name);
        break;
    case PRESENCE_OUTSIDE:
        flag(checker, site, RULE_SYMLINK_OUTSIDE,
             "%s is behind a link to %s, outside the release folder, and was not opened", name,
             file->detail ? file->detail : "..");
        break;
    case PRESENCE_CHANGED:
        flag(checker, site, RULE_FILE_CHANGED, "%s changed while it was being read: %s", name, file->detail);
        break;
    case PRESENCE_AMBIGUOUS:
        flag_ambiguous(checker, binding, site, name);
        break;
    case PRESENCE_ABOVE_ROOT:
        finding = flag(checker, site, RULE_CLAIM_UNCONFIRMED, "%s was not checked: the manifest's paths start above %s",
                       name, checker->release->root);
        finding->hint = "name the manifest itself instead of its folder, or pass --root";
        break;
    default:
        flag(checker, site, RULE_FILE_UNREADABLE, "%s cannot be read: %s", name,
             file->detail ? file->detail : "it was never opened");
    }
}

/* A `size` that is far from the size of a file with the right digest counts something else: pixels, megabytes. */
static bool declares_size(const FileClaim *claim, const File *file, bool is_stand_in)
{
    if (!claim->bytes.known || !claim->bytes_are_vague)
        return claim->bytes.known;
    const Identity *found = file_identity(file, is_stand_in);
    uint64_t declared = claim->bytes.value;
    if (max_u64(declared, found->bytes) - min_u64(declared, found->bytes) <= found->bytes / 10)
        return true;
    if (has_claimed_digest(claim, file, is_stand_in))
        return false;
    return lacks_claimed_digest(claim, file, is_stand_in) || declared >= SMALLEST_PLAIN_SIZE;
}

static bool check_size(Checker *checker, const Binding *binding, bool is_stand_in)
{
    const Identity *found = file_identity(binding->file, is_stand_in);
    const FileClaim *claim = binding->listing;
    if (!declares_size(claim, binding->file, is_stand_in)) {
        check_passed(checker, CHECK_FILES, "present");
        return true;
    }
    if (claim->bytes.value == found->bytes) {
        check_passed(checker, CHECK_FILES, "of the declared size");
        count_as_verified(checker);
        return true;
    }
    Finding *finding = flag(checker, (Site){CHECK_FILES, binding->path, claim->bytes_line, SEVERITY_AS_RULED},
                            RULE_SIZE_MISMATCH, "%s does not have the declared size", binding->path);
    finding->expected = text_format(checker->arena, "%s bytes", grouped(checker, claim->bytes.value));
    finding->found = text_format(checker->arena, "%s bytes", grouped(checker, found->bytes));
    explain_mismatch(checker, binding, finding);
    return !hides_the_rest(finding);
}

static const char *why_digest_is_unchecked(const FileClaim *claim, bool is_stand_in)
{
    if (!claim->digest.known)
        return claim->digest_is_malformed ? "the manifest has no valid digest" : "no digest is declared";
    return is_stand_in ? "a Git LFS pointer gives only a SHA-256" : "left out by --quick";
}

static const char *how_digest_matches(const FileClaim *claim, bool is_stand_in)
{
    static const char *const details[] = {[DIGEST_SHA256] = "SHA-256 matches",
                                          [DIGEST_MD5] = "MD5 matches",
                                          [DIGEST_SHA1] = "SHA-1 matches",
                                          [DIGEST_SHA512] = "SHA-512 matches",
                                          [DIGEST_GIT] = "git hash matches"};
    return is_stand_in ? "the pointer has the declared SHA-256" : details[claim->digest.algorithm];
}

/* The server's word can show that a file is wrong, but not that it is right. */
static bool check_listed_digest(Checker *checker, const Binding *binding)
{
    const FileClaim *claim = binding->listing;
    const Digest *listed = binding->file->listed_digest;
    if (digest_equal(listed, &claim->digest)) {
        check_skipped(checker, CHECK_DIGEST, "listed by the server, and not hashed under --quick");
        file_result_of(checker, binding)->digest_is_listed = true;
        return true;
    }
    Finding *finding =
        flag(checker, (Site){CHECK_DIGEST, binding->path, claim->digest_line, SEVERITY_AS_RULED}, RULE_DIGEST_MISMATCH,
             "the server lists %s with another %s than is declared", binding->path, claimed_algorithm(claim));
    finding->expected = digest_text(checker, &claim->digest);
    finding->found = digest_text(checker, listed);
    finding->hint = "upload the file again, or check that this is the revision that you meant";
    return !hides_the_rest(finding);
}

static bool check_digest(Checker *checker, const Binding *binding, bool is_stand_in)
{
    const FileClaim *claim = binding->listing;
    const Digest *found = digest_for_claim(claim, binding->file, is_stand_in);
    const Digest *listed = binding->file->listed_digest;
    if (claim->digest.known && listed && listed->algorithm == claim->digest.algorithm && !claim->ignores_line_ends)
        return check_listed_digest(checker, binding);
    if (!claim->digest.known || !found->known) {
        check_skipped(checker, CHECK_DIGEST, why_digest_is_unchecked(claim, is_stand_in));
        return true;
    }
    if (has_claimed_digest(claim, binding->file, is_stand_in)) {
        check_passed(checker, CHECK_DIGEST, how_digest_matches(claim, is_stand_in));
        file_result_of(checker, binding)->digest_matches = true;
        check_pieces(checker, binding);
        count_as_verified(checker);
        return true;
    }
    Finding *finding =
        flag(checker, (Site){CHECK_DIGEST, binding->path, claim->digest_line, SEVERITY_AS_RULED}, RULE_DIGEST_MISMATCH,
             "%s does not have the declared %s", binding->path, claimed_algorithm(claim));
    finding->expected = digest_text(checker, &claim->digest);
    finding->found = digest_text(checker, found);
    explain_mismatch(checker, binding, finding);
    locate_mismatch(checker, binding, finding);
    return !hides_the_rest(finding);
}

void check_integrity(Checker *checker, const Binding *binding)
{
    const File *file = binding->file;
    if (file->presence != PRESENCE_READ) {
        flag_presence(checker, binding);
        check_skipped(checker, CHECK_DIGEST, "the file has an earlier fault");
        return;
    }
    if (binding->respelled)
        flag(checker, site_of(CHECK_FILES, binding), RULE_PATH_SPELLING,
             "%s is spelt %s on disk, with other letter case or Unicode normalisation", binding->claim->path,
             binding->path);

    /* A manifest that has the pointer's own digest was made without the file, and the pointer stands for nothing. */
    bool is_stand_in = checker->options->mode == MODE_LFS_POINTERS && file->pointee &&
                       !has_claimed_digest(binding->listing, file, false);
    if (!check_size(checker, binding, is_stand_in))
        check_skipped(checker, CHECK_DIGEST, "the file has an earlier fault");
    else if (check_digest(checker, binding, is_stand_in))
        *trust_of(checker, binding) = is_stand_in ? TRUST_POINTER : TRUST_INTACT;
}
