/* Keys in the metadata of a GGUF file that its reader and its checks both know. */
#ifndef CKPTCHECK_MODEL_GGUF_KEYS_H
#define CKPTCHECK_MODEL_GGUF_KEYS_H

#define GGUF_ARCHITECTURE "general.architecture"
#define GGUF_ALIGNMENT "general.alignment"
#define GGUF_SPLIT_COUNT "split.count"
#define GGUF_TOKENS "tokenizer.ggml.tokens"

/* The reader keeps no arrays, and adds the length of the token list under this key. */
#define GGUF_TOKEN_COUNT "GGUF.token_count"

#endif
