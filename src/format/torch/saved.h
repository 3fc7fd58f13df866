/* What one call of torch.save or pickle.dump wrote: a pickle, and the storages that it names. */
#ifndef CKPTCHECK_FORMAT_TORCH_SAVED_H
#define CKPTCHECK_FORMAT_TORCH_SAVED_H

#include "format/torch/reader.h"

typedef struct {
    const char *key;
    const Dtype *dtype; /* bytes, for an untyped storage */
    uint64_t bytes;
    /* The container fills in where the storage lies. */
    FilePart part;
    bool is_placed, big_endian;
    bool has_tensor, is_counted;
} Storage;

/* Its graph and its storages live in the arena of the probe's stream. */
typedef struct {
    TorchReader *reader;
    const char *name; /* among the objects of an archive */
    FilePart part;    /* of the pickles: NumPy data lies inside them */
    Pickles pickles;
    PyValues roots; /* the object, then any further pickles' */
    VEC(Storage *) storages;
    Map storages_by_key;
} SavedObject;

/* Follows the pickle at the stream's position, and adds it to the roots. Returns NULL as pickle_load does. */
Py *saved_load_pickle(SavedObject *saved);

/* Lists the storages that the persistent ids describe. */
bool saved_find_storages(SavedObject *saved);

/* The placed storage that a persistent id stands for, or NULL. */
Storage *saved_storage(const SavedObject *saved, const Py *reference);

#endif
