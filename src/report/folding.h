/* Folds a long run of like findings into its first few and a count. Alike are those of one rule, severity and cause. */
#ifndef CKPTCHECK_REPORT_FOLDING_H
#define CKPTCHECK_REPORT_FOLDING_H

#include "report/report.h"

enum { MOST_FOLDS = 200, NAMED_IN_A_FOLD = 3 };

typedef struct {
    const Finding *first;
    size_t total, seen;
    size_t limit;                          /* how many are shown, if they are folded */
    const Finding *named[NAMED_IN_A_FOLD]; /* the first that are not */
} Fold;

typedef struct {
    Fold folds[MOST_FOLDS];
    size_t count;
    const Fold *current;
} Folding;

typedef struct {
    char text[600];
} FoldText;

/* With -v it folds nothing. */
Folding folding_of(const Report *report, Style style);

/* Moves on to the report's next finding, and returns whether it is shown. */
bool folding_next(Folding *folding, const Finding *finding);

/* Whether that finding is the last to be shown of a kind that has more. */
bool folding_ends(const Folding *folding);

/* For those, as untrusted text: "4,990 more of file-missing, 5,000 in all: a, b, c, ..." */
FoldText describe_fold(const Folding *folding);

#endif
