/* Which names a pickle may import. A guard against accidents and plain attacks, not a malware scanner. */
#ifndef CKPTCHECK_FORMAT_TORCH_IMPORTS_H
#define CKPTCHECK_FORMAT_TORCH_IMPORTS_H

#include "format/format.h"
#include "syntax/pickle.h"

ImportRisk import_risk(const char *module, const char *name, bool in_torchscript);

/* The imports of a file with several sets of pickles. Start with all zeros. */
typedef struct {
    Map indexes_by_spelling;
    /* What names code inside the archive instead of an installed module: */
    bool has_torchscript;
    Map own_modules;
} ImportList;

/* Adds the pickles' imports to the inventory, each spelling once and at its highest risk. */
bool import_list_add(ImportList *list, Probe *probe, const Pickles *pickles);

/* The same for a file with one set of pickles, and no code of its own. */
bool record_imports(Probe *probe, const Pickles *pickles);

#endif
