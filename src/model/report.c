#include "model/report.h"

#include "base/text.h"

bool steps_contain(const Steps *steps, uint64_t step)
{
    size_t low = 0;
    for (size_t high = steps->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (steps->items[middle] < step)
            low = middle + 1;
        else
            high = middle;
    }
    return low < steps->count && steps->items[low] == step;
}

Finding *report_add_finding(Arena *arena, Report *report, EntryResult *result, const Finding *finding)
{
    Findings *findings = result ? &result->findings : &report->release_findings;
    Finding *copy = arena_copy(arena, finding, 1, sizeof *copy);
    return copy && PUSH(arena, findings, copy) ? copy : NULL;
}

void report_add_structure(Arena *arena, Report *report, const Structure *structure)
{
    PUSH(arena, &report->structures, structure);
    map_put_bytes(arena, &report->structures_by_key, &structure->key, sizeof structure->key, structure);
}

static const Column *adopt_column(Report *report, const Column *column)
{
    for (size_t i = 0; i < report->column_count; i++)
        if (text_is(report->columns[i].key, column->key))
            return &report->columns[i];
    if (report->column_count == MOST_COLUMNS)
        return NULL;
    report->columns[report->column_count] = *column;
    return &report->columns[report->column_count++];
}

void report_set_value(Arena *arena, Report *report, EntryResult *result, ColumnValue value)
{
    value.column = adopt_column(report, value.column);
    EACH (ColumnValue, earlier, &result->values) {
        if (earlier->column == value.column) {
            *earlier = value;
            return;
        }
    }
    if (value.column)
        PUSH(arena, &result->values, value);
}

typedef struct {
    Arena *arena;
    Arena scratch;
    Map copies;
    struct {
        const char *given, *kept;
    } last_detail[CHECK_COUNT]; /* most entries have the same as the one before */
} Keeper;

static void keep(Keeper *keeper, const char **text)
{
    if (*text)
        *text = text_clone(keeper->arena, *text);
}

/* For what many entries have in common: one copy serves them all. */
static void keep_once(Keeper *keeper, const char **text)
{
    const char *copy = *text ? map_get(&keeper->copies, *text) : NULL;
    if (*text && !copy) {
        copy = text_clone(keeper->arena, *text);
        map_put(&keeper->scratch, &keeper->copies, copy, copy);
    }
    *text = copy;
}

/* For what is often equal to a string that has been kept already. */
static void keep_like(Keeper *keeper, const char **text, const char *kept)
{
    if (*text && kept && text_is(*text, kept))
        *text = kept;
    else
        keep(keeper, text);
}

static void keep_findings(Keeper *keeper, const Findings *findings, const char *entry)
{
    for (size_t i = 0; i < findings->count; i++) {
        Finding *finding = findings->items[i];
        if (finding->is_kept)
            continue;
        finding->is_kept = true;
        keep_like(keeper, &finding->entry, entry);
        keep_like(keeper, &finding->path, entry);
        keep(keeper, &finding->message);
        keep(keeper, &finding->expected);
        keep(keeper, &finding->found);
        ByteRanges *ranges = &finding->ranges;
        if (ranges->count)
            ranges->items = arena_copy(keeper->arena, ranges->items, ranges->count, sizeof *ranges->items);
        keep_once(keeper, &finding->cause);
        keep_once(keeper, &finding->file);
        if (finding->hint != rule_info(finding->rule)->remedy)
            keep_once(keeper, &finding->hint);
    }
}

static void keep_verdicts(Keeper *keeper, EntryResult *result)
{
    for (CheckId id = 0; id < CHECK_COUNT; id++) {
        const char **detail = &result->checks[id].detail;
        if (*detail != keeper->last_detail[id].given) {
            keeper->last_detail[id].given = keeper->last_detail[id].kept = *detail;
            keep_once(keeper, &keeper->last_detail[id].kept);
        }
        *detail = keeper->last_detail[id].kept;
    }
    keep_findings(keeper, &result->findings, result->name);
}

static void keep_result(Keeper *keeper, EntryResult *result)
{
    keep(keeper, &result->name);
    keep(keeper, &result->source);
    keep_like(keeper, &result->scale, result->name);
    keep_once(keeper, &result->run.name);
    EACH (ColumnValue, value, &result->values)
        keep_once(keeper, &value->text);
    EACH (FileResult, file, &result->files) {
        keep_like(keeper, &file->path, result->name);
        keep_like(keeper, &file->listed_path, file->path);
        keep_once(keeper, &file->format);
    }
    if (result->weights) {
        keep_like(keeper, &result->weights->path, result->files.count ? result->files.items[0].path : NULL);
        keep_once(keeper, &result->weights->format);
    }
    keep_verdicts(keeper, result);
}

static void keep_baseline(Keeper *keeper, Baseline *baseline)
{
    keep(keeper, &baseline->path);
    keep(keeper, &baseline->label_folder);
    EACH (PublishedEntry, entry, &baseline->entries) {
        keep(keeper, &entry->name);
        EACH (PublishedFile, file, &entry->files)
            keep_like(keeper, &file->path, entry->name);
    }
}

void report_keep_results(Arena *arena, Report *report, size_t first)
{
    Keeper *keeper = &(Keeper){.arena = arena};
    for (size_t i = first; i < report->results.count; i++)
        keep_result(keeper, &report->results.items[i]);
    arena_discard(&keeper->scratch, arena);
}

void report_keep_findings(Arena *arena, Report *report)
{
    Keeper *keeper = &(Keeper){.arena = arena};
    EACH (EntryResult, result, &report->results)
        keep_verdicts(keeper, result);
    keep_findings(keeper, &report->release_findings, NULL);
    arena_discard(&keeper->scratch, arena);
}

void report_keep_release(Arena *arena, Report *report)
{
    Keeper *keeper = &(Keeper){.arena = arena};
    keep(keeper, &report->manifest_path);
    keep(keeper, &report->dialect);
    keep(keeper, &report->root);
    keep(keeper, &report->signature.path);
    keep(keeper, &report->signature.signer);
    keep(keeper, &report->signature.detail);
    keep(keeper, &report->label_folder);
    for (size_t i = 0; i < report->column_count; i++) {
        keep(keeper, &report->columns[i].key);
        keep(keeper, &report->columns[i].title);
    }
    /* A signature's findings go to the entries that list the files. */
    EACH (EntryResult, result, &report->results)
        if (result->findings.count)
            keep_verdicts(keeper, result);
    keep_findings(keeper, &report->release_findings, NULL);
    EACH (NotChecked, claim, &report->not_checked) {
        keep(keeper, &claim->what);
        keep_once(keeper, &claim->why);
    }
    EACH (UnlistedPath, unlisted, &report->unlisted) {
        keep(keeper, &unlisted->path);
        keep_once(keeper, &unlisted->unlistable);
    }
    EACH (Baseline, baseline, &report->baselines)
        keep_baseline(keeper, baseline);
    arena_discard(&keeper->scratch, arena);
}
