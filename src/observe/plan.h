/* The plan: binds claims to files beneath one root, has each file read once, and yields the facts. */
#ifndef CKPTCHECK_OBSERVE_PLAN_H
#define CKPTCHECK_OBSERVE_PLAN_H

#include "model/options.h"
#include "observe/job.h"
#include "observe/tree.h"

typedef VEC(Job *) Jobs;

/* The first claim on a path, by any entry of the manifest. */
typedef struct {
    const FileClaim *claim;
    const Entry *entry;
    bool is_shared;
} FirstClaim;

typedef struct {
    Arena *arena;
    const Options *options;
    Tree tree;
    const char *dropped_prefix; /* that the manifest's paths have, and the root does not */
    const char *manifest_path;  /* beneath the root, or NULL */
    bool leaves_strays;         /* unlooked for: the entries are not meant to be all that is there */
    bool has_batches_to_come;   /* of which the last looks for strays */
    const Skip *skips;          /* for each entry, whether it is left out; NULL if none is */
    unsigned algorithms;        /* as in Job, for every file that is requested from now on */
    Map first_claims;           /* by path, where the entries are observed only a part at a time */
    Map unselected_claims;      /* by path: they still hold for a file that a selected entry names */
    Jobs jobs, pending;
    size_t jobs_entered; /* into their folders */
    Map jobs_by_path;
    VEC(Folder *) folders; /* each after its parent */
    Map folders_by_path;

    Release *release;
} Plan;

/* Opens `root`. Close the plan whether or not this succeeds; one of all zeros may be closed too. */
bool plan_open(Plan *plan, Arena *arena, const Options *options, const char *root, Fault *fault);
void plan_close(Plan *plan);

/* Moves the plan that manifest_find left to the root that --root gives or the manifest implies (root.c). */
bool plan_open_for(Plan *plan, Arena *arena, const Options *options, const Manifest *manifest, const char *named_folder,
                   Fault *fault);

/* The job for a path, extended to serve the role. NULL only when out of memory. */
Job *plan_request(Plan *plan, const char *path, Role role, bool claim);

/* The same for a file that the user named, which may lie or lead anywhere. */
Job *plan_request_named(Plan *plan, const char *path, Role role);

/* Spells a path from the current folder as one beneath the root, or NULL if it is not there. Returns 0 or an errno. */
int plan_path_beneath_root(Plan *plan, const char *path, const char **beneath);

/* Makes a claim the one that the job's file answers for, unless it has one. */
void plan_give_claim(Job *job, const FileClaim *claim, const Entry *entry);

/* Sets `manifest_path`. */
bool plan_place_manifest(Plan *plan, const char *path, Fault *fault);

/* A job that stands for a file which cannot be looked for. */
Job *plan_absent(Plan *plan, const char *path, Presence presence, const char *detail);

/* Makes the job pending, if it has a file to read. */
void plan_queue(Plan *plan, Job *job);

/* Reads every pending file, and those that they name. */
void plan_read(Plan *plan);

/* The path beneath the root of a file that another one names. */
const char *plan_reference_path(Plan *plan, const File *naming, const Reference *reference);

/* Fills the release: binds the manifest's entries, reads their files, and looks for what is not listed (bind.c). */
void plan_observe(Plan *plan, const Manifest *manifest);

/* Before plan_observe is given only some of the entries: marks what all of them list, and reads nothing. */
void plan_note_claims(Plan *plan, const Manifest *manifest);

/* ---- Files that a claim does not name (locate.c) ---- */

/* Requests the files that could be the one meant. */
void locate_candidates(Plan *plan, const FileClaim *claim, Jobs *candidates);

/* Picks one once they have been read. */
Job *locate_choose(Plan *plan, const FileClaim *claim, const Jobs *candidates);

/* ---- Files that no claim names (strays.c) ---- */

/* Every path but .git; or only outside tool folders; or only in folders that hold listed files, and those next to them.
 */
typedef enum { REACH_ALL, REACH_RELEASE, REACH_NEARBY } Reach;

typedef void (*StrayVisitor)(void *context, const char *path, const Node *node);

/* Visits unclaimed files, and folders that cannot be listed, in order of name. Leaves out what --exclude matches. */
void plan_walk(Plan *plan, Reach reach, StrayVisitor visit, void *context);

/* Records the strays, and hashes those that could be a missing file under another name. */
void plan_find_strays(Plan *plan, const Manifest *manifest);

#endif
