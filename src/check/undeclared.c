/* Listed files that have no digest, or only a weak one. */
#include "check/across.h"
#include "check/policy.h"

enum { MOST_NAMED = 3 };

typedef struct {
    Strings paths;
    Site site; /* of the first */
} Undeclared;

/* One finding for each algorithm, however many files have it. */
static void flag_weak(Recorder *recorder, DigestAlgorithm algorithm, const Undeclared *weak)
{
    if (weak->paths.count)
        record_finding(recorder, NULL, weak->site, RULE_DIGEST_WEAK,
                       "only %s, a weak digest, is declared for %s file%s: %s", digest_algorithm_name(algorithm),
                       show_grouped(weak->paths.count).text, plural(weak->paths.count),
                       text_list(recorder->arena, &weak->paths, MOST_NAMED));
}

static void add_weak(Arena *arena, Undeclared *weak, const EntryResult *result, const FileResult *file)
{
    if (!weak->paths.count)
        weak->site = (Site){.check = CHECK_DIGEST, .line = result->source ? 0 : file->sha256_line};
    PUSH(arena, &weak->paths, file->listed_path && *file->listed_path ? file->listed_path : result->name);
}

void check_undeclared(Recorder *recorder)
{
    Undeclared by_algorithm[DIGEST_ALGORITHM_COUNT] = {0};
    /* One finding covers the run, so files that --allow matches must not speak for those that it does not. */
    Undeclared waived = {0};
    Undeclared others = {0};
    EACH (const EntryResult, result, &recorder->report->results) {
        EACH (const FileResult, file, &result->files) {
            if (!result->left_out && file->expected && file->expected->algorithm != DIGEST_SHA256)
                add_weak(recorder->arena, &by_algorithm[file->expected->algorithm], result, file);
            if (result->left_out || !file->lacks_digest)
                continue;
            const char *path = file->path ? file->path : result->name;
            Undeclared *list = policy_waives(recorder->options, RULE_DIGEST_UNDECLARED, path, NULL) ? &waived : &others;
            if (!list->paths.count)
                list->site = (Site){CHECK_DIGEST, path, file->line, SEVERITY_AS_RULED};
            PUSH(recorder->arena, &list->paths, path);
        }
    }
    flag_weak(recorder, DIGEST_MD5, &by_algorithm[DIGEST_MD5]);
    flag_weak(recorder, DIGEST_SHA1, &by_algorithm[DIGEST_SHA1]);
    const Undeclared *shown = others.paths.count ? &others : &waived;
    if (shown->paths.count)
        record_finding(recorder, NULL, shown->site, RULE_DIGEST_UNDECLARED, "no SHA-256 is declared for %s file%s: %s",
                       show_grouped(shown->paths.count).text, plural(shown->paths.count),
                       text_list(recorder->arena, &shown->paths, MOST_NAMED));
}
