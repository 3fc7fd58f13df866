/* merge: join the results of `verify --shard`, then check across them and apply the policy, as one run does. */
#include "merge/merge.h"

#include "check/across.h"
#include "engine/engine.h"
#include "store/local_path.h"

/* What the last checks and the policy read. No other is set, so a report cannot have the merge open a file. */
static const char last_options[] = "quick lfs-pointers manifest-only complete strict allow deny expect expect-step "
                                   "expect-steps scale-key step-key";

static bool restore_options(ckptcheck_result *result, const Merge *merge, ckptcheck_options *restored)
{
    for (size_t i = 0; i < merge->first.options.count; i++) {
        const char *option = merge->first.options.items[i];
        const char *name = text_copy(merge->arena, option, span_until(option, '='));
        const char *value = strchr(option, '=') ? strchr(option, '=') + 1 : NULL;
        const char *complaint = word_in(name, last_options) ? ckptcheck_options_set(restored, name, value) : NULL;
        if (complaint) {
            refuse(result, "%s: %s", merge->first_path, complaint);
            return false;
        }
    }
    return true;
}

static bool add_report(ckptcheck_result *result, Merge *merge, const char *path)
{
    Arena scratch = {0};
    Fault fault = {0};
    size_t length = 0;
    const uint8_t *bytes = local_read_all(&scratch, path, FOLLOW_LINK, LIMIT_REPORT_BYTES, &length, &fault);
    MemorySource memory = memory_source(bytes, length);
    bool is_added = bytes && merge_add(merge, path, &memory.source, &fault);
    arena_discard(&scratch, merge->arena);
    refuse_for(result, path, &fault);
    LocalStatus status;
    if (is_added && local_look(path, FOLLOW_LINK, &status) == 0)
        PUSH(merge->kept, &merge->report->inputs, (FileId){status.device, status.inode});
    return is_added;
}

static void merge_reports(ckptcheck_result *result, const char *const *paths, size_t count)
{
    Arena arena = {0};
    Fault fault = {0};
    Merge merge = {.arena = &arena, .kept = &result->arena};
    ckptcheck_options restored = {0};
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = add_report(result, &merge, paths[i]);
    is_sound = is_sound && merge_finish(&merge, &fault) && restore_options(result, &merge, &restored);
    refuse_for(result, NULL, &fault);
    arena_discard(&arena, &result->arena);
    if (is_sound && !result->arena.failed) {
        merge.report->mode = restored.values.mode;
        conclude_report(&result->arena, &restored.values, merge.report);
        result->report = merge.report;
    }
    arena_discard(&restored.arena, &result->arena);
}

ckptcheck_result *ckptcheck_merge(const char *const *reports, size_t count)
{
    ckptcheck_result *result = result_new();
    if (result) {
        merge_reports(result, reports, count);
        result_settle(result);
    }
    return result;
}
