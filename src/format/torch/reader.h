/*
 * The state that everything read from one file shares. The files of this folder are layers, lowest first:
 *
 *   imports, reader                   what the file's pickles import, and the work spent on it
 *   saved, strided                    one saved object, its storages, and windows on them
 *   numpy, tensor, values             calls in a pickle as tensors and plain values
 *   weights, others, top_level        the walks: the model, every other tensor, and the metadata
 *   describe, members, member_json    all the walks in order; what lies in a zip
 *   nested                            such a zip inside a larger file
 *   the rest                          one format each
 */
#ifndef CKPTCHECK_FORMAT_TORCH_READER_H
#define CKPTCHECK_FORMAT_TORCH_READER_H

#include "format/torch/imports.h"

/* Start with the probe, and zeros. */
typedef struct {
    Probe *probe;
    PickleCost cost;
    uint64_t work, bytes_reread;
    ImportList imports;
    uint64_t storage_elements, storage_bytes; /* of the storages beneath the model's weights, each once */
    bool has_ties;
} TorchReader;

/* Where some bytes lie. A deflated region has a span, which holds the views into it. */
typedef struct {
    Region region;
    Span *span;
} FilePart;

/* How a tensor goes into the inventory. */
typedef struct {
    const char *name;
    TensorKind kind;
    bool is_counted; /* as one of the model's own weights */
    bool is_spread;  /* as in Tensor */
} TensorListing;

/* Any of the containers of torch.save and pickle may go under any of these. */
extern const char *const torch_endings[];

/* What things cost, where a glance at a value costs 1. */
enum { WORK_OF_A_VALUE = 4, WORK_OF_A_TENSOR = 16, NAME_BYTES_A_WORK = 8 };

/* Bounds the walks over a pickle's graph, where sharing can multiply the work. */
bool torch_spend(TorchReader *reader, uint64_t work);

/* Moves the probe's stream into the part, to read `length` bytes at `offset`. Bounds how much is read again so. */
bool torch_seek(TorchReader *reader, FilePart part, uint64_t offset, uint64_t length);

/* Returns NULL on a fault. */
Tensor *torch_list_tensor(TorchReader *reader, TensorListing listing, const Dtype *dtype, const uint64_t *shape,
                          size_t rank);

/* Has the pass scan a view that is counted from the start of the part. */
bool torch_add_view(TorchReader *reader, FilePart part, View view);

/* Records the first tensor that could not be inspected, and why. */
void torch_skip_tensor(TorchReader *reader, TensorListing listing, const char *why);

#endif
