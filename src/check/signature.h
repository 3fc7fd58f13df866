/* The signature is valid, and the files are exactly those that it lists. */
#ifndef CKPTCHECK_CHECK_SIGNATURE_H
#define CKPTCHECK_CHECK_SIGNATURE_H

#include "check/record.h"
#include "model/signature.h"

/* After the entries have been checked. `signature` may be NULL. */
void check_signature(Recorder *recorder, const Signature *signature);

#endif
