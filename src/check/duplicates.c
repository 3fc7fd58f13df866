/* Different steps or scales that share one set of weights. */
#include "check/check.h"
#include "names/scale.h"
#include "names/stem.h"

typedef struct {
    Digest weights;
    VEC(EntryResult *) members;
} Group;

/* A file that failed its own checks has been reported, and is compared with nothing. */
static const Digest *trusted_digest(const Checker *checker, const Binding *binding)
{
    Trust trust = *trust_of(checker, binding);
    if (binding->file && (trust == TRUST_NONE || (trust != TRUST_POINTER && binding->file->content != CONTENT_OTHER)))
        return NULL;
    const Digest *found = binding->file ? &file_identity(binding->file, trust == TRUST_POINTER)->sha256 : NULL;
    return found && found->known ? found : &binding->claim->sha256;
}

/* Indexes and ONNX graphs are equal across steps, so the sum takes in the files that they name. */
static Digest weights_identity(const Checker *checker)
{
    Digest sum = {0};
    bool has_shards = first_with_role(checker->bound, ROLE_SHARD) != NULL;
    EACH (const Binding, binding, &checker->bound->files) {
        bool is_loose_shard = shard_number_in(binding->claim->path) && is_same_model(checker, binding);
        if (has_shards ? binding->role != ROLE_SHARD
                       : binding->role != ROLE_DATA && !is_loose_shard && !is_part_of_model(checker, binding))
            continue;
        const Digest *digest = trusted_digest(checker, binding);
        if (!digest || !digest->known || format_has(binding->name.format, FORMAT_NAMES_SHARDS))
            return (Digest){0};
        sum.known = true;
        for (size_t i = 0; i < DIGEST_BYTES; i++)
            sum.bytes[i] = (uint8_t)(sum.bytes[i] + digest->bytes[i]);
    }
    return sum;
}

static bool should_differ(const Entry *a, const Entry *b)
{
    Count a_step = entry_step(a);
    Count b_step = entry_step(b);
    const Doc *a_scale = a->stated[TOPIC_SCALE];
    const Doc *b_scale = b->stated[TOPIC_SCALE];
    if (a_step.known && b_step.known && a_step.value != b_step.value)
        return true;
    if (!a_scale || !b_scale || statements_agree(TOPIC_SCALE, a_scale, b_scale))
        return false;
    /* A model with no step that copies one with a step is the final or best one, unless both are named for sizes. */
    return a_step.known == b_step.known || (scale_rank(a_scale->text).known && scale_rank(b_scale->text).known);
}

static bool are_neighbours(const Training *a, const Training *b)
{
    return a && b && a->behaviour == b->behaviour && b->position == a->position + 1;
}

static void check_group(Checker *checker, const Group *group)
{
    const Entry *previous = group->members.items[0]->bound->entry;
    EntryResult *second = NULL;
    Strings names = {0};
    bool all_neighbours = true;
    PUSH(checker->arena, &names, previous->name);
    for (size_t i = 1; i < group->members.count; i++) {
        const Entry *entry = group->members.items[i]->bound->entry;
        if (!should_differ(previous, entry)) {
            previous = entry_step(previous).known ? previous : entry;
            continue;
        }
        all_neighbours &= are_neighbours(previous->training, entry->training);
        second = second ? second : group->members.items[i];
        PUSH(checker->arena, &names, entry->name);
        previous = entry;
    }
    if (!second)
        return;
    focus_on(checker, second);
    const Binding *model = first_with_role(second->bound, ROLE_CHECKPOINT);
    Site site = {CHECK_MANIFEST, model->path,
                 model->claim->sha256_line ? model->claim->sha256_line : model->claim->line,
                 all_neighbours ? SEVERITY_ONLY_A_NOTE : SEVERITY_AS_RULED};
    Finding *finding = flag(checker, site, RULE_DUPLICATE_CHECKPOINT, "%s entries have the same weights: %s",
                            grouped(checker, names.count), text_list(checker->arena, &names, 10));
    if (all_neighbours)
        finding->hint = "this is normal if no update fell between these steps";
}

void check_duplicates(Checker *checker)
{
    Map by_weights = {0};
    VEC(Group *) groups = {0};
    EACH (EntryResult, result, &checker->report->results) {
        focus_on(checker, result);
        const Entry *entry = checker->entry;
        bool has_claim = entry_step(entry).known || entry->stated[TOPIC_SCALE];
        if (!has_claim || result->bound->skip || (entry->training && entry->training->is_final) ||
            !first_with_role(result->bound, ROLE_CHECKPOINT))
            continue;
        Digest weights = weights_identity(checker);
        Group *group = weights.known ? map_get_bytes(&by_weights, weights.bytes, DIGEST_BYTES) : NULL;
        if (weights.known && !group) {
            group = arena_copy(checker->arena, &(Group){.weights = weights}, 1, sizeof *group);
            if (group && PUSH(checker->arena, &groups, group))
                map_put_bytes(checker->arena, &by_weights, group->weights.bytes, DIGEST_BYTES, group);
        }
        if (group)
            PUSH(checker->arena, &group->members, result);
    }
    for (size_t i = 0; i < groups.count; i++)
        if (groups.items[i]->members.count > 1)
            check_group(checker, groups.items[i]);
}
