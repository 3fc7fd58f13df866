/* Two files that each have the bytes declared for the other. They may have been read on different machines. */
#include "base/map.h"
#include "check/across.h"

static const FileResult *file_at(const EntryResult *result, const char *path)
{
    EACH (const FileResult, file, &result->files)
        if (file->path && path && text_is(file->path, path))
            return file;
    return NULL;
}

static void index_declared(Recorder *recorder, Map *by_digest)
{
    EACH (const EntryResult, result, &recorder->report->results)
        EACH (const FileResult, file, &result->files)
            if (result_expected_digest(file)->known && file->path)
                map_put_bytes(recorder->arena, by_digest, result_expected_digest(file)->bytes, DIGEST_BYTES, file);
}

static void name_both(Recorder *recorder, EntryResult *result, Finding *finding, const FileResult *other)
{
    Check *check = &result->checks[finding->check];
    const char *message = text_format(recorder->kept, "%s and %s are swapped", finding->path, other->path);
    /* A shard has put the finding in its cell already. */
    if (check->detail && text_is(check->detail, finding->message))
        check->detail = message;
    finding->message = message;
    finding->hint = "swap the two files back";
}

void explain_swaps(Recorder *recorder)
{
    Map by_digest = {0};
    EACH (EntryResult, result, &recorder->report->results) {
        for (size_t i = 0; i < result->findings.count; i++) {
            Finding *finding = result->findings.items[i];
            const FileResult *file =
                finding->cause && text_is(finding->cause, "swapped") ? file_at(result, finding->path) : NULL;
            if (!file)
                continue;
            if (!by_digest.count)
                index_declared(recorder, &by_digest);
            const Digest *expected = result_expected_digest(file);
            const FileResult *other =
                map_get_bytes(&by_digest, result_digest(file, expected->algorithm)->bytes, DIGEST_BYTES);
            if (other && digest_equal(result_digest(other, expected->algorithm), expected))
                name_both(recorder, result, finding, other);
        }
    }
}
