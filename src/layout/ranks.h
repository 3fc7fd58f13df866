/* What the layouts of one file for each rank share. */
#ifndef CKPTCHECK_LAYOUT_RANKS_H
#define CKPTCHECK_LAYOUT_RANKS_H

#include "layout/assembler.h"

/* Start with the assembler and the model. */
typedef struct {
    Assembler *assembler;
    Model *model;
    Strings missing;
} RankRoll;

/* Whether the name fits the pattern, in which each `#` is a number. Those go to `numbers`, in order. */
bool match_ranks(const char *name, const char *pattern, uint64_t *numbers);

/* The one number of a pattern that the folder's name fits. */
Count step_in_folder(const Folder *folder, const char *pattern);

/*
 * Adds a rank's file to the model, or notes that it is missing. The number of ranks comes from a file or a name and may
 * be absurd, so this returns false once enough are missing to tell the story.
 */
bool rank_roll_add(RankRoll *roll, const char *path, Role role);

/* Reports those that are missing, and forgets them. `why` says what counts the ranks. Returns the flaw, or NULL. */
Flaw *rank_roll_report(RankRoll *roll, const char *why);

/* The inventory of a file that was read and is undamaged, or NULL. `file` may be NULL. */
const Inventory *undamaged_inventory(const File *file);

/* Whether the model has several parts, and no other model lies beside them. */
bool ranks_fill_folder(const Model *model);

/* In a rank's file, a tensor with no elements is that rank's share of it, and no empty weight. */
void excuse_empty_shares(const Model *model);

/* Finishes a model whose ranks hold slices and replicas. `elements` is the whole count, where that can be known. */
void finish_cut_model(Assembler *assembler, Model *model, Count elements);

#endif
