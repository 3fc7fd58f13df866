/* A checkpoint format's row: all that code outside format/ may know of it. */
#ifndef CKPTCHECK_MODEL_FORMAT_H
#define CKPTCHECK_MODEL_FORMAT_H

#include <stdbool.h>

typedef struct Probe Probe;
typedef struct Zip Zip;

typedef enum { BID_NONE, BID_GUESS, BID_WEAK, BID_MAGIC } Bid;

typedef enum {
    FORMAT_HAS_KEYS = 1 << 0,         /* named values lie beside the weights, at the top level */
    FORMAT_NAMES_SHARDS = 1 << 1,     /* an index, which holds no weights itself */
    FORMAT_NAMES_DATA = 1 << 2,       /* its tensors may lie in other files, which must be read after it */
    FORMAT_CRCS_COVER_ALL = 1 << 3,   /* where each member has a CRC-32, any changed weight shows */
    FORMAT_HOLDS_STATE_DICT = 1 << 4, /* tensors under the names and shapes that their PyTorch module gave them */
    FORMAT_LISTS_CHUNKS = 1 << 5,     /* it gives whole tensors, and the ranges of other files that hold their parts */
    FORMAT_HOLDS_CHUNKS = 1 << 6,     /* such a file, which has no names of its own, and may be empty */
    FORMAT_LEAVES_MODEL_UNMARKED = 1 << 7, /* only names tell the weights from other variables, so those are a guess */
} FormatTrait;

typedef struct {
    const char *name;
    const char *const *endings; /* in lower case; `*` stands for any one word */
    unsigned rank;              /* of one model in several formats, the highest can say most about it */
    unsigned traits;
    Bid (*bid)(const Probe *probe);
    /* Fills the inventory, or records a fault. One that returns without calling probe_claim has declined the file. */
    bool (*probe)(Probe *probe);
    /* A format inside a zip has these two instead. `zip` is NULL in a bid on an archive that has lost its directory. */
    Bid (*bid_on_archive)(const Probe *probe, const Zip *zip);
    bool (*probe_archive)(Probe *probe, Zip *zip);
} Format;

/* `format` may be NULL. */
static inline bool format_has(const Format *format, unsigned traits)
{
    return format && (format->traits & traits);
}

#endif
