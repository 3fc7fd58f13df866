/* What the name of a tensor, or of a key above it, suggests. Names choose severities; none keeps a tensor unscanned. */
#ifndef CKPTCHECK_MODEL_TENSOR_NAMES_H
#define CKPTCHECK_MODEL_TENSOR_NAMES_H

#include "model/inventory.h"

/* Whether a word of the name is one of the lower-case `words`. `optimizerG` and `LRScheduler` have two words each. */
bool name_has_word(const char *name, const char *words);

/* What follows the last dot. */
const char *name_last_part(const char *name);

bool names_a_parameter(const char *name);
bool names_a_model(const char *key);
bool names_an_optimizer(const char *key);
bool names_settings(const char *key);

/* `ema_weights` and `teacher_state_dict`, but not `critic_value`. */
bool names_only_a_model(const char *key);

/* An optimizer, or what one keeps: `exp_avg`. */
bool names_optimizer_state(const char *key);

/* Losses, metrics, and the state of schedulers and random numbers. */
bool names_a_record(const char *key);

/* That, or something that is often measured: `best`, `val_acc`. */
bool may_name_a_record(const char *key);

/* Whether a tensor under this top-level key is a counter, a loss or random state, and no weight. */
bool names_a_training_tensor(const char *key);

/* For a checkpoint whose nested keys were joined by dots: `optim.state.fc.weight.exp_avg`. */
TensorKind kind_by_flat_name(const char *name, size_t rank);

/*
 * Where all the matrices among such weights lie under a key such as `model` or `params`, the scalars and vectors beside
 * that key may be records of the run, whatever they are called. Moves them to the other tensors.
 */
void set_records_apart(Arena *arena, Inventory *inventory);

/* Whether such a name's first key is that of a moving average, which is a second model. */
bool names_an_average(const char *name);

#endif
