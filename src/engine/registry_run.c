#include "engine/registry_run.h"

#include "base/cpus.h"
#include "base/crew.h"
#include "base/path.h"
#include "base/pool.h"
#include "engine/command_network.h"
#include "engine/verify.h"
#include "observe/progress.h"
#include "store/local.h"
#include "store/remote.h"

/* A worker's own, those of the release that it has begun, and a share of those that wait open. */
enum { HANDLES_A_MEMBER = 12 };

typedef struct {
    const RegistryList *list;
    const Options *options;
    ckptcheck_result *results;
    Progress progress;
    atomic_size_t started;
    atomic_bool is_out_of_memory;
} RegistryRun;

/* A release inside this one answers for its own files. */
static bool is_in_inner_release(Arena *arena, const RegistryList *list, const FoundPlace *release, const char *path)
{
    for (path = path_dirname(arena, path); *path; path = path_dirname(arena, path))
        if (map_get(&list->found.releases_by_real, path_join(arena, release->real, path)))
            return true;
    return false;
}

static void drop_strays_of_inner_releases(Arena *arena, const RegistryList *list, const FoundPlace *release,
                                          Report *report)
{
    size_t kept = 0;
    bool starts_at_release = text_is(report->root, release->place.path);
    EACH (const UnlistedPath, unlisted, &report->unlisted)
        if (!starts_at_release || !is_in_inner_release(arena, list, release, unlisted->path))
            report->unlisted.items[kept++] = *unlisted;
    report->unlisted.count = kept;
}

static bool is_left_out(const Options *options, const Report *report)
{
    EACH (const EntryResult, result, &report->results)
        if (result->left_out != LEFT_OUT_BY_ONLY)
            return false;
    return report->results.count && !options->expect.count;
}

/* They are often most of a report, and only the checks across entries read them. */
static void forget_tensor_lists(Report *report)
{
    EACH (EntryResult, result, &report->results)
        result->weights = NULL;
    report->structures.items = NULL;
    report->structures.count = 0;
    report->structures_by_key = (Map){0};
}

static Options options_for_release(Arena *arena, RegistryRun *run, size_t index)
{
    Options options = *run->options;
    options.place = &run->list->found.releases.items[index].place;
    options.baselines = run->list->baselines[index];
    options.tensor_lists = arena;
    options.run_progress = &run->progress;
    options.allowed = allowances_at(arena, &options.allowed, options.place);
    /* Each would otherwise work out the same number again. */
    if (crew_size())
        options.jobs = crew_size();
    return options;
}

/* Only the reason outlives a release that has no report. */
static void keep_error_alone(RegistryRun *run, ckptcheck_result *result)
{
    const char *error = result->arena.failed ? result->arena.reason : result->error;
    if (result->arena.failed && !error)
        run->is_out_of_memory = true;
    ckptcheck_result kept = {.status = CKPTCHECK_ERROR};
    kept.error = error ? text_clone(&kept.arena, error) : NULL;
    if (result->unusable_manifest && !result->arena.failed) {
        kept.unusable_manifest = text_clone(&kept.arena, result->unusable_manifest);
        kept.unusable_line = result->unusable_line;
    }
    arena_free(&result->arena);
    *result = kept;
}

static void verify_release(RegistryRun *run, size_t index)
{
    const FoundPlace *release = &run->list->found.releases.items[index];
    ckptcheck_result *result = &run->results[index];
    run->started++;
    if (release->error || run->is_out_of_memory || options_are_cancelled(run->options)) {
        refuse(result, "%s", release->error ? release->error : "cancelled");
        result->status = CKPTCHECK_ERROR;
        return;
    }
    Arena scratch = {0};
    Options options = options_for_release(&scratch, run, index);
    Network network;
    network_open_apart(&network, &options);
    Report *report = verify_entries(result, release->place.path, &options);
    if (report && !scratch.failed && !is_left_out(&options, report)) {
        drop_strays_of_inner_releases(&scratch, run->list, release, report);
        verify_conclude(result, &options, report);
        forget_tensor_lists(report);
    }
    /* A stage that neither answers nor refuses has run out of memory. */
    result->arena.failed |= !report && !result->error;
    arena_discard(&scratch, &result->arena);
    command_network_close(result, &options);
    if (result->report)
        result_settle(result);
    if (!result->report)
        keep_error_alone(run, result);
}

/* Only the command's own thread may ask for the environment, and one release fills a link as well as several. */
static bool needs_network(const RegistryRun *run, size_t index)
{
    const Strings *baselines = &run->list->baselines[index];
    for (size_t i = 0; i < baselines->count; i++)
        if (is_url(baselines->items[i]))
            return true;
    const char *root = run->options->root;
    return is_url(run->list->found.releases.items[index].place.path) || (root && is_url(root));
}

static void verify_if_local(void *run, size_t index)
{
    if (!needs_network(run, index))
        verify_release(run, index);
}

static void serve(void *crew, size_t worker)
{
    (void)worker;
    crew_serve(crew);
}

static size_t choose_crew_size(Arena *owner, const Options *options)
{
    size_t wanted = (size_t)min_u64(options->jobs ? options->jobs : cpus_available(), MOST_WORKERS);
    Arena scratch = {0};
    Store *store = NULL;
    /* Any local store knows how many more files the process may open. */
    size_t handles = local_store_open(&scratch, "/", &store) ? SIZE_MAX : store->spare_handles;
    store_close(store);
    arena_discard(&scratch, owner);
    return (size_t)max_u64(min_u64(wanted, handles / HANDLES_A_MEMBER), 1);
}

/* What the releases that have not begun will add is not known, and is taken to be like the others. */
static void report_progress(uint64_t done, uint64_t total, void *context)
{
    const RegistryRun *run = context;
    size_t started = run->started;
    if (total)
        run->options->progress(done, total + total / started * (run->list->found.releases.count - started),
                               run->options->progress_context);
}

void run_releases(Arena *kept, const RegistryList *list, const Options *options, ckptcheck_result *results)
{
    size_t count = list->found.releases.count;
    RegistryRun run = {.list = list, .options = options, .results = results};
    const Options reporting = {.progress = options->progress ? report_progress : NULL, .progress_context = &run};
    progress_begin(&run.progress, &reporting, 0);
    Crew crew = {CREW_INITIALIZER, .size = choose_crew_size(kept, options), .task = verify_if_local, .context = &run,
                 .task_count = count};
    pool_run(crew.size, serve, &crew);
    crew_close(&crew);
    for (size_t i = 0; i < count; i++)
        if (needs_network(&run, i))
            verify_release(&run, i);
    progress_stop(&run.progress);

    if (options_are_cancelled(options))
        arena_fail(kept, "cancelled");
    kept->failed |= run.is_out_of_memory;
    for (size_t i = 0; i < count; i++)
        arena_adopt(kept, &results[i].arena);
}
