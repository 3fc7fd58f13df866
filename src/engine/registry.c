/* verify, for several paths or under --recursive: list the releases, verify each, and check what lies outside them. */
#include "base/path.h"
#include "base/url_secrets.h"
#include "check/across.h"
#include "check/policy.h"
#include "engine/command_network.h"
#include "engine/registry_run.h"
#include "engine/signature.h"
#include "engine/verify.h"

enum { MOST_NAMED = 8, MOST_IN_TITLE = 3 };

typedef struct {
    ckptcheck_result *result;
    Arena *arena; /* for the run; the registry itself is in the result's */
    const Options *options;
    RegistryList list;
    Registry *registry;
    Strings left_out; /* the names of releases in which --only selects nothing */
} RegistryCheck;

static const char *keep_shown(const RegistryCheck *check, const char *text)
{
    return text_clone(&check->result->arena, url_secrets_hidden(check->arena, text));
}

static Report *new_report(const RegistryCheck *check, const char *root)
{
    const Report report = {.mode = check->options->mode, .manifest_path = root, .dialect = "none", .root = root};
    return arena_copy(&check->result->arena, &report, 1, sizeof report);
}

/* So that every format shows it, and a program that reads only verdicts and findings sees the failure. */
static const Report *report_of_error(const RegistryCheck *check, const char *name, const ckptcheck_result *failed)
{
    Arena *kept = &check->result->arena;
    Report *report = new_report(check, failed->path);
    if (!report)
        return NULL;
    Recorder recorder = {.arena = kept, .kept = kept, .options = check->options, .report = report};
    Finding *finding = record_finding(&recorder, NULL, (Site){0}, RULE_NOTHING_VERIFIED, "%s could not be verified: %s",
                                      name, failed->error);
    finding->file = failed->unusable_manifest ? keep_shown(check, failed->unusable_manifest) : NULL;
    finding->line = failed->unusable_line;
    if (finding->file)
        report->manifest_path = finding->file;
    finding->hint = check->options->recursive ? "mend that or, if it is no release, pass --exclude"
                                              : "mend that, or leave this path out";
    policy_apply(kept, check->options, report);
    return report;
}

static void gather_releases(RegistryCheck *check, ckptcheck_result *results)
{
    Arena *kept = &check->result->arena;
    Registry *registry = check->registry;
    const FoundPlaces *found = &check->list.found.releases;
    RESERVE(kept, &registry->releases, found->count);
    for (size_t i = 0; i < found->count && !kept->failed; i++) {
        ckptcheck_result result = results[i];
        const char *name = keep_shown(check, name_in_registry(&check->list, &found->items[i]));
        if (!result.report && !result.error) {
            PUSH(check->arena, &check->left_out, name);
            continue;
        }
        result.path = keep_shown(check, found->items[i].place.path);
        result.error = result.error ? keep_shown(check, result.error) : NULL;
        ReleaseResult release = {name, result.path, result.error, result.report,
                                 check->options->baselines.count && !check->list.baselines[i].count};
        if (release.error)
            release.report = report_of_error(check, name, &result);
        results[registry->releases.count] = result;
        PUSH(kept, &registry->releases, release);
    }
}

/* ---- What lies outside the releases ---- */

static void note_not_checked(const RegistryCheck *check, const Strings *names, const char *why)
{
    if (names->count)
        PUSH(&check->result->arena, &check->registry->outside->not_checked,
             (NotChecked){keep_shown(check, text_list(check->arena, names, MOST_NAMED)), why});
}

static void note_places(const RegistryCheck *check, const FoundPlaces *places, const char *why)
{
    Strings names = {0};
    EACH (const FoundPlace, found, places)
        PUSH(check->arena, &names, name_in_registry(&check->list, found));
    note_not_checked(check, &names, why);
}

static void check_loose_files(const RegistryCheck *check, Recorder *recorder)
{
    Report *report = recorder->report;
    const ReleaseSearch *found = &check->list.found;
    EACH (const FoundPlace, file, &found->files)
        PUSH(check->arena, &report->unlisted, (UnlistedPath){.path = name_in_registry(&check->list, file)});
    EACH (const FoundPlace, link, &found->broken_links)
        PUSH(check->arena, &report->unlisted, (UnlistedPath){.path = name_in_registry(&check->list, link)});
    check_unlisted(recorder);
    report->unlisted.count = 0;
    for (size_t i = 0; i < report->release_findings.count; i++) {
        Finding *finding = report->release_findings.items[i];
        finding->message = text_format(check->arena, "%s is under no manifest, and was not checked", finding->path);
        finding->hint = "seal its folder with 'ckptcheck create', delete it, or pass --exclude";
    }
    EACH (const FoundPlace, link, &found->leaving_links) {
        const char *name = name_in_registry(&check->list, link);
        Site site = {CHECK_FILES, name, .shift = recorder->options->complete ? SEVERITY_AN_ERROR : SEVERITY_AS_RULED};
        record_finding(recorder, NULL, site, RULE_FILE_UNLISTED,
                       "%s is a link to a folder outside, which was not searched", name)
            ->hint = "pass --follow-symlinks if you trust it, or --exclude";
    }
}

static void check_removed_releases(const RegistryCheck *check, Recorder *recorder)
{
    EACH (const FoundPlace, release, &check->list.removed) {
        const char *name = release->place.from_top;
        record_finding(recorder, NULL, (Site){.check = CHECK_BASELINE, .path = name}, RULE_BASELINE_REMOVED,
                       "the release %s is published, but is no longer there", name);
    }
}

static bool may_need(const RegistryCheck *check, Allowance allowance)
{
    if (check->left_out.count || allowance_may_be_needed(&allowance, check->registry->outside))
        return true;
    /* With none left out, the two lists agree. */
    for (size_t i = 0; i < check->registry->releases.count; i++) {
        const ReleaseResult *release = &check->registry->releases.items[i];
        allowance.place = &check->list.found.releases.items[i].place;
        if (release->error || allowance_may_be_needed(&allowance, release->report))
            return true;
    }
    return false;
}

static void check_outside(const RegistryCheck *check)
{
    Arena *kept = &check->result->arena;
    Report *report = check->registry->outside;
    const ReleaseSearch *found = &check->list.found;
    Options options = *check->options;
    /* Nobody has signed them. */
    options.denied[RULE_FILE_UNLISTED] |= requires_signature(&options);
    options.allowed = allowances_at(check->arena, &options.allowed, &(RegistryPlace){report->root, NULL});
    Recorder recorder = {.arena = check->arena, .kept = kept, .options = &options, .report = report};
    report->is_outside_releases = true;
    check_loose_files(check, &recorder);
    check_removed_releases(check, &recorder);
    EACH (const Allowance, allowance, &options.allowed)
        if (!may_need(check, *allowance))
            note_unused_allowance(&recorder, allowance);
    for (size_t i = 0; i < report->release_findings.count; i++) {
        Finding *finding = report->release_findings.items[i];
        finding->file = finding->path ? path_join(check->arena, report->root, finding->path) : NULL;
    }
    note_not_checked(check, &check->left_out, "--only selects no entry there");
    note_places(check, &found->lookalikes, "no release: what is named like a manifest there is not one");
    note_places(check, &found->hidden_folders, "hidden folders and those of tools are not searched");
    note_places(check, &found->broken_links, "a link that leads nowhere");
    report_keep_findings(kept, report);
    policy_apply(kept, &options, report);
}

/* ---- The command ---- */

static bool has_unverified(const Registry *registry)
{
    EACH (const ReleaseResult, release, &registry->releases)
        if (release->error)
            return true;
    return false;
}

static void refuse_unmatched_names(const RegistryCheck *check)
{
    const Options *options = check->options;
    for (size_t i = 0; i < options->only.count && !has_unverified(check->registry); i++)
        if (!options->only_has_matched[i])
            refuse(check->result, "--only: no release has an entry '%s'", options->only.items[i]);
}

/* One path that yields nothing at all is a mistake in the command, as it is without --recursive. */
static void refuse_if_empty(const RegistryCheck *check, const Strings *paths)
{
    const Registry *registry = check->registry;
    const FoundPlaces *found = &check->list.found.releases;
    bool has_loose_files = false;
    for (size_t i = 0; i < registry->outside->findings.count; i++)
        has_loose_files |= registry->outside->findings.items[i]->rule == RULE_FILE_UNLISTED;
    if (paths->count == 1 && found->count == 1 && !found->items->place.from_top && registry->releases_unverified &&
        !has_loose_files)
        refuse(check->result, "%s", registry->releases.items->error);
}

static void check_registry(RegistryCheck *check, const Strings *paths)
{
    ckptcheck_result *result = check->result;
    Arena *kept = &result->arena;
    if (!list_releases(result, check->arena, paths, check->options, &check->list))
        return;
    ckptcheck_result *results = NEW_ARRAY(kept, ckptcheck_result, check->list.found.releases.count);
    const Registry registry = {.title = keep_shown(check, text_list(check->arena, paths, MOST_IN_TITLE)),
                               .outside =
                                   new_report(check, keep_shown(check, check->list.top ? check->list.top : "."))};
    check->registry = arena_copy(kept, &registry, 1, sizeof registry);
    if (kept->failed || check->arena->failed)
        return;
    run_releases(kept, &check->list, check->options, results);
    gather_releases(check, results);
    if (kept->failed || check->arena->failed)
        return;
    check_outside(check);
    registry_add_up(check->registry);
    refuse_unmatched_names(check);
    refuse_if_empty(check, paths);
    result->registry = check->registry;
    result->releases = results;
    result->report = registry.outside;
}

static void verify_registry(ckptcheck_result *result, const Strings *paths, const Options *given)
{
    Arena arena = {0};
    Options options = *given;
    options.only_has_matched = NEW_ARRAY(&arena, atomic_bool, options.only.count);
    if (!arena.failed)
        check_registry(&(RegistryCheck){.result = result, .arena = &arena, .options = &options}, paths);
    arena_discard(&arena, &result->arena);
}

static void verify(ckptcheck_result *result, const char *path, const Options *options)
{
    if (options->recursive) {
        verify_registry(result, &(Strings){&path, 1, 1}, options);
        return;
    }
    Report *report = accept_verify_options(result, options) ? verify_entries(result, path, options) : NULL;
    if (report)
        verify_conclude(result, options, report);
}

ckptcheck_result *ckptcheck_verify(const char *path, const ckptcheck_options *options)
{
    return run_command("verify", verify, path, options);
}

ckptcheck_result *ckptcheck_verify_many(const char *const *paths, size_t count, const ckptcheck_options *options)
{
    ckptcheck_result *result = result_new();
    if (!result)
        return NULL;
    Options values = options_copy(&result->arena, options, "verify");
    Strings given = {0};
    for (size_t i = 0; i < count; i++)
        PUSH(&result->arena, &given, paths[i] ? paths[i] : ".");
    Network network;
    command_network_open(&network, options, &values);
    if (!count)
        refuse(result, "no path was given");
    else if (!result->arena.failed)
        verify_registry(result, &given, &values);
    command_network_close(result, &values);
    result_settle(result);
    return result;
}

const ckptcheck_result *ckptcheck_result_release(const ckptcheck_result *result, size_t index)
{
    return result && result->registry && index < result->registry->releases.count ? &result->releases[index] : NULL;
}

const char *ckptcheck_result_path(const ckptcheck_result *release)
{
    return release ? release->path : NULL;
}
