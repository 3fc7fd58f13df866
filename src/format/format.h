/* Checkpoint formats. Each bids on a file's first bytes; the best bidder probes it into an inventory and a plan. */
#ifndef CKPTCHECK_FORMAT_FORMAT_H
#define CKPTCHECK_FORMAT_FORMAT_H

#include "model/inventory.h"
#include "model/name_class.h"
#include "syntax/stream.h"

enum { HEAD_BYTES = 1024 };

struct Probe {
    Source *source;
    const char *path;
    NameClass name;
    const Format *format; /* the one that is bidding or probing */
    bool is_model;        /* its name or its role says so, which makes a weak resemblance worth reporting on */
    bool skip_values;     /* --quick */
    const uint8_t *head;
    size_t head_length;

    Arena *arena;   /* for the inventory */
    Arena *scratch; /* for the plan of the pass, and anything else that dies with the job */
    Inventory *inventory;
    PassPlan pass;
    Fault fault;
    Stream stream; /* over the whole source, to begin with; its arena is freed before the pass starts */
};

/* The rows of the format table; NULL past the last. */
const Format *format_at(size_t index);
/* Returns the inventory, or NULL if no format claims the file. A damaged file has an inventory and a fault. */
Inventory *format_probe(Probe *probe);

/* ---- For the formats (probe.c) ---- */

/* For a format whose usual endings are those of other things too, and so promise nothing. */
#define NO_ENDINGS ((const char *const[]){NULL})

static inline void probe_claim(Probe *probe)
{
    probe->inventory->format = probe->format;
    probe->inventory->format_name = probe->format->name;
}

/* Whether the file's ending is one of this format's. */
static inline bool probe_is_as_named(const Probe *probe)
{
    return name_promises(probe->name, probe->format);
}

bool probe_starts_with(const Probe *probe, const char *magic, size_t length);

/* Adds a weight, with copies of its name and shape, and works out its size. Returns NULL on a fault. */
Tensor *probe_add_tensor(Probe *probe, const char *name, const Dtype *dtype, const uint64_t *shape, size_t rank);

/* The same for a tensor that is scanned, but is not one of the model's own weights. */
Tensor *probe_add_other(Probe *probe, TensorKind kind, const char *name, const Dtype *dtype, const uint64_t *shape,
                        size_t rank);

/* Asks the pass over the file to scan a view, if its type can be scanned. */
bool probe_add_view(Probe *probe, Views *views, View view);

/* Records the first part that could not be inspected. */
void probe_skip(Probe *probe, const char *format, ...) PRINTF_LIKE(2, 3);

/* Records the first part of the file that is not read at all, so that neither it nor any weight in it is checked. */
void probe_leave_unread(Probe *probe, const char *why);

/* Refuses a file that ends before `end`, or more than `padding` bytes after it. */
bool probe_expect_end(Probe *probe, uint64_t end, uint64_t padding);

/* The value of a single element, for metadata; opaque for types that hold no plain number. */
const Doc *element_doc(Arena *arena, const Dtype *dtype, bool big_endian, const uint8_t *bytes);

#endif
