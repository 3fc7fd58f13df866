/* A misfit between a config and its tensors, in words. */
#ifndef CKPTCHECK_CHECK_MISFIT_TEXT_H
#define CKPTCHECK_CHECK_MISFIT_TEXT_H

#include "architecture/architecture.h"
#include "model/rule.h"

typedef struct {
    RuleId rule;
    const char *fault;
    const char *outcome; /* what the loader would do */
    const char *hint;    /* NULL for the rule's own */
} MisfitText;

/* `config` and `weights` are what to call the two. */
MisfitText misfit_text(Arena *arena, const ConfigFit *fit, const Misfit *misfit, const char *config,
                       const char *weights);

#endif
