/* From entries to bound entries: each claim gets its file, and each file that names others gets those too. */
#include "base/path.h"
#include "names/classify.h"
#include "observe/folders.h"
#include "observe/plan.h"
#include "observe/signed_files.h"

/* A claim that names no file waits until its candidates have been read. */
typedef struct {
    size_t bound, binding;
    Jobs candidates;
} OpenChoice;

typedef struct {
    Plan *plan;
    VEC(OpenChoice) choices;
} Binder;

/* The manifest describes such a file, which says nothing of itself. */
static const Format tensor_table = {.name = "tensor-table"};

/* Every file here is the first member of its job. */
static const Job *job_of(const Binding *binding)
{
    return (const Job *)binding->file;
}

/* The scan writes into tensors, so the facts get their own copies of a table's. */
static void give_table(Plan *plan, Job *job, const Views *table)
{
    Inventory *inventory = NEW(plan->arena, Inventory);
    job->given_views = NEW(plan->arena, Views);
    if (!inventory || !job->given_views)
        return;
    *inventory = (Inventory){.format = &tensor_table, .format_name = tensor_table.name, .weights_at = "<root>"};
    EACH (const View, view, table) {
        Tensor *tensor = arena_copy(plan->arena, view->tensor, 1, sizeof *tensor);
        if (!tensor)
            return;
        tensor->scanned = !tensor->elements;
        inventory->elements = saturating_add(inventory->elements, tensor->elements);
        PUSH(plan->arena, &inventory->tensors, tensor);
        PUSH(plan->arena, job->given_views, dense_view(tensor, view->offset));
    }
    job->file.inventory = inventory;
}

static void attach(Binding *binding, const Entry *entry, Job *job)
{
    if (!job)
        return;
    binding->file = &job->file;
    if (job->file.path)
        binding->name = job->file.name;
    binding->respelled = binding->path && job->file.path && !text_is(binding->path, job->file.path);
    binding->path = job->file.path;
    plan_give_claim(job, binding->claim, entry);
}

static const char *path_beneath_root(Plan *plan, const FileClaim *claim)
{
    if (claim->locate == LOCATE_IN_FOLDER || !*claim->path)
        return NULL;
    if (claim->is_manifest && plan->manifest_path)
        return plan->manifest_path;
    if (claim->likelier_path && tree_resolve(&plan->tree, claim->likelier_path, false).node)
        return claim->likelier_path;
    const char *rest = plan->dropped_prefix ? path_beneath(claim->path, plan->dropped_prefix) : NULL;
    if (rest || !claim->folder || plan->options->mode == MODE_MANIFEST_ONLY)
        return rest ? rest : claim->path;
    /* The suggested folder may itself start above the root. */
    const char *joined = path_join(plan->arena, claim->folder, claim->path);
    rest = path_beneath(joined, path_basename(plan->tree.real_root));
    if (tree_resolve(&plan->tree, joined, false).node)
        return joined;
    return rest && tree_resolve(&plan->tree, rest, false).node ? rest : claim->path;
}

static void find_file(Binder *binder, const BoundEntry *bound, Binding *binding)
{
    Plan *plan = binder->plan;
    const FileClaim *claim = binding->claim;
    if (claim->locate == LOCATE_IN_FOLDER || claim->locate == LOCATE_BLOB) {
        OpenChoice choice = {plan->release->entries.count, bound->files.count, {0}};
        locate_candidates(plan, claim, &choice.candidates);
        for (size_t i = 0; i < choice.candidates.count; i++) {
            choice.candidates.items[i]->expected = claim->digest.known ? &claim->digest : NULL;
            if (claim->table)
                give_table(plan, choice.candidates.items[i], claim->table);
        }
        PUSH(plan->arena, &binder->choices, choice);
    } else if (plan->dropped_prefix && !path_beneath(claim->path, plan->dropped_prefix) && !path_escapes(claim->path)) {
        attach(binding, bound->entry, plan_absent(plan, claim->path, PRESENCE_ABOVE_ROOT, NULL));
    } else {
        attach(binding, bound->entry, plan_request(plan, binding->path, binding->role, true));
    }
}

static bool may_name_files(NameClass name)
{
    return format_has(name.format, FORMAT_NAMES_SHARDS) || name_has(name, NAME_MAY_NAME_DATA);
}

/* The files of an entry that --only leaves out are still listed. */
static void claim_unread(Plan *plan, const Binding *binding)
{
    const char *path = binding->path ? binding->path : binding->claim->path;
    Lookup lookup = *path ? tree_resolve(&plan->tree, path, true) : (Lookup){0};
    Node *node = lookup.node;
    if (binding->path && binding->claim->locate == LOCATE_PATH && !map_get(&plan->unselected_claims, lookup.path))
        map_put(plan->arena, &plan->unselected_claims, lookup.path, binding->claim);
    if (!node && binding->claim->locate == LOCATE_IN_FOLDER)
        node = tree_resolve(&plan->tree, path_join(plan->arena, "checkpoints", path), true).node;
    /* What an unread folder, index or ONNX model would list is not known. */
    if (node && node->kind == NODE_FOLDER)
        node->is_unexamined = true;
    else if (node && node->parent && may_name_files(binding->name))
        node->parent->is_unexamined = true;
}

static void bind_entry(Binder *binder, const Entry *entry)
{
    Plan *plan = binder->plan;
    const Options *options = plan->options;
    BoundEntry bound = {.entry = entry};
    if (plan->skips)
        bound.skip = plan->skips[plan->release->entries.count];
    RESERVE(plan->arena, &bound.files, entry->files.count);
    EACH (const FileClaim, claim, &entry->files) {
        Binding binding = {.claim = claim, .listing = claim, .path = path_beneath_root(plan, claim)};
        binding.name = classify(claim->path);
        binding.role = claim->role && claim->role != ROLE_OTHER ? claim->role : binding.name.role;
        if (claim->locate == LOCATE_IF_PRESENT &&
            (options->mode == MODE_MANIFEST_ONLY ||
             tree_resolve(&plan->tree, claim->path, false).presence == PRESENCE_MISSING))
            continue;
        if (options->mode != MODE_MANIFEST_ONLY && bound.skip)
            claim_unread(plan, &binding);
        else if (options->mode != MODE_MANIFEST_ONLY)
            find_file(binder, &bound, &binding);
        PUSH(plan->arena, &bound.files, binding);
    }
    PUSH(plan->arena, &plan->release->entries, bound);
}

static void note_claim(Plan *plan, const Entry *entry, const FileClaim *claim, const char *path)
{
    Lookup lookup = tree_resolve(&plan->tree, path, true);
    FirstClaim *first = map_get(&plan->first_claims, lookup.path);
    plan->release->has_files_elsewhere |= lookup.node && lookup.node->kind == NODE_FILE;
    if (first)
        first->is_shared |= first->entry != entry;
    else if ((first = arena_copy(plan->arena, &(FirstClaim){claim, entry, false}, 1, sizeof *first)))
        map_put(plan->arena, &plan->first_claims, lookup.path, first);
}

static size_t count_claims(const Manifest *manifest)
{
    size_t count = 0;
    for (size_t i = 0; i < manifest->entries.count; i++)
        count += manifest->entries.items[i]->files.count;
    return count;
}

void plan_note_claims(Plan *plan, const Manifest *manifest)
{
    if (plan->options->mode == MODE_MANIFEST_ONLY)
        return;
    map_reserve(plan->arena, &plan->first_claims, count_claims(manifest));
    for (size_t i = 0; i < manifest->entries.count && !plan->arena->failed; i++) {
        const Entry *entry = manifest->entries.items[i];
        EACH (const FileClaim, claim, &entry->files) {
            const char *path = path_beneath_root(plan, claim);
            if (plan->skips && plan->skips[i])
                claim_unread(plan, &(Binding){.claim = claim, .path = path, .name = classify(claim->path)});
            else if (claim->locate == LOCATE_PATH && path)
                note_claim(plan, entry, claim, path);
        }
    }
}

static void settle_choices(Binder *binder)
{
    Plan *plan = binder->plan;
    EACH (const OpenChoice, choice, &binder->choices) {
        BoundEntry *bound = &plan->release->entries.items[choice->bound];
        Binding *binding = &bound->files.items[choice->binding];
        Job *job = locate_choose(plan, binding->claim, &choice->candidates);
        binding->path = NULL;
        attach(binding, bound->entry, job);
        if (binding->path)
            tree_resolve(&plan->tree, binding->path, true);
    }
}

static void bind_reference(Binder *binder, BoundEntry *bound, Map *positions, size_t naming_index,
                           const Reference *reference)
{
    Plan *plan = binder->plan;
    const Binding *naming = &bound->files.items[naming_index];
    Binding binding = {
        .path = plan_reference_path(plan, naming->file, reference),
        .role = reference->is_shard ? ROLE_SHARD : ROLE_DATA,
        .named_by = naming->file,
        .reference = reference,
    };
    Job *job = plan_request(plan, binding.path, binding.role, true);
    binding.claim =
        arena_copy(plan->arena, &(FileClaim){.path = binding.path, .line = naming->claim->line}, 1, sizeof(FileClaim));
    if (!job || !binding.claim)
        return;
    const size_t *position = map_get(positions, job->file.path);
    Binding *listed = position ? &bound->files.items[*position] : NULL;
    if (listed && !listed->named_by && *position != naming_index) {
        listed->role = binding.role;
        listed->named_by = binding.named_by;
        listed->reference = reference;
        return;
    }
    const FileClaim *unselected = job->file.listing ? NULL : map_get(&plan->unselected_claims, job->file.path);
    if (unselected)
        binding.claim = unselected;
    binding.is_borrowed = job->file.listing != NULL;
    binding.listing = job->file.listing ? job->file.listing : binding.claim;
    attach(&binding, bound->entry, job);
    PUSH(plan->arena, &bound->files, binding);
}

static Map positions_by_path(Arena *arena, const BoundEntry *bound)
{
    Map positions = {0};
    for (size_t i = 0; i < bound->files.count; i++) {
        const size_t *position = arena_copy(arena, &i, 1, sizeof i);
        if (position && bound->files.items[i].path)
            map_put(arena, &positions, bound->files.items[i].path, position);
    }
    return positions;
}

static void bind_references(Binder *binder, BoundEntry *bound)
{
    Map positions = {0};
    size_t listed = bound->files.count;
    for (size_t i = 0; i < listed; i++) {
        const File *file = bound->files.items[i].file;
        if (!file || !file->inventory || file->damage || !file->inventory->references.count)
            continue;
        if (!positions.count)
            positions = positions_by_path(binder->plan->arena, bound);
        EACH (const Reference, reference, &file->inventory->references)
            bind_reference(binder, bound, &positions, i, reference);
    }
}

static bool is_absent(const BoundEntry *bound)
{
    size_t missing = 0;
    EACH (const Binding, binding, &bound->files) {
        /* A tokenizer that serves every scale is no sign that this one was downloaded. */
        bool is_aside = binding->role == ROLE_COMPANION || binding->role == ROLE_OTHER;
        bool is_common = binding->file && (binding->claim->is_common || (is_aside && job_of(binding)->is_shared));
        if (binding->claim->locate == LOCATE_IF_PRESENT || (is_common && binding->file->presence != PRESENCE_MISSING))
            continue;
        if (!binding->file || binding->file->presence != PRESENCE_MISSING)
            return false;
        missing++;
    }
    return missing > 0;
}

/* The files that an unreadable index or ONNX model names would show as strays. Its own error fails the run. */
static void excuse_neighbours(const Plan *plan, const BoundEntry *bound, const Job *job)
{
    if (!job || !job->node || job->file.presence != PRESENCE_UNREADABLE ||
        options_allow(plan->options, RULE_FILE_UNREADABLE, job->file.path, bound->entry->name))
        return;

    job->node->parent->is_unexamined |= may_name_files(job->file.name);
}

static void complete_entry(Binder *binder, BoundEntry *bound)
{
    const Plan *plan = binder->plan;
    /* Where neither the manifest nor the name gives a role, the content does, or an index that names the file. */
    EACH (Binding, binding, &bound->files) {
        const Job *job = job_of(binding);
        bool is_model =
            job && ((job->file.inventory && !job->file.inventory->may_be_no_model) || job->file.role == ROLE_SHARD);
        if (binding->role == ROLE_OTHER && is_model)
            binding->role = ROLE_CHECKPOINT;
        else if (job && job->given_views && !job->file.inventory)
            binding->role = ROLE_DATA;
        excuse_neighbours(plan, bound, job);
    }
    bind_references(binder, bound);
    bound->is_absent = is_absent(bound);
    if (plan->options->ignore_missing && bound->is_absent &&
        !strings_contain(&plan->options->expect, bound->entry->name))
        bound->skip = SKIP_ABSENT;
}

/*
 * --ignore-missing skips a shard that is an entry of its own. But an index with some of its shards is a model that is
 * partly there, so the index then answers for those that are not.
 */
static void claim_skipped_shards(BoundEntry *bound)
{
    bool has_shard = false;
    EACH (const Binding, binding, &bound->files)
        has_shard |= binding->named_by && binding->file->presence != PRESENCE_MISSING;
    EACH (Binding, binding, &bound->files)
        if (has_shard && binding->is_borrowed && binding->file->presence == PRESENCE_MISSING)
            binding->is_borrowed = false;
}

/* Before the last batch they only serve to explain what became of a file. */
static bool wants_strays(const Plan *plan)
{
    if (plan->leaves_strays || !plan->has_batches_to_come)
        return !plan->leaves_strays;
    EACH (const BoundEntry, bound, &plan->release->entries)
        EACH (const Binding, binding, &bound->files)
            if (binding->file && binding->file->presence != PRESENCE_READ)
                return true;
    return false;
}

void plan_observe(Plan *plan, const Manifest *manifest)
{
    Binder binder = {.plan = plan};
    RESERVE(plan->arena, &plan->release->entries, manifest->entries.count);
    if (plan->options->mode != MODE_MANIFEST_ONLY && !plan->jobs.count) {
        size_t claims = count_claims(manifest);
        map_reserve(plan->arena, &plan->jobs_by_path, claims);
        map_reserve(plan->arena, &plan->folders_by_path, claims / 2);
        RESERVE(plan->arena, &plan->jobs, claims);
        RESERVE(plan->arena, &plan->pending, claims);
        RESERVE(plan->arena, &plan->release->files, claims);
    }
    for (size_t i = 0; i < manifest->entries.count && !plan->arena->failed; i++) {
        bind_entry(&binder, manifest->entries.items[i]);
        /* The listing is in cache now. Without one, a folder is known only once all its files have been asked for. */
        if (!plan->release->lacks_listing)
            plan_enter_files(plan);
    }
    if (plan->options->mode == MODE_MANIFEST_ONLY || plan->arena->failed)
        return;
    plan_request_signed(plan);
    plan_read(plan);
    settle_choices(&binder);
    EACH (BoundEntry, bound, &plan->release->entries)
        complete_entry(&binder, bound);
    EACH (BoundEntry, bound, &plan->release->entries)
        if (plan->options->ignore_missing)
            claim_skipped_shards(bound);

    if (!plan->arena->failed && manifest->path && wants_strays(plan))
        plan_find_strays(plan, manifest);
}
