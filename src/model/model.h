/* A model: the files that a loader needs together, whichever entries list them. layout/ assembles it from the facts. */
#ifndef CKPTCHECK_MODEL_MODEL_H
#define CKPTCHECK_MODEL_MODEL_H

#include "model/folder.h"

typedef struct {
    const char *path;
    Role role; /* checkpoint or shard if its tensors are the model's weights; otherwise data, config or companion */
    const File *file; /* NULL if it was not read: it is missing, or the manifest or --only leaves it out */
} Part;

/* A fault that a layout found in how the parts go together, such as a missing one. */
typedef struct {
    RuleId rule;
    bool is_only_implied; /* the model does not say so itself, which makes it a warning */
    const char *path, *message;
    const char *hint; /* NULL for the rule's own */
} Flaw;

struct Model {
    const char *layout;
    const File *lead;   /* the file that stands for it: its index, its first shard, or all there is */
    const char *folder; /* that holds all of it */
    bool fills_folder;  /* the folder is the model, and gives it its name */
    VEC(Part) parts;
    VEC(Flaw) flaws;

    /* A pipeline is a model made of models. It has their parts, and their tensors as `component.name`. */
    Model *whole;
    const char *component; /* its name within the whole */
    Models components;
    /* The same model by name, in another format or precision. The original is the one that can say most about it. */
    Model *original;
    Models copies;

    const Folder *beside;           /* the lead's folder, with the documents in it */
    const Folder *tokenizer_folder; /* where its layout keeps its tokenizer, if not beside it */
    const File *config;             /* the document that its loader would read, or NULL */
    Count named_step;               /* what its folder's name states, where its layout names folders so */
    const char *step_key;           /* where its layout keeps the step in the metadata, if not in a usual place */
    const File *state;              /* the trainer's state, or NULL */

    Tensors tensors;     /* the weights of every part that could be read */
    bool has_every_part; /* each part that holds weights was read, is undamaged, and none is missing */
    bool is_cut_by_rank; /* the parts hold slices or replicas under the same names, so shapes are not the model's */
    Count elements;      /* unknown unless all could be counted */
    Count tied_elements; /* the other fair count, where weights are tied */
    bool is_reported;    /* some entry answers for it */
    Digest identity;     /* equal for models whose weights lie in equal files; unknown where a digest is */

    /* One of these is set once its tensors have been read again (observe/weights_digest.h). */
    Digest weights_sha256;
    const char *why_no_weights_sha256;
};

typedef VEC(const Model *) ModelList;

/* The largest model that the same file stands for: a pipeline, for the lead of its main component. */
const Model *model_outermost(const Model *model);
/* The file of that name beside the lead, or NULL if there is none or it was not looked at. Reading it may have failed.
 */
const File *model_document(const Model *model, const char *name);
/* Whether the file is a part that holds some of its weights, or their index. */
bool model_has_weights_in(const Model *model, const File *file);
/* Whether the two are one model, or copies of one. */
bool models_are_copies(const Model *a, const Model *b);
/* Adds a file's digest to an identity. It is a sum, so the order of the files does not matter. */
void add_to_identity(Digest *identity, const Digest *file);
/* The tensors by name. */
Map model_index_tensors(Arena *arena, const Model *model);

#endif
