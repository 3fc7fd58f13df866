/* What the three pickle containers share: from a pickle's graph and its storages to an inventory. */
#ifndef CKPTCHECK_FORMAT_TORCH_H
#define CKPTCHECK_FORMAT_TORCH_H

#include "format/format.h"
#include "syntax/pickle.h"

typedef struct {
    const char *key;
    const Dtype *dtype; /* bytes, for an untyped storage */
    uint64_t bytes;
    /* The container fills in where the storage lies. */
    bool is_placed;
    Region region;
    Span *span;
    bool is_counted;
} Storage;

typedef struct {
    Probe *probe;
    Pickles pickles;
    VEC(Storage *) storages;
    Map storages_by_key;
    bool big_endian;
    Count inline_base; /* where the pickle starts in the file, if it is stored: NumPy data lies inside it */
    uint64_t distinct_elements, distinct_bytes;
    bool has_ties;
    uint64_t work, bytes_reinflated;
} Torch;

/* Any of the containers may go under any of these. */
extern const char *const torch_endings[];

/* Lists the storages that the persistent ids so far describe. */
bool torch_find_storages(Torch *torch);

/* Finds the weights, the metadata and the config in the loaded object, once the storages are placed. */
bool torch_describe(Torch *torch, Py *root);

/* What it costs to visit or convert a value, where a glance at one costs 1. */
enum { WORK_OF_A_VALUE = 4 };

/* Bounds the walks over the graph, where sharing can multiply the work. */
bool torch_spend(Torch *torch, uint64_t work);

/* Whether a tensor under this top-level key is a counter, a loss or random state, and no weight. */
bool torch_is_training_tensor(const char *key);

/* Fills in the keys, the metadata and the config, once the weights are found (torch_metadata.c). */
bool torch_read_top_level(Torch *torch, const Py *top);

/* ---- Tensors (torch_tensor.c) ---- */

bool torch_is_tensor(const Py *value);
bool torch_is_scalar(const Py *value);
bool torch_add_tensor(Torch *torch, const char *name, const Py *value);

/* The value of a tensor with one element, read from its storage; NULL for any other value. */
const Doc *torch_single_element(Torch *torch, const Py *value);

/* ---- Plain values (pickle_doc.c) ---- */

/* A number, text or boolean, however it is wrapped; NULL for any other value. */
const Doc *pickle_scalar_doc(Torch *torch, const Py *value);

/* A config as plain data, from a dict, argparse.Namespace, OmegaConf or any object with attributes. */
const Doc *pickle_config_doc(Torch *torch, Py *value);

/* A dict key as text; NULL unless it is text or an integer. */
const char *pickle_key_text(Arena *arena, const Py *key);

/* ---- NumPy values (pickle_numpy.c) ---- */

bool numpy_is_array(const Py *value);
bool numpy_add_array(Torch *torch, const char *name, const Py *value);
const Doc *numpy_scalar_doc(Arena *arena, const Py *value);

#endif
