#include "model/result.h"

const char *check_name(CheckId check)
{
    static const char *const names[] = {"manifest", "files", "digest", "config", "contents", "weights", "baseline"};
    return names[check];
}

const char *status_name(Status status)
{
    static const char *const names[] = {"skipped", "pass", "skipped", "warn", "fail"};
    return names[status];
}

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {"skipped", "pass", "fail"};
    return names[verdict];
}

const FileResult *result_file(const EntryResult *result, Role role)
{
    EACH (const FileResult, file, &result->files)
        if (file->role == role)
            return file;
    return NULL;
}

bool result_holds_weights(const EntryResult *result)
{
    return result_file(result, ROLE_CHECKPOINT) || result->weights;
}

bool result_has_warning(const EntryResult *result)
{
    for (CheckId id = 0; id < CHECK_COUNT; id++)
        if (result->checks[id].status == STATUS_WARN)
            return true;
    return false;
}

const ColumnValue *result_value(const EntryResult *result, const Column *column)
{
    EACH (const ColumnValue, value, &result->values)
        if (value->column == column)
            return value;
    return NULL;
}

static const Digest unknown_digest;

const Digest *result_expected_digest(const FileResult *file)
{
    return file->expected ? file->expected : &unknown_digest;
}

const Digest *result_expected_sha256(const FileResult *file)
{
    return file->expected && file->expected->algorithm == DIGEST_SHA256 ? file->expected : &unknown_digest;
}

const Digest *result_digest(const FileResult *file, DigestAlgorithm algorithm)
{
    if (algorithm == DIGEST_SHA256)
        return file->sha256 ? file->sha256 : &unknown_digest;
    return file->other_digests ? &file->other_digests[algorithm] : &unknown_digest;
}

void result_set_digests(Arena *arena, FileResult *file, const Digest *expected, const Digest *sha256)
{
    if (expected->known)
        file->expected = arena_copy(arena, expected, 1, sizeof *expected);
    if (digest_equal(expected, sha256))
        file->sha256 = file->expected;
    else if (sha256->known)
        file->sha256 = arena_copy(arena, sha256, 1, sizeof *sha256);
}
