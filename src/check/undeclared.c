/* Listed files that have no digest. */
#include "check/across.h"
#include "check/policy.h"

enum { MOST_NAMED = 3 };

typedef struct {
    Strings paths;
    Site site; /* of the first */
} Undeclared;

void check_undeclared(Recorder *recorder)
{
    /* One finding covers the run, so files that --allow matches must not speak for those that it does not. */
    Undeclared waived = {0};
    Undeclared others = {0};
    EACH (const EntryResult, result, &recorder->report->results) {
        EACH (const FileResult, file, &result->files) {
            if (result->left_out || !file->lacks_digest)
                continue;
            const char *path = file->path ? file->path : result->name;
            Undeclared *list = policy_waives(recorder->options, RULE_DIGEST_UNDECLARED, path, NULL) ? &waived : &others;
            if (!list->paths.count)
                list->site = (Site){CHECK_DIGEST, path, file->line, SEVERITY_AS_RULED};
            PUSH(recorder->arena, &list->paths, path);
        }
    }
    const Undeclared *shown = others.paths.count ? &others : &waived;
    if (shown->paths.count)
        record_finding(recorder, NULL, shown->site, RULE_DIGEST_UNDECLARED, "no SHA-256 is declared for %s file%s: %s",
                       show_grouped(shown->paths.count).text, plural(shown->paths.count),
                       text_list(recorder->arena, &shown->paths, MOST_NAMED));
}
