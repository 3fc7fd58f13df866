/* Models that are made of models, each in a folder of its own. */
#ifndef CKPTCHECK_LAYOUT_COMPONENTS_H
#define CKPTCHECK_LAYOUT_COMPONENTS_H

#include "layout/assembler.h"

/* Whether the file was read and is no document. A whole that starts from it has no components, and is reported. */
bool is_unparsed_document(const Folder *folder, const char *name);
/* Starts the whole from the document that lists its components. NULL when out of memory. */
Model *whole_start(Assembler *assembler, File *index);
/* A document may list any number of components, and a few missing ones tell the story. */
static inline bool may_report_more(const Model *whole)
{
    return whole->flaws.count < 32;
}

/* The component's folder; NULL, with a flaw unless the manifest answers for it, if that is missing or empty. */
const Folder *whole_require_folder(Assembler *assembler, Model *whole, const char *name);
/* A flaw unless the file is there or the manifest answers for it. */
void whole_require_file(Assembler *assembler, Model *whole, const Folder *folder, const char *name);
/* The same for weights of any name. */
void whole_require_weights(Assembler *assembler, Model *whole, const Folder *folder);
/* Takes in the models of the folder, of which one counts. `name` is "" for the whole's own folder. */
void whole_add_component(Assembler *assembler, Model *whole, const Folder *folder, const char *name);
/* `main` lends the whole its lead; it may be NULL. */
void whole_finish(Assembler *assembler, Model *whole, const Model *main);

#endif
