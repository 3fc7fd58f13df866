/* The other files of each entry: its config, its companions, and the files that its model names. */
#include "base/path.h"
#include "engine/grouping.h"
#include "names/classify.h"
#include "names/stem.h"
#include "syntax/encoding.h"

/* `small.yaml` and `small_config.json` go with `small.pt`. */
static Draft *draft_by_prefix(Arena *arena, const ModelGroup *folder, const char *name)
{
    for (size_t length = strlen(name); length; length--) {
        Draft *draft =
            strchr("._-", name[length]) ? map_get(&folder->drafts_by_stem, text_copy(arena, name, length)) : NULL;
        if (draft)
            return draft;
    }
    return NULL;
}

static Draft *owner_of(Grouping *grouping, const char *path, bool *may_be_config)
{
    const char *own_folder = path_dirname(grouping->arena, path);
    const char *at = own_folder;
    while (*at && !map_get(&grouping->folders_by_path, at))
        at = path_dirname(grouping->arena, at);
    const ModelGroup *folder = map_get(&grouping->folders_by_path, at);
    bool is_beside = text_is(at, own_folder);
    /* Beside checkpoint folders, the other folders of a run are logs and the like. */
    if (!folder || !folder->drafts.count || (!*at && !is_beside && grouping->folders.count > 1))
        return NULL;
    Draft *named = is_beside ? draft_by_prefix(grouping->arena, folder, path_basename(path)) : NULL;
    *may_be_config = is_beside && (named || folder->drafts.count == 1);
    if (named || folder->drafts.count == 1)
        return named ? named : folder->drafts.items[0];
    /* `optimizer_500.pt` goes with `model_500.pt`. */
    return is_beside && classify(path).role == ROLE_COMPANION
               ? map_get(&folder->drafts_by_number, series_number(grouping->arena, path_stem(grouping->arena, path)))
               : NULL;
}

/* A config or tokenizer that belongs to no one entry serves those beside it; a tokenizer at the top serves all. */
static void share_file(Grouping *grouping, const char *path)
{
    const char *own_folder = path_dirname(grouping->arena, path);
    const ModelGroup *folder = map_get(&grouping->folders_by_path, own_folder);
    Role role = classify(path).role;
    if (role == ROLE_COMPANION ? name_has(classify(path), NAME_TRAINER_STATE)
                               : !folder || !name_has(classify(path), NAME_USUAL_CONFIG))
        return;
    const Drafts *served = folder ? &folder->drafts : *own_folder ? NULL : grouping->drafts;
    for (size_t i = 0; served && i < served->count; i++)
        add_member(grouping, served->items[i], plan_request(grouping->plan, path, ROLE_DATA, false), role);
}

static int config_precedence(Arena *arena, const Draft *draft, const char *path)
{
    const char *name = path_basename(path);
    if (!name_has(classify(name), NAME_CONFIG_ENDING) || classify(name).role != ROLE_OTHER)
        return 0;
    if (starts_with_nocase(name, "config."))
        return ends_with_nocase(name, ".json") ? 4 : 5;
    if (name_has(classify(name), NAME_USUAL_CONFIG))
        return 3;
    if (text_is(path_stem(arena, name), model_stem(arena, draft->model->file.path)))
        return 2;
    return contains_any_nocase(name, "config hparams") && !contains_any_nocase(name, "processor quantiz tokenizer");
}

static void assign_files(Grouping *grouping)
{
    for (size_t i = 0; i < grouping->paths.count; i++) {
        const char *path = grouping->paths.items[i];
        bool may_be_config = false;
        if (map_get(&grouping->taken, path))
            continue;
        Draft *draft = owner_of(grouping, path, &may_be_config);
        if (!draft) {
            share_file(grouping, path);
            continue;
        }
        /* Asked for with no wants, until it is known which of them is the config. */
        Job *job = plan_request(grouping->plan, path, ROLE_DATA, false);
        int best = draft->config ? config_precedence(grouping->arena, draft, draft->config->file.path) : 0;
        if (may_be_config && config_precedence(grouping->arena, draft, path) > best) {
            add_member(grouping, draft, draft->config, ROLE_OTHER);
            draft->config = job;
        } else {
            add_member(grouping, draft, job, classify(path).role == ROLE_COMPANION ? ROLE_COMPANION : ROLE_OTHER);
        }
    }
}

static void add_references(Grouping *grouping, Draft *draft, const File *file)
{
    for (size_t i = 0; file->inventory && !file->damage && i < file->inventory->references.count; i++) {
        const Reference *reference = &file->inventory->references.items[i];
        Role role = reference->is_shard ? ROLE_SHARD : ROLE_DATA;
        Job *job = plan_request(grouping->plan, plan_reference_path(grouping->plan, file, reference), role, false);
        if (job)
            PUSH(grouping->arena, &draft->others, (Member){job, role, file});
    }
}

/* With no index, only the names tell that a shard is missing. The first gap is listed, and its check stops the run. */
static void add_missing_shard(Grouping *grouping, Draft *draft, const char *path)
{
    const char *number = shard_number_in(path);
    const char *rest = number ? strstr(number, "-of-") : NULL;
    const char *total_at = rest ? rest + strlen("-of-") : "";
    uint64_t total;
    /* `epoch-3-of-10` is no shard. */
    if (*total_at != '0' || !parse_digits(&total_at, &total) ||
        !map_add(grouping->arena, &grouping->shard_sets,
                 text_format(grouping->arena, "%.*s%s", (int)(number - path), path, rest)))
        return;
    uint64_t present = 0;
    const char *first_gap = NULL;
    /* Some writers count from 0. */
    for (uint64_t i = 0; i <= total && (i < 2 || !first_gap); i++) {
        const char *shard = text_format(grouping->arena, "%.*s%0*llu%s", (int)(number - path), path,
                                        (int)(rest - number), (unsigned long long)i, rest);
        bool is_there = tree_resolve(&grouping->plan->tree, shard, false).presence != PRESENCE_MISSING;
        present += is_there;
        first_gap = i && !is_there ? shard : NULL;
        if (grouping->arena->failed)
            return;
    }
    if (first_gap && present < total)
        add_member(grouping, draft, plan_request(grouping->plan, first_gap, ROLE_SHARD, false), ROLE_SHARD);
}

/* A config that is no one entry's own is compared with none, but must parse. */
static bool is_further_config(const Draft *draft, const Member *member)
{
    const char *path = member->job->file.path;
    const char *name = *draft->folder ? path_beneath(path, draft->folder) : path;
    return name && name_has(classify(name), NAME_USUAL_CONFIG);
}

static void expose_broken_configs(Draft *draft)
{
    EACH (Member, member, &draft->others)
        if (is_further_config(draft, member) && member->job->file.damage)
            member->role = ROLE_CONFIG;
}

static void request_members(Grouping *grouping, Draft *draft)
{
    size_t count = draft->others.count;
    add_missing_shard(grouping, draft, draft->model->file.path);
    add_references(grouping, draft, &draft->model->file);
    if (draft->config)
        plan_request(grouping->plan, draft->config->file.path, ROLE_CONFIG, false);
    for (size_t i = 0; i < count; i++) {
        Member member = draft->others.items[i];
        bool is_parsed = name_has(member.job->file.name, NAME_TRAINER_STATE) || is_further_config(draft, &member);
        plan_request(grouping->plan, member.job->file.path, is_parsed ? ROLE_CONFIG : member.role, false);
        add_references(grouping, draft, &member.job->file);
        if (member.role == ROLE_CHECKPOINT)
            add_missing_shard(grouping, draft, member.job->file.path);
    }
}

bool gather_members(Grouping *grouping)
{
    Plan *plan = grouping->plan;
    Drafts *drafts = grouping->drafts;
    assign_files(grouping);
    for (size_t i = 0; i < drafts->count; i++)
        request_members(grouping, drafts->items[i]);
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const char *path = plan->jobs.items[i]->file.path;
        if (strchr(path, '\\') || !require_utf8(path, strlen(path), &(Fault){0}))
            return fail(
                grouping->fault, FAULT_MALFORMED,
                "a manifest cannot list %.250s: its name has a backslash or is not UTF-8; rename it, or pass --exclude",
                path);
    }
    plan_read(plan);
    for (size_t i = 0; i < drafts->count; i++)
        expose_broken_configs(drafts->items[i]);
    return !plan->arena->failed;
}
