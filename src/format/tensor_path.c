#include "format/tensor_path.h"

#include "base/path.h"
#include "model/tensor_names.h"

static bool is_optimizer_state(const char *path)
{
    /* A Keras 3 optimizer holds the model's own variables, and TensorFlow names each by its shortest path. */
    bool is_held_by_optimizer = has_word_nocase(path, "_trainable_variables optimizer/target");
    return has_word_nocase(path, "optimizer_slot seed_generator") ||
           (has_word_nocase(path, "optimizer optimizers opt_state opt_states") && !is_held_by_optimizer) ||
           starts_with_word_nocase(path_basename(path), "adam adamw adagrad adadelta ftrl momentum rmsprop") ||
           has_word_nocase(path_basename(path), "beta1_power beta2_power");
}

static bool is_record(Arena *scratch, const char *path, size_t rank)
{
    const char *first = text_copy(scratch, path, span_until(path, '/'));
    bool is_single = rank == 0 || (rank == 1 && !strchr(path, '/'));
    return (rank < 2 && has_word_nocase(path, "metrics history")) ||
           (is_single && has_word_nocase(first, "step steps epoch epochs loss losses best counter rng seed"));
}

/* An average of the weights; or the same weights again, as Keras 3 exports them in a SavedModel. */
static bool is_second_copy(const char *path)
{
    return has_word_nocase(path, "ema exponentialmovingaverage") || starts_with(path, "_all_variables/");
}

/* Keras 3 numbers a layer's variables, its kernel first, so any later one may be a bias. */
static bool may_start_at_zero(Arena *scratch, const char *path)
{
    const char *last = path_basename(path);
    if (!is_ascii_digit(*last))
        return has_word_nocase(last, "bias beta b mean");
    return !text_is(last, "0") || !text_is(path_basename(path_dirname(scratch, path)), "vars");
}

Tensor *tensor_path_add(Probe *probe, const char *name, const char *path, const Dtype *dtype, const uint64_t *shape,
                        size_t rank)
{
    if (is_optimizer_state(path))
        return probe_add_other(probe, TENSOR_STATE, name, dtype, shape, rank);
    if (is_record(probe->scratch, path, rank) || dtype == dtype_named("string"))
        return probe_add_other(probe, TENSOR_RECORD, name, dtype, shape, rank);
    Tensor *tensor = is_second_copy(path) ? probe_add_other(probe, TENSOR_WEIGHT, name, dtype, shape, rank)
                                          : probe_add_tensor(probe, name, dtype, shape, rank);
    if (!tensor)
        return NULL;
    tensor->may_be_zero = may_start_at_zero(probe->scratch, path);
    if (has_word_nocase(path_basename(path), "mask"))
        tensor->kind = TENSOR_CONSTANT;
    return tensor;
}

/* A second copy that was saved alone is the model. */
static bool count_second_copy(Probe *probe)
{
    Inventory *inventory = probe->inventory;
    size_t kept = 0;
    for (size_t i = 0; i < inventory->other_tensors.count; i++) {
        Tensor *tensor = inventory->other_tensors.items[i];
        if (tensor->kind != TENSOR_WEIGHT) {
            inventory->other_tensors.items[kept++] = tensor;
            continue;
        }
        inventory->elements = saturating_add(inventory->elements, tensor->elements);
        if (!PUSH(probe->arena, &inventory->tensors, tensor))
            return false;
    }
    inventory->other_tensors.count = kept;
    return true;
}

bool tensor_path_finish(Probe *probe)
{
    if (!probe->inventory->tensors.count && !count_second_copy(probe))
        return false;
    set_records_apart(probe->arena, probe->inventory);
    if (probe->inventory->tensors.count)
        probe->inventory->weights_at = "<root>";
    return true;
}
