/* What a file's name suggests. It may choose a role or a severity; what is checked depends on the content alone. */
#ifndef CKPTCHECK_MODEL_NAME_CLASS_H
#define CKPTCHECK_MODEL_NAME_CLASS_H

#include "model/format.h"

typedef enum {
    ROLE_UNSTATED,
    ROLE_CHECKPOINT,
    ROLE_SHARD,
    ROLE_CONFIG,
    ROLE_COMPANION,
    ROLE_DATA, /* weights that another file describes, such as an ONNX model's external data */
    ROLE_OTHER,
} Role;

typedef enum {
    NAME_MODEL_ENDING = 1 << 0, /* models are saved so, even if other things are too */
    NAME_VAGUE_ENDING = 1 << 1, /* anything may be a .bin */
    NAME_ARRAY_ENDING = 1 << 2, /* beside a model, probably its statistics or the like */
    NAME_CONFIG_ENDING = 1 << 3,
    NAME_TEXT_ENDING = 1 << 4,
    NAME_WEB_ENDING = 1 << 5,
    NAME_SAYS_MODEL = 1 << 6,
    NAME_HINTS_AT_MODEL = 1 << 7,
    NAME_USUAL_MODEL = 1 << 8, /* one that loaders look for */
    NAME_SIDE_MODEL = 1 << 9,  /* a part or an earlier state, with a history of its own */
    NAME_USUAL_CONFIG = 1 << 10,
    NAME_OPTIMIZER = 1 << 11,
    NAME_TRAINING = 1 << 12, /* what else it takes to resume a run */
    NAME_TRAINER_STATE = 1 << 13,
    NAME_TOKENIZER = 1 << 14, /* and the other settings that a model is served with */
    NAME_MODEL_CARD = 1 << 15,
    NAME_PARTIAL_DOWNLOAD = 1 << 16,
    NAME_HIDDEN = 1 << 17,
    NAME_ADAPTER = 1 << 18,
    NAME_DOCUMENT = 1 << 19, /* parsed whenever it is read, since a layout or a model's checks may ask for it */
    NAME_LOADED_WITH_MODEL = 1 << 20, /* read where it lies beside a model, even if the manifest does not list it */
    NAME_LOG = 1 << 21,
    NAME_SIGNATURE = 1 << 22,
    NAME_STEP_TRACKER = 1 << 23,    /* it names the newest step, and is rewritten with each */
    NAME_MAY_TRACK_STEPS = 1 << 24, /* so is TensorFlow's `checkpoint`; elsewhere a file of that name is one */
    NAME_GIT_SETTINGS = 1 << 25,
    NAME_MAY_NAME_DATA = 1 << 26, /* other files may be its data, and are read after it */
    NAME_MARKS_MODEL = 1 << 27,   /* no model by its name, but a sign that its folder holds one */
    NAME_VOCABULARY = 1 << 28,    /* a document that gives or names token ids */
    NAME_MAY_BE_PART = 1 << 29,   /* of a model, though it has no ending */
} NameTrait;

typedef struct {
    Role role; /* checkpoint, companion or other */
    unsigned traits;
    const Format *format; /* the first readable format that the ending promises, or NULL */
    const char *ending;   /* that ending, as the format's row spells it */
} NameClass;

const char *role_name(Role role);
/* ROLE_UNSTATED for a name that is no role. */
Role role_named(const char *name);

static inline bool role_holds_weights(Role role)
{
    return role == ROLE_CHECKPOINT || role == ROLE_SHARD;
}

/* Whether it has any of the traits. */
static inline bool name_has(NameClass name, unsigned traits)
{
    return (name.traits & traits) != 0;
}

/* Whether the ending is one of the format's. */
bool name_promises(NameClass name, const Format *format);

#endif
