#include "model/registry.h"

const Report *registry_report(const Registry *registry, size_t index)
{
    if (index < registry->releases.count)
        return registry->releases.items[index].report;
    return index == registry->releases.count ? registry->outside : NULL;
}

static void add_summary(Summary *sum, const Summary *summary)
{
    sum->files += summary->files;
    sum->digests_declared += summary->digests_declared;
    sum->digests_matched += summary->digests_matched;
    sum->digests_listed += summary->digests_listed;
    for (size_t i = 0; i < COUNT_OF(sum->entries); i++)
        sum->entries[i] += summary->entries[i];
    for (size_t i = 0; i < COUNT_OF(sum->findings); i++)
        sum->findings[i] += summary->findings[i];
}

void registry_add_up(Registry *registry)
{
    EACH (const ReleaseResult, release, &registry->releases) {
        registry->releases_passed += release->report->passed;
        registry->releases_unverified += release->error != NULL;
        registry->bytes_hashed += release->report->bytes_hashed;
        add_summary(&registry->summary, &release->report->summary);
    }
    add_summary(&registry->summary, &registry->outside->summary);
    registry->passed =
        registry->releases_passed && registry->releases_passed == registry->releases.count && registry->outside->passed;
}
