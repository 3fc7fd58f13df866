/* Models that are a folder of files which are not read. All that can be done is to keep them together. */
#ifndef CKPTCHECK_LAYOUT_WHOLE_FOLDER_H
#define CKPTCHECK_LAYOUT_WHOLE_FOLDER_H

#include "layout/assembler.h"

/*
 * Starts a model of every file beneath the folder. Its lead is the first that a format has claimed, so that a report
 * says why it was not checked. NULL if there is none.
 */
Model *gather_whole_folder(Assembler *assembler, const Folder *folder);

#endif
