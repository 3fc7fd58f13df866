#include "report/folding.h"

#include "base/text.h"

enum { SHOWN_FAULTS = 10, SHOWN_NOTES = 2 };

static bool are_alike(const Finding *a, const Finding *b)
{
    return a->rule == b->rule && a->severity == b->severity && a->allowed == b->allowed &&
           text_is(a->cause ? a->cause : "", b->cause ? b->cause : "");
}

static Fold *find_fold(Folding *folding, const Finding *finding)
{
    for (size_t i = 0; i < folding->count; i++)
        if (are_alike(folding->folds[i].first, finding))
            return &folding->folds[i];
    return NULL;
}

/* A line that stands for one finding would save nothing. */
static bool is_folded(const Fold *fold)
{
    return fold && fold->total > fold->limit + 1;
}

Folding folding_of(const Report *report, Style style)
{
    Folding folding = {0};
    for (size_t i = 0; !style.verbose && i < report->findings.count; i++) {
        const Finding *finding = report->findings.items[i];
        Fold *fold = find_fold(&folding, finding);
        if (!fold && folding.count == MOST_FOLDS)
            continue;
        if (!fold) {
            fold = &folding.folds[folding.count++];
            *fold = (Fold){.first = finding, .limit = finding->severity == SEVERITY_NOTE ? SHOWN_NOTES : SHOWN_FAULTS};
        }
        if (fold->total >= fold->limit && fold->total - fold->limit < NAMED_IN_A_FOLD)
            fold->named[fold->total - fold->limit] = finding;
        fold->total++;
    }
    return folding;
}

bool folding_next(Folding *folding, const Finding *finding)
{
    Fold *fold = find_fold(folding, finding);
    folding->current = fold;
    return !is_folded(fold) || ++fold->seen <= fold->limit;
}

bool folding_ends(const Folding *folding)
{
    return is_folded(folding->current) && folding->current->seen == folding->current->limit;
}

FoldText describe_fold(const Folding *folding)
{
    const Fold *fold = folding->current;
    const char *cause = fold->first->cause;
    size_t hidden = fold->total - fold->limit;
    FoldText line;
    size_t length = (size_t)snprintf(line.text, sizeof line.text, "%s more of %s%s%.40s%s, %s in all",
                                     show_grouped(hidden).text, rule_info(fold->first->rule)->id, cause ? " (" : "",
                                     cause ? cause : "", cause ? ")" : "", show_grouped(fold->total).text);
    size_t named = 0;
    for (size_t i = 0; i < NAMED_IN_A_FOLD && fold->named[i]; i++) {
        const char *name = fold->named[i]->path ? fold->named[i]->path : fold->named[i]->entry;
        if (name)
            length +=
                (size_t)snprintf(line.text + length, sizeof line.text - length, "%s %.100s", named++ ? "," : ":", name);
    }
    snprintf(line.text + length, sizeof line.text - length, "%s (-v shows all)",
             named && named < hidden ? ", ..." : "");
    return line;
}
