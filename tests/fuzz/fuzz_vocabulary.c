#include "harness.h"
#include "observe/vocabulary.h"

static void require_sound(const Vocabulary *vocabulary)
{
    REQUIRE(vocabulary->added.count <= 257);
    for (size_t i = 0; i < vocabulary->added.count; i++) {
        const AddedToken *token = &vocabulary->added.items[i];
        REQUIRE(strlen(token->text) <= 200 && (!i || token[-1].id >= token->id));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"tokenizer.json",        "vocab.json", "added_tokens.json",
                                        "tokenizer_config.json", "vocab.txt",  "spiece.model"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Arena arena = {0};
        Arena scratch = {0};
        Fault fault = {0};
        MemorySource memory = memory_source(data, size);
        Stream stream = stream_over(&memory.source, &scratch, &fault);
        const Vocabulary *vocabulary = vocabulary_read(&arena, &stream, names[i]);
        arena_discard(&scratch, &arena);
        REQUIRE(!arena.failed && !(vocabulary && fault.kind));
        if (vocabulary)
            require_sound(vocabulary);
        arena_free(&arena);
    }
    return 0;
}
