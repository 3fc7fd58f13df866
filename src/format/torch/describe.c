#include "format/torch/describe.h"

#include "format/torch/others.h"
#include "format/torch/top_level.h"
#include "format/torch/weights.h"

bool saved_describe(SavedObject *saved, Py *root)
{
    const TorchReader *reader = saved->reader;
    Inventory *inventory = reader->probe->inventory;
    if (!saved_find_weights(saved, root))
        return false;
    inventory->tied_elements = (Count){reader->has_ties, reader->storage_elements};
    inventory->tied_bytes = (Count){reader->storage_bytes > 0, reader->storage_bytes};
    return saved_add_others(saved, "", WITHIN_DATA) &&
           saved_read_top_level(saved, root->has_pairs ? root : py_attributes(root));
}
