#include "check/signature.h"

enum { MOST_NAMED = 8 };

typedef struct {
    Recorder *recorder;
    const Signature *signature;
    Map results_by_path;
    size_t faults;
} SignatureCheck;

/* A finding goes to the entry that lists the file, so that its row fails. */
static void index_results(SignatureCheck *check)
{
    EACH (EntryResult, result, &check->recorder->report->results)
        EACH (const FileResult, file, &result->files)
            if (file->path && !map_get(&check->results_by_path, file->path))
                map_put(check->recorder->arena, &check->results_by_path, file->path, result);
}

static Finding *flag_file(SignatureCheck *check, CheckId id, const char *path, RuleId rule, const char *what)
{
    if (!check->results_by_path.count)
        index_results(check);
    Site site = {.check = id, .path = path, .shift = SEVERITY_AN_ERROR};
    Finding *finding =
        record_finding(check->recorder, map_get(&check->results_by_path, path), site, rule, "%s %s", path, what);
    finding->file = check->signature->path;
    finding->hint = "restore the file that was signed; if it was changed on purpose, sign the release again";
    return finding;
}

static void flag_absent(SignatureCheck *check, const SignedFile *listed)
{
    Arena *arena = check->recorder->arena;
    const File *file = listed->file;
    if (!file || file->presence == PRESENCE_MISSING || file->presence == PRESENCE_DANGLING) {
        flag_file(check, CHECK_FILES, listed->path, RULE_FILE_MISSING, "is signed, and is not there");
        return;
    }
    bool is_outside = file->presence == PRESENCE_OUTSIDE;
    RuleId rule = file->presence == PRESENCE_CHANGED ? RULE_FILE_CHANGED
                  : is_outside                       ? RULE_SYMLINK_OUTSIDE
                                                     : RULE_FILE_UNREADABLE;
    const char *why = is_outside ? "it is behind a link that leaves the release" : file->detail;
    Finding *finding = flag_file(check, CHECK_FILES, listed->path, rule,
                                 text_format(arena, "cannot be read: %s", why ? why : "it was never opened"));
    finding->hint = rule_info(rule)->remedy;
}

static void flag_changed(SignatureCheck *check, const SignedFile *listed)
{
    Arena *arena = check->recorder->arena;
    Finding *finding =
        flag_file(check, CHECK_DIGEST, listed->path, RULE_DIGEST_MISMATCH, "is not the file that was signed");
    if (listed->sha256.known) {
        finding->expected = text_clone(arena, show_digest(&listed->sha256).text);
        finding->found = text_clone(arena, show_digest(&listed->file->found.sha256).text);
    }
}

/* Where the manifest declares what was signed, the entry's own finding says it all. */
static bool is_reported_by_entry(const SignedFile *listed)
{
    const File *file = listed->file;
    if (!file || !file->listing)
        return false;
    return file->presence != PRESENCE_READ || digest_equal(&file->listing->digest, &listed->sha256);
}

static void check_file(SignatureCheck *check, const SignedFile *listed)
{
    SignatureState state = check->signature->state;
    bool is_read = listed->file && listed->file->presence == PRESENCE_READ;
    bool matches = signed_file_matches(listed, check->recorder->options->mode == MODE_LFS_POINTERS);
    if (matches || (state == SIGNATURE_TO_BE_MADE && is_read) || (state == SIGNATURE_UNCHECKED && !listed->file))
        return;
    check->faults++;
    if (is_reported_by_entry(listed))
        return;
    if (is_read)
        flag_changed(check, listed);
    else
        flag_absent(check, listed);
}

static void check_added(SignatureCheck *check, const Stray *stray)
{
    check->faults++;
    Finding *finding = stray->unlistable ? flag_file(check, CHECK_FILES, stray->path, RULE_FILE_UNREADABLE,
                                                     "cannot be listed, and may hold files that are not signed")
                                         : flag_file(check, CHECK_FILES, stray->path, RULE_FILE_UNLISTED,
                                                     "is not covered by the signature");
    finding->hint = "delete what was added, or pass --exclude if it is your own; or sign the release again";
}

static void flag_signature(Recorder *recorder, const Signature *signature)
{
    Site site = {.path = signature->path_beneath};
    Finding *finding = signature->state == SIGNATURE_MISSING
                           ? record_finding(recorder, NULL, site, RULE_SIGNATURE_MISSING, "there is no signature at %s",
                                            signature->path)
                           : record_finding(recorder, NULL, site, RULE_SIGNATURE_INVALID, "%s proves nothing: %s",
                                            signature->path, signature->reason);
    finding->file = NULL;
    if (signature->hint)
        finding->hint = signature->hint;
    recorder->report->signature =
        (SignatureResult){.status = STATUS_FAIL, .path = signature->path, .detail = finding->message};
}

static void leave_unchecked(Recorder *recorder, const Signature *signature)
{
    Report *report = recorder->report;
    report->signature =
        (SignatureResult){.status = STATUS_SKIPPED, .path = signature->path, .detail = signature->reason};
    PUSH(recorder->kept, &report->not_checked, (NotChecked){"the signature", signature->reason});
}

void check_signature(Recorder *recorder, const Signature *signature)
{
    if (!signature)
        return;
    if (signature->state == SIGNATURE_MISSING || signature->state == SIGNATURE_INVALID) {
        flag_signature(recorder, signature);
        return;
    }
    SignatureCheck check = {.recorder = recorder, .signature = signature};
    for (size_t i = 0; signature->list && i < signature->list->files.count; i++)
        check_file(&check, &signature->list->files.items[i]);
    EACH (const Stray, stray, &signature->not_signed)
        check_added(&check, stray);
    if (signature->state == SIGNATURE_UNCHECKED) {
        leave_unchecked(recorder, signature);
        return;
    }
    if (signature->excused.count)
        PUSH(recorder->kept, &recorder->report->not_checked,
             (NotChecked){text_list(recorder->arena, &signature->excused, MOST_NAMED),
                          "not signed, and let through by --exclude"});
    size_t files = signature->list ? signature->list->files.count : 0;
    const char *detail =
        check.faults ? "the files are not those that were signed"
                     : text_format(recorder->arena, "it covers %s file%s", show_grouped(files).text, plural(files));
    recorder->report->signature =
        (SignatureResult){check.faults ? STATUS_FAIL : STATUS_PASS, signature->path, signature->signer, detail};
}
