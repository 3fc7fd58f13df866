/* From a pickle's graph to the document tree. */
#ifndef CKPTCHECK_FORMAT_TORCH_VALUES_H
#define CKPTCHECK_FORMAT_TORCH_VALUES_H

#include "format/torch/saved.h"

/* A number, text or boolean, however it is wrapped; NULL for any other value. */
const Doc *saved_scalar_doc(SavedObject *saved, const Py *value);

/* A config as plain data, from a dict, argparse.Namespace, OmegaConf or any object with attributes. */
const Doc *saved_config_doc(SavedObject *saved, Py *value);

#endif
