/* A whole torch.save archive inside a larger file. */
#ifndef CKPTCHECK_FORMAT_TORCH_NESTED_H
#define CKPTCHECK_FORMAT_TORCH_NESTED_H

#include "format/torch/others.h"

/* Lists the tensors of the archive's object. Its graph is freed afterwards, so that many archives take little memory.
 */
typedef bool (*NestedVisitor)(SavedObject *saved, const void *context);

/* Checks the archive, and adds its CRC-32s and its tensors to the pass. `label` names it in messages. */
bool nested_read(TorchReader *reader, FilePart part, const char *label, NestedVisitor visit, const void *context);

/* A visitor for the archive that holds the file's model. It takes no context. */
bool nested_describe(SavedObject *saved, const void *context);

/* Reads an archive that holds no weights of the model's own. Its tensors' names start with the label. */
bool nested_read_others(TorchReader *reader, FilePart part, const char *label, Within within);

#endif
