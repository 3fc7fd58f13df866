#include "architecture/general.h"

#include "base/text.h"

static const char width_keys[] = "hidden_size d_model n_embd n_embed dim";
static const char depth_keys[] = "num_hidden_layers n_layer n_layers num_layers encoder_layers";
static const char vocabulary_keys[] = "vocab_size padded_vocab_size";
static const char language_sections[] = "text_config llm_config language_config";
static const char embedding_names[] = "embed_tokens wte word_embeddings tok_embeddings embed_in";

static const Doc *first_stated(const Doc *config, const char *keys, DocKind kind)
{
    EACH_ITEM (item, config)
        if (item->key && word_in(item->key, keys) && doc_is(item->value, kind))
            return item->value;
    return NULL;
}

static bool has_list(const NameNode *node, uint64_t length)
{
    uint64_t found = 0, end = 0;
    EACH_CHILD(child, node)
    {
        Count index = name_index(child);
        if (!index.known && has_list(child, length))
            return true;
        found += index.known;
        end = index.known ? max_u64(end, saturating_add(index.value, 1)) : end;
    }
    return found && found == length && end == length;
}

/* A matrix of that many rows, or any number if unknown, and that many columns. */
static bool has_matrix(const NameNode *node, Count rows, uint64_t columns)
{
    const Tensor *tensor = node->tensor;
    if (tensor)
        return tensor->rank == 2 && (!rows.known || tensor->shape[0] == rows.value) && tensor->shape[1] == columns;
    EACH_CHILD(child, node)
    if (has_matrix(child, rows, columns))
        return true;
    return false;
}

bool general_confirms(const Doc *config, const NameNode *names)
{
    const Doc *section = first_stated(config, language_sections, DOC_MAP);
    if (section)
        config = section;
    Count width = doc_count(first_stated(config, width_keys, DOC_NUMBER));
    Count depth = doc_count(first_stated(config, depth_keys, DOC_NUMBER));
    Count vocabulary = doc_count(first_stated(config, vocabulary_keys, DOC_NUMBER));
    return width.known && depth.known && has_list(names, depth.value) && has_matrix(names, vocabulary, width.value);
}

static size_t find_embeddings(const NameNode *node, const Tensor **found)
{
    size_t count = 0;
    EACH_CHILD(child, node)
    {
        const NameNode *weight = name_is_in(child, embedding_names) ? name_child(child, "weight") : NULL;
        if (weight && weight->tensor && weight->tensor->rank == 2) {
            *found = weight->tensor;
            count++;
        } else if (!name_index(child).known) {
            count += find_embeddings(child, found);
        }
    }
    return count;
}

const Tensor *general_embedding(const NameNode *names)
{
    const Tensor *found = NULL;
    return find_embeddings(names, &found) == 1 ? found : NULL;
}
