/* What --allow, --deny and --strict make of the findings. Nothing else reads those options. */
#ifndef CKPTCHECK_CHECK_POLICY_H
#define CKPTCHECK_CHECK_POLICY_H

#include "model/report.h"

/* The one question that a check may ask, because a fault that is waived must hide nothing. `entry` may be NULL. */
bool policy_waives(const Options *options, RuleId rule, const char *path, const char *entry);

/* The last step: settles each severity, and derives the cells, the verdicts and the summary. */
void policy_apply(Arena *arena, const Options *options, Report *report);

#endif
