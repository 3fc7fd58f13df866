/* The finding for imports outside the allow-list, whether a pickle or the manifest names them. */
#ifndef CKPTCHECK_CHECK_IMPORTS_H
#define CKPTCHECK_CHECK_IMPORTS_H

#include "check/check.h"

/* Leaves out those that --allow-import trusts, and returns NULL if that is all of them. */
Finding *flag_unknown_imports(Checker *checker, Site site, const Strings *names);

#endif
