/* A tokenizer's files can be read, and no token id lies past the rows of the model's embedding. */
#include "base/path.h"
#include "check/check.h"

typedef struct {
    Checker *checker;
    const Tensor *embedding;
    const Doc *config, *generation;
    uint64_t rows;
    uint64_t most_rows;      /* of any embedding or head: a decoder may have a vocabulary of its own */
    VEC(const File *) files; /* those with a vocabulary */
    VocabularyKind preferred;
    Map special_texts, needed_texts;
} TokenCheck;

static bool is_tokenizer_document(const File *file)
{
    return name_has(file->name, NAME_VOCABULARY) ||
           (name_has(file->name, NAME_TOKENIZER) && name_has(file->name, NAME_DOCUMENT));
}

static void flag_unreadable(Checker *checker, const File *file)
{
    static const char *const impostors[] = {
        [CONTENT_POINTER] = "it is a Git LFS pointer", [CONTENT_WEB_PAGE] = "it is a web page"};
    const Fault *damage = file->damage;
    if (damage->kind == FAULT_LIMIT) {
        check_skipped(checker, CHECK_CONFIG, text_format(checker->arena, "%s: %s", file->path, damage->text));
        return;
    }
    const char *why = impostors[file->content] ? impostors[file->content] : damage->text;
    Finding *finding = flag(checker, site_of_file(checker, CHECK_CONFIG, file), RULE_CONFIG_INVALID,
                            "%s cannot be read: %s", file->path, why);
    finding->hint = "copy the file again, or save it again with save_pretrained";
    if (damage->line)
        locate_in_file(checker, finding, file->path, damage->line);
}

static bool is_unreadable(const Checker *checker, const File *file)
{
    return file && file->damage && !file->inventory && is_tokenizer_document(file) && file->role != ROLE_CONFIG &&
           trust_in_file(checker, file) == TRUST_INTACT;
}

void check_tokenizer_file(Checker *checker, const Binding *binding)
{
    const File *file = binding->file;
    /* check_format names a pointer or a web page. */
    if (!is_unreadable(checker, file) || *trust_of(checker, binding) < TRUST_INTACT ||
        (file->content != CONTENT_OTHER && file->content != CONTENT_EMPTY))
        return;
    /* Anything may be called vocab.txt. */
    bool is_for_loader = !starts_with_nocase(path_basename(file->path), "vocab") ||
                         folder_item(file->folder, "tokenizer_config.json") || folder_item(file->folder, "config.json");
    if (is_for_loader)
        flag_unreadable(checker, file);
}

static void add_texts(Arena *arena, Map *set, const Strings *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        map_add(arena, set, texts->items[i]);
}

static void gather_files(TokenCheck *check, const Folder *folder)
{
    Arena *arena = check->checker->arena;
    /* fairseq's dictionary maps SentencePiece's pieces to fewer ids. */
    check->preferred = folder_item(folder, "dict.txt") ? VOCABULARY_TABLE : VOCABULARY_PIECES;
    EACH (const FolderItem, item, folder) {
        const Vocabulary *vocabulary = item->file ? item->file->vocabulary : NULL;
        if (!vocabulary || trust_in_file(check->checker, item->file) < TRUST_INTACT)
            continue;
        PUSH(arena, &check->files, item->file);
        check->preferred = vocabulary->kind < check->preferred ? vocabulary->kind : check->preferred;
        add_texts(arena, &check->special_texts, &vocabulary->special_texts);
        add_texts(arena, &check->needed_texts, &vocabulary->needed_texts);
        EACH (const AddedToken, token, &vocabulary->added)
            if (token->is_special)
                map_add(arena, &check->special_texts, token->text);
    }
}

/* One id that the embedding lacks. */
typedef struct {
    const File *file; /* NULL if there is none */
    uint32_t line;
    uint64_t id;
    const char *what; /* completes "FILE ..." */
    const char *outcome;
    bool is_harmless;
} Excess;

static void consider(Excess *worst, Excess excess)
{
    if (!worst->file || (worst->is_harmless && !excess.is_harmless))
        *worst = excess;
}

static void consider_vocabulary(const TokenCheck *check, const File *file, Excess *worst)
{
    Arena *arena = check->checker->arena;
    const Vocabulary *vocabulary = file->vocabulary;
    if (vocabulary->size > check->rows) {
        bool is_unused = vocabulary->kind > check->preferred;
        consider(worst, (Excess){file, 0, vocabulary->size - 1,
                                 text_format(arena, "has %s tokens", show_grouped(vocabulary->size).text),
                                 is_unused ? "loaders prefer another of the tokenizer's files"
                                           : "a text with one of the last would crash the model",
                                 is_unused});
    }
    EACH (const AddedToken, token, &vocabulary->added) {
        if (token->id < check->rows)
            break;
        bool is_harmless = map_get(&check->special_texts, token->text) && !map_get(&check->needed_texts, token->text);
        consider(worst, (Excess){file, 0, token->id,
                                 text_format(arena, "gives the added token %s the id %s", token->text,
                                             show_grouped(token->id).text),
                                 "a text with that token would crash the model", is_harmless});
    }
}

static void consider_id(const TokenCheck *check, Excess excess, const char *key, const Doc *value, Excess *worst)
{
    Count id = doc_is(value, DOC_NUMBER) ? doc_count(value) : (Count){0};
    if (!id.known || id.value < check->most_rows)
        return;
    excess.line = value->line;
    excess.id = id.value;
    excess.what = text_format(check->checker->arena, "has %s %s", key, show_grouped(id.value).text);
    excess.outcome = has_word_nocase(key, "eos") ? "the model could never end a text with it"
                                                 : "a batch with that token would crash the model";
    consider(worst, excess);
}

/* Whether generation takes this id from elsewhere. A language model's own pad id is still a row of its embedding. */
static bool is_overridden(const TokenCheck *check, const Doc *values, const char *key)
{
    bool builds_embedding = text_is(key, "pad_token_id") && !doc_get(values, "text_config");
    if (values == check->generation || builds_embedding)
        return false;
    return !doc_is_absent(doc_get(check->generation, key)) ||
           (values != check->config && !doc_is_absent(doc_get(check->config, key)));
}

/* Of one id or a list of them; 0 for none. */
static uint64_t largest_id(const Doc *ids)
{
    uint64_t largest = doc_count(ids).value;
    EACH_ITEM (item, ids)
        largest = max_u64(largest, doc_count(item->value).value);
    return largest;
}

/* `section` is NULL for the top of the file. */
static void consider_ids(const TokenCheck *check, const File *file, const char *section, bool is_harmless,
                         Excess *worst)
{
    static const char *const keys[] = {"pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"};
    const Doc *values = sound_document(check->checker, file);
    if (section)
        values = doc_get(values, section);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const Doc *value = doc_get(values, keys[i]);
        /* A small model with no tokenizer often keeps its class's default ids, which both configs then repeat. */
        uint64_t in_config = largest_id(doc_get(check->config, keys[i]));
        uint64_t in_section = largest_id(doc_get(doc_get(check->config, "text_config"), keys[i]));
        if (!check->files.count && max_u64(in_config, in_section) >= check->most_rows)
            continue;
        Excess excess = {.file = file, .is_harmless = is_harmless || is_overridden(check, values, keys[i])};
        const char *key = section ? text_format(check->checker->arena, "%s.%s", section, keys[i]) : keys[i];
        consider_id(check, excess, key, value, worst);
        EACH_ITEM (item, value)
            consider_id(check, excess, key, item->value, worst);
    }
}

static uint64_t find_most_rows(const Model *model, uint64_t rows)
{
    for (size_t i = 0; i < model->tensors.count; i++) {
        const Tensor *tensor = model->tensors.items[i];
        if (tensor->rank == 2 && tensor->shape[0] > rows && has_word_nocase(tensor->name, "embed embeddings lm_head") &&
            !has_word_nocase(tensor->name, "position positions pos"))
            rows = tensor->shape[0];
    }
    return rows;
}

static bool generates_text(const Checker *checker, const Model *model)
{
    const char *class = doc_text(doc_at(sound_document(checker, model->config), "architectures.0"));
    return folder_item(model->beside, "generation_config.json") ||
           (class && (ends_with_nocase(class, "ForCausalLM") || ends_with_nocase(class, "LMHeadModel")));
}

static void flag_excess(const TokenCheck *check, const Excess *excess)
{
    Checker *checker = check->checker;
    Site site = site_of_file(checker, CHECK_CONFIG, excess->file);
    site.shift = excess->is_harmless ? SEVERITY_ONLY_A_NOTE : SEVERITY_AS_RULED;
    Finding *finding = flag(checker, site, RULE_TOKENIZER_MISMATCH, "%s %s, but %s has %s rows; %s", excess->file->path,
                            excess->what, check->embedding->name, grouped(checker, check->rows), excess->outcome);
    finding->expected = text_format(checker->arena, "ids below %s", grouped(checker, check->rows));
    finding->found = grouped(checker, excess->id);
    if (excess->line)
        locate_in_file(checker, finding, excess->file->path, excess->line);
}

void check_tokenizer(Checker *checker, const Model *model)
{
    if (!model->config || !model->beside || model->original || model->components.count)
        return;
    EACH (const FolderItem, item, model->beside)
        if (is_unreadable(checker, item->file) && !item->file->listing)
            flag_unreadable(checker, item->file);
    TokenCheck check = {.checker = checker, .embedding = input_embedding(checker, model)};
    if (!check.embedding)
        return;
    check.rows = check.embedding->shape[0];
    check.config = sound_document(checker, model->config);
    check.most_rows = find_most_rows(model, check.rows);
    const File *generation = model_document(model, "generation_config.json");
    check.generation = sound_document(checker, generation);
    gather_files(&check, model->tokenizer_folder ? model->tokenizer_folder : model->beside);
    Excess worst = {0};
    for (size_t i = 0; i < check.files.count; i++)
        consider_vocabulary(&check, check.files.items[i], &worst);
    consider_ids(&check, generation, NULL, false, &worst);
    /* A model that generates nothing often keeps its class's default ids, and never uses them. */
    bool is_unused = !generates_text(checker, model);
    consider_ids(&check, model->config, NULL, is_unused, &worst);
    /* SigLIP's text_config has CLIP's ids, so there they are not even worth a note. */
    if (!is_unused)
        consider_ids(&check, model->config, "text_config", false, &worst);
    if (worst.file)
        flag_excess(&check, &worst);
}
