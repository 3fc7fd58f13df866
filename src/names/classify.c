#include "names/classify.h"

#include <pthread.h>

#include "base/path.h"
#include "format/format.h"

/* Where in a name a row's words count. */
typedef enum {
    AS_NAME,
    AS_STEM, /* all before the first dot */
    AS_FIRST_WORD,
    AS_ANY_WORD,
    AS_LAST_WORDS,
    AS_EXTENSION,
    AS_ANY_PART, /* only for a trait that asks for more scrutiny, never less */
} Position;

typedef struct {
    Position position;
    unsigned traits;
    const char *const *words;
} NameRule;

static const NameRule rules[] = {
    {AS_EXTENSION, NAME_MODEL_ENDING,
     WORDS("nn", "sentis", "h5", "keras", "tflite", "msgpack", "nemo", "mlmodel", "pdparams", "joblib")},
    {AS_EXTENSION, NAME_MODEL_ENDING | NAME_VAGUE_ENDING, WORDS("bin")},
    {AS_EXTENSION, NAME_MAY_NAME_DATA | NAME_MARKS_MODEL, WORDS("index")},
    {AS_EXTENSION, NAME_MARKS_MODEL, WORDS("hdf5", "pb", "ocdbt", "engine")},
    {AS_NAME, NAME_MARKS_MODEL, WORDS("_checkpoint_metadata")},
    {AS_NAME, NAME_LOADED_WITH_MODEL, WORDS(".zarray", ".zattrs", ".zgroup")},
    {AS_NAME, NAME_DOCUMENT | NAME_LOADED_WITH_MODEL, WORDS("model.weights.json")},
    {AS_EXTENSION, NAME_ARRAY_ENDING, WORDS("npy", "npz", "pkl", "pickle", "joblib")},
    {AS_EXTENSION, NAME_CONFIG_ENDING | NAME_TEXT_ENDING, WORDS("json", "yaml", "yml")},
    {AS_EXTENSION, NAME_TEXT_ENDING, WORDS("jsonl", "toml", "txt", "csv", "tsv", "md", "py", "xml", "jinja")},
    {AS_EXTENSION, NAME_WEB_ENDING, WORDS("html", "htm")},
    {AS_EXTENSION, NAME_PARTIAL_DOWNLOAD,
     WORDS("part", "partial", "crdownload", "download", "incomplete", "aria2", "filepart")},
    {AS_ANY_WORD, NAME_SAYS_MODEL, WORDS("model", "weights")},
    {AS_ANY_PART, NAME_HINTS_AT_MODEL, WORDS("model", "weight", "checkpoint", "ckpt")},
    {AS_ANY_PART, NAME_MAY_BE_PART, WORDS(".data-", "-shard")},
    {AS_STEM, NAME_USUAL_MODEL,
     WORDS("model", "pytorch_model", "adapter_model", "tf_model", "flax_model", "diffusion_pytorch_model", "weights",
           "checkpoint")},
    {AS_ANY_WORD, NAME_SIDE_MODEL,
     WORDS("best", "ema", "vae", "teacher", "encoder", "backbone", "pretrained", "init", "ref", "reference")},
    {AS_NAME, NAME_USUAL_CONFIG,
     WORDS("config.yaml", "config.yml", "config.json", "adapter_config.json", "hparams.yaml", "params.json")},
    {AS_FIRST_WORD, NAME_ADAPTER, WORDS("adapter_model")},
    {AS_NAME, NAME_DOCUMENT | NAME_LOADED_WITH_MODEL,
     WORDS("config.json", "adapter_config.json", "generation_config.json", "model_index.json", "modules.json",
           "router_config.json")},
    {AS_NAME, NAME_DOCUMENT, WORDS("scheduler_config.json", "preprocessor_config.json")},
    {AS_LAST_WORDS, NAME_LOADED_WITH_MODEL, WORDS(".metadata")},
    {AS_NAME, NAME_VOCABULARY | NAME_DOCUMENT | NAME_LOADED_WITH_MODEL,
     WORDS("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "vocab.json",
           "vocab.txt", "tokenizer.model", "spiece.model", "spm.model", "sentencepiece.model",
           "sentencepiece.bpe.model")},
    {AS_FIRST_WORD, NAME_OPTIMIZER, WORDS("optimizer", "optim")},
    {AS_LAST_WORDS, NAME_OPTIMIZER, WORDS("optim_states.pt")},
    {AS_FIRST_WORD, NAME_TRAINING,
     WORDS("scheduler", "lr_scheduler", "scaler", "grad_scaler", "sampler", "rng", "random_state", "random_states",
           "training_args", "trainer_state")},
    {AS_NAME, NAME_TRAINER_STATE | NAME_DOCUMENT, WORDS("trainer_state.json")},
    {AS_FIRST_WORD, NAME_TOKENIZER,
     WORDS("tokenizer", "generation_config", "special_tokens_map", "added_tokens", "vocab", "merges", "spiece")},
    {AS_EXTENSION, NAME_LOG, WORDS("log", "wandb")},
    {AS_ANY_WORD, NAME_LOG, WORDS("tfevents", "nohup.out")},
    {AS_NAME, NAME_SIGNATURE, WORDS("model.sig")},
    {AS_NAME, NAME_STEP_TRACKER, WORDS("latest", "latest_checkpointed_iteration.txt")},
    {AS_NAME, NAME_MAY_TRACK_STEPS, WORDS("checkpoint")},
    {AS_NAME, NAME_GIT_SETTINGS, WORDS(".gitattributes", ".gitignore")},
    {AS_FIRST_WORD, NAME_MODEL_CARD, WORDS("readme", "license", "licence")},
};

enum { LONGEST_NAME = 255 };

/* The last name of a path, in lower case. */
typedef struct {
    char text[LONGEST_NAME + 1];
    size_t length;
    const char *extension;
} LowerName;

static bool is_word_at(const LowerName *name, const char *at, size_t length)
{
    return (at == name->text || !is_ascii_letter(at[-1])) && !is_ascii_letter(at[length]);
}

static bool has_word(const LowerName *name, const char *word)
{
    for (const char *at = name->text; (at = strstr(at, word)); at++)
        if (is_word_at(name, at, strlen(word)))
            return true;
    return false;
}

static bool ends_in_words(const LowerName *name, const char *words)
{
    size_t length = strlen(words);
    const char *at = name->text + name->length - min_u64(length, name->length);
    return text_is(at, words) && is_word_at(name, at, length);
}

static bool opens_with(const LowerName *name, const char *word)
{
    return *name->text == *word && starts_with(name->text, word);
}

static bool matches(const LowerName *name, Position position, const char *word)
{
    switch (position) {
    case AS_NAME:
        return opens_with(name, word) && !name->text[strlen(word)];
    case AS_STEM:
        return opens_with(name, word) && name->text[strlen(word)] == '.';
    case AS_FIRST_WORD:
        return opens_with(name, word) && !is_ascii_letter(name->text[strlen(word)]);
    case AS_ANY_WORD:
        return has_word(name, word);
    case AS_LAST_WORDS:
        return ends_in_words(name, word);
    case AS_EXTENSION:
        return *name->extension == *word && text_is(name->extension, word);
    default:
        return strstr(name->text, word) != NULL;
    }
}

/* Every name is classified, and most lack a character of most words. The rules are laid out so as to see that quickly.
 */
typedef struct {
    uint64_t characters;
    const NameRule *rule;
    const char *word;
} RuleWord;

/* A row has about five. Outgrowing this fails every test under AddressSanitizer. */
static RuleWord rule_words[16 * COUNT_OF(rules)];
static size_t rule_word_count;

static void lay_out_rules(void)
{
    for (const NameRule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        for (const char *const *word = rule->words; *word; word++)
            rule_words[rule_word_count++] = (RuleWord){characters_of(*word), rule, *word};
    }
}

static unsigned traits_of(const LowerName *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, lay_out_rules);
    uint64_t lacking = ~characters_of(name->text);
    unsigned traits = *name->text == '.' ? NAME_HIDDEN : 0;
    for (const RuleWord *each = rule_words; each < rule_words + rule_word_count; each++)
        if (!(each->characters & lacking) && matches(name, each->rule->position, each->word))
            traits |= each->rule->traits;
    return traits;
}

static bool is_ending(const char *text, const char *ending)
{
    for (; *ending; ending++) {
        if (*ending == '*')
            text += span_until(text, '.');
        else if (*text++ != *ending)
            return false;
    }
    return !*text;
}

/* The longest ending wins: `.pth.tar` before `.tar`. The dot that hides a file starts none. */
static void find_format(const LowerName *name, NameClass *class)
{
    for (const char *dot = name->text; *dot && (dot = strchr(dot + 1, '.'));) {
        const Format *format;
        for (size_t i = 0; (format = format_at(i)); i++) {
            for (const char *const *ending = format->endings; *ending; ending++) {
                if (is_ending(dot, *ending)) {
                    class->format = format;
                    class->ending = *ending;
                    return;
                }
            }
        }
    }
}

static Role role_of(NameClass class)
{
    /* `tokenizer_model.safetensors` is a model, and `tokenizer.model` is not. */
    bool says_model = class.format && name_has(class, NAME_SAYS_MODEL);
    if (name_has(class, NAME_OPTIMIZER) || (name_has(class, NAME_TRAINING | NAME_TOKENIZER) && !says_model))
        return ROLE_COMPANION;
    bool is_vague = name_has(class, NAME_VAGUE_ENDING) && !name_has(class, NAME_HINTS_AT_MODEL);
    return name_has(class, NAME_MODEL_ENDING) && !is_vague ? ROLE_CHECKPOINT : ROLE_OTHER;
}

/* `model.pt.tmp` is a model that was never finished. */
static bool is_temporary_model(const LowerName *name)
{
    return text_is(name->extension, "tmp") && contains_any_nocase(name->text, ".pt .ckpt .bin .safetensors");
}

static NameClass classify_name(const char *last)
{
    LowerName name;

    name.length = strnlen(last, LONGEST_NAME);
    for (size_t i = 0; i < name.length; i++)
        name.text[i] = ascii_lower(last[i]);
    name.text[name.length] = '\0';
    name.extension = path_extension(name.text);

    NameClass class = {.traits = traits_of(&name)};
    find_format(&name, &class);
    if (class.format)
        class.traits |= NAME_MODEL_ENDING;
    if (format_has(class.format, FORMAT_NAMES_DATA))
        class.traits |= NAME_MAY_NAME_DATA;
    if (!name_has(class, NAME_MODEL_ENDING))
        class.traits &= ~(unsigned)NAME_USUAL_MODEL;
    if (is_temporary_model(&name))
        class.traits |= NAME_PARTIAL_DOWNLOAD;
    class.role = role_of(class);
    return class;
}

/* A registry repeats a few names in thousands of folders, so each thread remembers the last that it met. */
NameClass classify(const char *path)
{
    static _Thread_local struct {
        char name[48];
        NameClass class;
    } recent[32];

    const char *name = path_basename(path);
    size_t length = 0, slot = 0;
    for (; name[length]; length++)
        slot = slot * 33 + (unsigned char)name[length];
    slot %= COUNT_OF(recent);
    if (!length || length >= sizeof recent[slot].name)
        return classify_name(name);
    if (!text_is(recent[slot].name, name)) {
        memcpy(recent[slot].name, name, length + 1);
        recent[slot].class = classify_name(name);
    }
    return recent[slot].class;
}

bool is_log_folder(const char *name)
{
    return word_in_nocase(name, "log logs run_logs runs tb_logs tensorboard lightning_logs wandb mlruns");
}
