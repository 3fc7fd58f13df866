#include "observe/plan.h"

#include <errno.h>

#include "base/path.h"
#include "names/classify.h"
#include "observe/read_files.h"
#include "store/local_path.h"
#include "store/remote.h"

bool plan_open(Plan *plan, Arena *arena, const Options *options, const char *root, Fault *fault)
{
    *plan = (Plan){.arena = arena, .options = options};
    int error = tree_open(&plan->tree, arena, options, root);
    if (error)
        return fail(fault, FAULT_IO, "cannot open the folder %.250s: %s", root, show_errno(error).text);
    const Store *store = plan->tree.store;
    Release release = {.root = store->is_remote ? store->real_root : root,
                       .is_remote = store->is_remote,
                       .lacks_listing = store->lacks_listing};
    plan->release = arena_copy(arena, &release, 1, sizeof release);
    return plan->release != NULL;
}

void plan_close(Plan *plan)
{
    tree_close(&plan->tree);
}

Job *plan_absent(Plan *plan, const char *path, Presence presence, const char *detail)
{
    Job *job = NEW(plan->arena, Job);
    if (job)
        job->file = (File){.path = path, .name = classify(path ? path : ""), .presence = presence, .detail = detail};
    return job;
}

void plan_give_claim(Job *job, const FileClaim *claim, const Entry *entry)
{
    job->algorithms |= 1U << claim->digest.algorithm;
    job->is_shared |= job->file.listing && job->file.lister != entry;
    if (job->file.listing)
        return;
    job->file.listing = claim;
    job->file.lister = entry;
    job->expected = claim->digest.known ? &claim->digest : NULL;
}

void plan_queue(Plan *plan, Job *job)
{
    if (job->node && !job->is_pending)
        job->is_pending = PUSH(plan->arena, &plan->pending, job);
}

static Job *add_job(Plan *plan, const Lookup *lookup)
{
    Job *job = plan_absent(plan, lookup->path, lookup->presence, lookup->detail);
    if (!job || !PUSH(plan->arena, &plan->jobs, job))
        return NULL;
    PUSH(plan->arena, &plan->release->files, &job->file);
    job->algorithms = plan->algorithms;
    map_put(plan->arena, &plan->jobs_by_path, lookup->path, job);
    const FirstClaim *first = map_get(&plan->first_claims, lookup->path);
    if (first) {
        plan_give_claim(job, first->claim, first->entry);
        job->is_shared = first->is_shared;
    }
    if (lookup->node && lookup->node->kind == NODE_FILE) {
        job->node = lookup->node;
        plan_queue(plan, job);
    } else if (lookup->node) {
        job->file.presence = PRESENCE_UNREADABLE;
        job->file.detail = lookup->node->kind == NODE_FOLDER ? "it is a folder" : "it is a pipe, socket or device";
    }
    return job;
}

static unsigned wants_of(const File *file, Role role)
{
    if (role_holds_weights(role))
        return WANT_MODEL;
    return role == ROLE_CONFIG || name_has(file->name, NAME_DOCUMENT) ? WANT_CONFIG : 0;
}

static Job *request(Plan *plan, Lookup lookup, Role role)
{
    Job *job = map_get(&plan->jobs_by_path, lookup.path);
    if (!job)
        job = add_job(plan, &lookup);
    if (!job)
        return NULL;
    role = role ? role : job->file.name.role;
    if (!job->file.role || role_holds_weights(role))
        job->file.role = role;
    unsigned wants = wants_of(&job->file, role) & ~job->wants;
    /* A file that was read for less is read again, unless that could show nothing new. */
    bool is_settled = job->file.config || job->file.inventory;
    if (wants && !is_settled)
        plan_queue(plan, job);
    job->wants |= wants;
    return job;
}

Job *plan_request(Plan *plan, const char *path, Role role, bool claim)
{
    return request(plan, tree_resolve(&plan->tree, path, claim), role);
}

int plan_path_beneath_root(Plan *plan, const char *path, const char **beneath)
{
    *beneath = NULL;
    if (is_url(path)) {
        *beneath = path_beneath(path, plan->tree.real_root);
        return 0;
    }
    char real[PATH_MAX];
    const char *folder = path_dirname(plan->arena, path);
    int error = local_real_path(*folder ? folder : ".", real);
    if (error)
        return error == ENOENT || error == ENOTDIR ? 0 : error;
    *beneath = path_beneath(path_join(plan->arena, real, path_basename(path)), plan->tree.real_root);
    return 0;
}

Job *plan_request_named(Plan *plan, const char *path, Role role)
{
    const char *beneath;
    int error = plan_path_beneath_root(plan, path, &beneath);
    if (plan->tree.store->is_remote)
        return beneath ? plan_request(plan, beneath, role, false) : plan_absent(plan, path, PRESENCE_MISSING, NULL);
    Lookup lookup =
        error ? (Lookup){.presence = PRESENCE_UNREADABLE, .detail = text_clone(plan->arena, show_errno(error).text)}
              : tree_resolve_named(&plan->tree, path);
    lookup.path = beneath ? beneath : path;
    return request(plan, lookup, role);
}

const char *plan_reference_path(Plan *plan, const File *naming, const Reference *reference)
{
    const char *path = path_normalise(plan->arena, reference->path, true);
    return *path == '/' ? path : path_join(plan->arena, path_dirname(plan->arena, naming->path), path);
}

static void follow_references(Plan *plan, const File *file)
{
    if (!file->inventory || file->damage || file->presence != PRESENCE_READ)
        return;
    EACH (const Reference, reference, &file->inventory->references) {
        Job *job = plan_request(plan, plan_reference_path(plan, file, reference),
                                reference->is_shard ? ROLE_SHARD : ROLE_DATA, false);
        if (!job || reference->is_shard || !job->node || &job->file == file)
            continue;
        if (!job->given_views)
            job->given_views = NEW(plan->arena, Views);
        EACH (const View, view, &reference->views)
            if (job->given_views)
                PUSH(plan->arena, job->given_views, *view);
        if (!job->given_spans)
            job->given_spans = NEW(plan->arena, Spans);
        for (size_t i = 0; job->given_spans && i < reference->spans.count; i++)
            PUSH(plan->arena, job->given_spans, reference->spans.items[i]);
        plan_queue(plan, job);
    }
}

/* A model that may name data files has to go before them, and their names could be anything that promises no format. */
static Jobs next_round(Plan *plan)
{
    Jobs round = plan->pending;
    plan->pending = (Jobs){0};
    bool data_waits = false;
    for (size_t i = 0; i < round.count && !data_waits; i++)
        data_waits = name_has(round.items[i]->file.name, NAME_MAY_NAME_DATA);
    if (!data_waits)
        return round;
    size_t kept = 0;
    for (size_t i = 0; i < round.count; i++) {
        Job *job = round.items[i];
        if (job->file.name.format || name_has(job->file.name, NAME_MAY_NAME_DATA))
            round.items[kept++] = job;
        else
            PUSH(plan->arena, &plan->pending, job);
    }
    round.count = kept;
    return round;
}

/* Keeps what the plan knows of a file, and drops what an earlier reading found. */
static void forget_facts(Job *job)
{
    const File *file = &job->file;
    job->file = (File){
        .path = file->path,
        .name = file->name,
        .role = file->role,
        .listing = file->listing,
        .lister = file->lister,
        .folder = file->folder,
        .model = file->model,
        .inventory = job->given_views ? file->inventory : NULL,
    };
}

void plan_read(Plan *plan)
{
    plan->tree.facts = plan->arena;
    for (Jobs round; (round = next_round(plan)).count && !plan->arena->failed;) {
        for (size_t i = 0; i < round.count; i++) {
            Job *job = round.items[i];
            job->is_pending = false;
            forget_facts(job);
        }
        read_files(&plan->tree, round.items, round.count);
        Jobs naming = {0};
        for (size_t i = 0; i < round.count; i++) {
            if (!round.items[i]->given_views && round.items[i]->file.inventory)
                PUSH(plan->arena, &naming, round.items[i]);
            else if (round.items[i]->given_views)
                round.items[i]->given_views->count = 0;
            round.items[i]->given_spans = NULL;
        }
        for (size_t i = 0; i < naming.count; i++)
            follow_references(plan, &naming.items[i]->file);
    }
}
