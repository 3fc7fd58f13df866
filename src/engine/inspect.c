/* inspect: observe one file under a manifest that claims nothing about it. */
#include "base/path.h"
#include "check/check.h"
#include "engine/engine.h"
#include "layout/layout.h"
#include "observe/plan.h"
#include "store/local_path.h"

/* What the weights hold, what a pickle names, a hidden token, and a part that is absent beside it, are no failure. */
static bool stops_inspection(const Finding *finding)
{
    if (finding->rule == RULE_FORMAT_UNRECOGNISED)
        return true;
    return finding->severity == SEVERITY_ERROR && finding->check != CHECK_WEIGHTS &&
           finding->rule != RULE_PICKLE_DANGEROUS_IMPORT && finding->rule != RULE_SECRET_EXPOSED &&
           finding->rule != RULE_PART_MISSING;
}

static Inspection *describe(Arena *arena, const char *path, const Release *release, const Report *report)
{
    const BoundEntry *bound = release->entries.items;
    Inspection *inspection =
        arena_copy(arena, &(Inspection){.path = path, .file = bound->files.items[0].file}, 1, sizeof *inspection);
    if (!inspection)
        return NULL;
    Map seen = {0};
    EACH (const Binding, binding, &bound->files) {
        const Inventory *inventory = binding->file->inventory;
        for (size_t i = 0; inventory && !binding->file->damage && i < inventory->tensors.count; i++)
            PUSH(arena, &inspection->tensors, inventory->tensors.items[i]);
        for (size_t i = 0; inventory && i < inventory->imports.count; i++)
            if (map_add(arena, &seen, inventory->imports.items[i].name))
                PUSH(arena, &inspection->imports, inventory->imports.items[i]);
    }
    for (size_t i = 0; i < report->findings.count; i++) {
        Finding *finding = report->findings.items[i];
        if (!stops_inspection(finding))
            continue;
        /* The usual remedies speak of a manifest. */
        finding->hint = finding->hint == rule_info(finding->rule)->remedy ? NULL : finding->hint;
        finding->severity = SEVERITY_ERROR;
        PUSH(arena, &inspection->findings, finding);
    }
    return inspection;
}

static void observe_and_describe(ckptcheck_result *result, Plan *plan, const char *path)
{
    Arena *arena = &result->arena;
    const Job *job = plan_request_named(plan, path, ROLE_CHECKPOINT);
    Manifest *manifest = NEW(arena, Manifest);
    Entry *entry = NEW(arena, Entry);
    if (!job || !manifest || !entry)
        return;
    /* As if a digest vouched for it, so that unknown content is called unrecognised whatever its name. */
    FileClaim claim = {.path = job->file.path, .role = ROLE_CHECKPOINT, .digest_is_malformed = true};
    entry->name = claim.path;
    if (!PUSH(arena, &entry->files, claim) || !PUSH(arena, &manifest->entries, entry))
        return;
    plan_observe(plan, manifest);
    layout_release(plan);
    if (arena->failed)
        return;
    if (job->file.presence != PRESENCE_READ) {
        refuse(result, "cannot read %s: %s", path, job->file.detail ? job->file.detail : "it is not there");
        return;
    }
    result->report = check_release(arena, plan->options, manifest, NULL, plan->release, false);
    if (result->report)
        result->inspection = describe(arena, path, plan->release, result->report);
}

static void inspect(ckptcheck_result *result, const char *path, const Options *given)
{
    const Options options = {.follow_symlinks = given->follow_symlinks,
                             .jobs = given->jobs,
                             .no_pairing = given->no_pairing,
                             .progress = given->progress,
                             .progress_context = given->progress_context,
                             .cancelled = given->cancelled};
    LocalStatus status;
    int error = local_look(path, FOLLOW_LINK, &status);
    if (error) {
        refuse(result, "cannot open %s: %s", path, show_errno(error).text);
        return;
    }
    if (status.kind != NODE_FILE) {
        refuse(result, "cannot inspect %s: it is %s", path,
               status.kind == NODE_FOLDER ? "a folder; name a file in it, or use 'ckptcheck verify'"
                                          : "not a regular file");
        return;
    }
    Plan plan;
    Fault fault = {0};
    const char *folder = path_dirname(&result->arena, path);
    if (plan_open(&plan, &result->arena, &options, *folder ? folder : ".", &fault))
        observe_and_describe(result, &plan, path);
    refuse_for(result, NULL, &fault);
    plan_close(&plan);
}

ckptcheck_result *ckptcheck_inspect(const char *file, const ckptcheck_options *options)
{
    return run_command(inspect, file, options);
}
