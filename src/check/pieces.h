/* What a file's pieces add to the check of its digest. They decide no verdict. */
#ifndef CKPTCHECK_CHECK_PIECES_H
#define CKPTCHECK_CHECK_PIECES_H

#include "check/check.h"

/* For a file that has its declared digest. */
void check_pieces(Checker *checker, const Binding *binding);

/* For one that has not: adds where it differs. */
void locate_mismatch(Checker *checker, const Binding *binding, Finding *finding);

#endif
