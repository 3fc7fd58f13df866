/* The `waived_findings` of an entry in a scales manifest. */
#ifndef CKPTCHECK_DIALECT_WAIVED_H
#define CKPTCHECK_DIALECT_WAIVED_H

#include "dialect/dialect.h"
#include "model/waived.h"

#define WAIVED_KEY "waived_findings"

/* After the entry's files. It leaves out those that were found in other bytes than the entry lists. */
void load_waived(Loader *loader, Entry *entry, const Doc *list);

/* NULL if there are none. */
const Doc *waived_to_doc(Arena *arena, const WaivedFindings *findings);

#endif
