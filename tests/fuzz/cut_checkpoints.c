/* Cuts each checkpoint named at every length, and fails if what is left is taken as sound. */
#include <stdio.h>

#include "base/path.h"
#include "support/bytes.h"
#include "support/examine.h"

enum { GGUF_ALIGNMENT = 32, LONGEST_TFLITE_PADDING = 80 };

static bool is_sound(Examined examined)
{
    return examined.inventory && !examined.fault.kind && !text_is(examined.inventory->format->name, "unread");
}

static bool cannot_be_noticed(const Inventory *whole, const Inventory *cut, const uint8_t *lost, size_t lost_length)
{
    if (cut->format != whole->format || cut->tensors.count != whole->tensors.count || cut->elements != whole->elements)
        return false;
    /* Only the index knows how many whole chunks there should be. */
    if (format_has(whole->format, FORMAT_HOLDS_CHUNKS))
        return lost_length >= 4 && memcmp(lost, "PK\3\4", 4) == 0 && cut->chunks.count < whole->chunks.count;
    /* Protobuf has no end mark, so a cut between the fields after the graph and the opset leaves a whole model. */
    if (text_is(whole->format_name, "onnx"))
        return walk_doc(cut->metadata) < walk_doc(whole->metadata);
    static const uint8_t padding[LONGEST_TFLITE_PADDING];
    bool is_padding = lost_length < sizeof padding && memcmp(lost, padding, lost_length) == 0;
    if (text_is(whole->format_name, "gguf"))
        return is_padding && lost_length < GGUF_ALIGNMENT;
    return is_padding && text_is(whole->format_name, "tflite");
}

static size_t count_false_passes(const char *path)
{
    Arena arena = {0};
    Bytes file = {.arena = &arena};
    put_file(&file, path);
    Approach approach = {.path = path_basename(path)};
    Examined whole = examine(&arena, approach, file.data, file.length);
    size_t wrong = !is_sound(whole);
    if (wrong)
        fprintf(stderr, "%s is refused whole: %s\n", path, whole.fault.text);
    for (size_t length = 0; is_sound(whole) && length < file.length; length++) {
        Arena scratch = {0};
        Examined cut = examine(&scratch, approach, file.data, length);
        if (is_sound(cut) &&
            !cannot_be_noticed(whole.inventory, cut.inventory, file.data + length, file.length - length)) {
            fprintf(stderr, "%s is taken as sound when cut to %zu of %zu bytes\n", path, length, file.length);
            wrong++;
        }
        arena_free(&scratch);
    }
    arena_free(&arena);
    return wrong;
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    size_t wrong = 0;
    for (int i = 1; i < argc; i++)
        wrong += count_false_passes(argv[i]);
    return wrong != 0;
}
