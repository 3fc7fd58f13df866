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

const Digest *result_expected_digest(const FileResult *file)
{
    return file->expected_other ? file->expected_other : &file->expected_sha256;
}

const Digest *result_digest(const FileResult *file, DigestAlgorithm algorithm)
{
    static const Digest unknown;
    if (algorithm == DIGEST_SHA256)
        return &file->sha256;
    return file->other_digests ? &file->other_digests[algorithm] : &unknown;
}
