/* Findings that the manifest records. They can only add to a report: whether one is allowed is for this run to say. */
#ifndef CKPTCHECK_CHECK_WAIVED_H
#define CKPTCHECK_CHECK_WAIVED_H

#include "check/check.h"

/* For each entry, after its other checks. */
void check_waived(Checker *checker);

/* After the checks across entries, which may have made a recorded finding themselves. */
void drop_recorded_and_seen(Recorder *recorder);

#endif
