#include "check/across.h"

static void (*const checks[])(Recorder *) = {find_series,      check_expectations, check_steps,  check_duplicates,
                                             check_structures, check_stale,        check_scales, check_baselines,
                                             check_unlisted,   check_undeclared};

void check_across(Recorder *recorder)
{
    for (size_t i = 0; i < COUNT_OF(checks) && !recorder->arena->failed && !recorder->kept->failed; i++)
        checks[i](recorder);
}
