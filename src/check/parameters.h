/* Whether a model's element count says how large it is, for the check of scales across entries. */
#ifndef CKPTCHECK_CHECK_PARAMETERS_H
#define CKPTCHECK_CHECK_PARAMETERS_H

#include "check/check.h"

/* Of the entry's own model. Unknown for an adapter, packed weights, or a part of a model. */
Count count_parameters(const Checker *checker);

#endif
