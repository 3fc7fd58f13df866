/* The steps of drafting, in order, and what they share. */
#ifndef CKPTCHECK_DRAFT_DRAFTER_H
#define CKPTCHECK_DRAFT_DRAFTER_H

#include "draft/draft.h"

/* The models of one folder, and the entries that they became. */
typedef struct {
    const char *path;
    Models models;
    DraftEntries entries;
    Map entries_by_stem, entries_by_number;
} ModelGroup;

typedef struct {
    Plan *plan;
    Arena *arena;
    Fault *fault;
    DraftScope scope;
    Draft *draft;
    VEC(const File *) files; /* all that are to be sealed */
    Map is_sealed;           /* their paths */
    VEC(ModelGroup *) groups;
    Map groups_by_path;
    Map entries_by_lead;  /* the path of a model's lead, to the entry that holds the model */
    Map published_claims; /* by path, where pointers are kept */
    bool has_kept_entries;
} Drafter;

/* Chooses the files that belong to the release, and reads them (selection.c). */
bool select_files(Drafter *drafter);
/* Adds the files that the models turned out to need, and lists what is left out (selection.c). */
bool complete_selection(Drafter *drafter);
/* Makes a named entry of each model, or of those that go together (grouping.c). */
void group_models(Drafter *drafter);
/* Gives every other file to the entries (members.c). */
void assign_files(Drafter *drafter);
/* Keeps in each entry what the published manifest has in it (published.c). */
void keep_published(Drafter *drafter);
/* The file at that path, if it is to be sealed (published.c). */
const File *sealed_file(const Drafter *drafter, const char *path);
/* These three are for --lfs-pointers (pointers.c). */
void note_published_claims(Drafter *drafter);
bool points_at_no_weights(const Drafter *drafter, const File *file);
void keep_pointer_entries(Drafter *drafter);
/* Keeps the waived findings that a run over pointers cannot make again (waived.c). */
void carry_waived(Drafter *drafter);
/* Takes scale, step, epoch and element count from the files (values.c). */
void settle_values(Drafter *drafter);

#endif
