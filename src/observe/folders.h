/* The folders that hold the plan's files, as layouts see them. */
#ifndef CKPTCHECK_OBSERVE_FOLDERS_H
#define CKPTCHECK_OBSERVE_FOLDERS_H

#include "model/folder.h"
#include "observe/plan.h"

/* The listing at a path, made once; NULL if no folder that can be listed is there. */
Folder *plan_folder(Plan *plan, const char *path);
/* Enters each new job's file into its folder. */
void plan_enter_files(Plan *plan);
/* Does so, then reads the documents that lie beside a model though nothing asked for them. */
void plan_read_surroundings(Plan *plan);

#endif
