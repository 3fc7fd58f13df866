#include "model/tensor_names.h"

#include "base/text.h"

enum { LONGEST_WORD = 23 };

static bool is_upper(char c)
{
    return c != ascii_lower(c);
}

static bool is_lower(char c)
{
    return is_ascii_letter(c) && !is_upper(c);
}

static size_t word_length(const char *word)
{
    size_t length = 1;
    while (is_lower(word[length]) ||
           (is_upper(word[length]) && is_upper(word[length - 1]) && !is_lower(word[length + 1])))
        length++;
    return length;
}

bool name_has_word(const char *name, const char *words)
{
    while (*name) {
        if (!is_ascii_letter(*name)) {
            name++;
            continue;
        }
        size_t length = word_length(name);
        char word[LONGEST_WORD + 1] = {0};
        if (length <= LONGEST_WORD && word_in_nocase(memcpy(word, name, length), words))
            return true;
        name += length;
    }
    return false;
}

const char *name_last_part(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

bool names_a_parameter(const char *name)
{
    return has_word_nocase(name_last_part(name), "weight bias") || has_word_nocase(name, "shadow_params");
}

#define MODEL_WORDS                                                                                                   \
    "model models module net network weights params ema policy actor critic generator discriminator teacher student " \
    "encoder decoder"

bool names_a_model(const char *key)
{
    return name_has_word(key, MODEL_WORDS) || text_is(key, "state_dict");
}

bool names_only_a_model(const char *key)
{
    const char *last = strrchr(key, '_');
    return word_in_nocase(last ? last + 1 : key, MODEL_WORDS " state dict") && names_a_model(key);
}

bool names_an_optimizer(const char *key)
{
    return name_has_word(key, "optim optims optimizer optimizers optimiser optimisers optimization") ||
           word_in(key, "opt opt_state param_groups");
}

bool names_optimizer_state(const char *key)
{
    return names_an_optimizer(key) || has_word_nocase(key, "exp_avg square_avg momentum_buffer adam adamw");
}

bool names_settings(const char *key)
{
    return word_in(key, "config cfg args hparams hyper_parameters");
}

bool names_a_record(const char *key)
{
    return name_has_word(key, "sched schedule schedules scheduler schedulers scaler scalers rng rngs callbacks loops "
                              "metric metrics loss losses history histories") ||
           has_word_nocase(key, "random_state random_states");
}

bool may_name_a_record(const char *key)
{
    static const char words[] = "best score scores acc accuracy precision recall auc ap map iou miou dice psnr ssim "
                                "fid bleu ppl perplexity wer mae mse rmse fitness reward rewards result results stats "
                                "statistics meter meters log logs val valid validation eval test error errors "
                                "kl elbo nll cer eer auroc auprc lpips rouge ndcg mrr corr correlation pearson "
                                "spearman sensitivity specificity grad gnorm";
    /* The capitals in `mIoU` start no words. */
    return names_a_record(key) || name_has_word(key, words) || word_in_nocase(key, words);
}

bool names_a_training_tensor(const char *key)
{
    if (word_in(key, "step global_step epoch"))
        return true;
    return !strchr(key, '.') && has_word_nocase(key, "rng random_state loss losses") && !names_a_parameter(key);
}

typedef struct {
    char text[64];
} FlatKey;

static FlatKey key_at(const char *name, size_t index)
{
    for (; index && *name; index--)
        name += span_until(name, '.') + (strchr(name, '.') != NULL);
    FlatKey key = {{0}};
    memcpy(key.text, name, (size_t)min_u64(span_until(name, '.'), sizeof key.text - 1));
    return key;
}

/* All of a run's state may lie under one key, such as `app` or `state`. Deeper down, keys are the names of layers. */
TensorKind kind_by_flat_name(const char *name, size_t rank)
{
    FlatKey first = key_at(name, 0);
    FlatKey second = key_at(name, 1);
    if (names_an_optimizer(first.text))
        return TENSOR_STATE;
    if (names_a_model(first.text) && !names_a_record(first.text))
        return TENSOR_WEIGHT;
    if (names_an_optimizer(second.text))
        return TENSOR_STATE;
    if (names_a_parameter(name) && rank)
        return TENSOR_WEIGHT;
    bool is_progress = word_in(first.text, "step global_step epoch train_state dataloader") ||
                       word_in(second.text, "step global_step epoch");
    if (is_progress || names_a_record(first.text) || (!rank && may_name_a_record(first.text)))
        return rank < 2 ? TENSOR_RECORD : TENSOR_STATE;
    return TENSOR_WEIGHT;
}

static bool lies_under(const char *name, const char *keys)
{
    for (int depth = 0; depth < 2; depth++) {
        FlatKey key = {{0}};
        size_t length = strcspn(name, "./");
        if (!name[length])
            return false;
        memcpy(key.text, name, (size_t)min_u64(length, sizeof key.text - 1));
        if (word_in(key.text, keys))
            return true;
        name += length + 1;
    }
    return false;
}

void set_records_apart(Arena *arena, Inventory *inventory)
{
    static const char model_keys[] = "model module net params state_dict target batch_stats";
    Tensors *weights = &inventory->tensors;
    bool has_matrix = false;
    for (size_t i = 0; i < weights->count; i++) {
        if (weights->items[i]->rank >= 2 && !lies_under(weights->items[i]->name, model_keys))
            return;
        has_matrix |= weights->items[i]->rank >= 2;
    }
    if (!has_matrix)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < weights->count; i++) {
        Tensor *tensor = weights->items[i];
        if (lies_under(tensor->name, model_keys) || name_has_word(tensor->name, "weight bias scale gamma beta")) {
            weights->items[kept++] = tensor;
            continue;
        }
        tensor->kind = TENSOR_UNKNOWN;
        inventory->elements -= tensor->elements;
        PUSH(arena, &inventory->other_tensors, tensor);
    }
    weights->count = kept;
}

bool names_an_average(const char *name)
{
    return name_has_word(key_at(name, 0).text, "ema");
}
