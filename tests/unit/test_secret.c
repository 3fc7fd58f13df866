#include "base/secret.h"
#include "support/unit.h"
#include "syntax/json.h"
#include "syntax/stream.h"

/* The same random-looking body for the same length, so that no token stands in this file. */
static const char *body(size_t length)
{
    char text[LONGEST_SECRET];
    for (size_t i = 0; i < length; i++)
        text[i] = "QbZ7mK2wXe5RnJ3uB"[(i * 5 + i / 17) % 17];
    return text_copy(test_arena, text, length);
}

static const char *token(const char *prefix, size_t length)
{
    return text_format(test_arena, "%s%s", prefix, body(length));
}

static const char *hidden(const char *text, Secret *secret)
{
    char *copy = arena_copy(test_arena, text, strlen(text) + 1, 1);
    *secret = (Secret){0};
    secret_hide(copy, strlen(text), NULL, secret);
    assert_int_equal(secret->kind != NULL, secret_is_in(text, strlen(text), NULL));
    assert_false(secret_is_in(copy, strlen(text), NULL));
    return copy;
}

TEST(each_form_is_hidden_wherever_it_stands)
{
    const char *const tokens[] = {
        token("hf_", 34),
        token("api_org_", 34),
        token("ghp_", 36),
        token("ghs_", 36),
        token("github_pat_", 82),
        token("glpat-", 20),
        token("wandb_v1_", 77),
        token("sk-proj-", 156),
        token("sk-", 48),
        token("AIza", 35),
        token("xoxb-", 50),
        token("sk-ant-api03-", 95),
        text_format(test_arena, "AK%s", "IAQ7ZM2KXW5RNJ3UBT"),
    };
    static const char *const places[][2] = {
        {"", ""},           {"token: ", "\nnext"},       {"\"", "\""}, {"https://me:", "@host/a"},
        {"a\\n", "\\n"},    {"t\\u003d", "&x"},          {"t%3D", ""}, {"my-token-", "."},
        {"${TOKEN:-", "}"}, {"--hub_token=", " --fp16"}, {"key_", ""}, {"runs/my_run_", "/logs"},
        {"_", ".json"},
    };
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        for (size_t at = 0; at < COUNT_OF(places); at++) {
            for (int indent = 0; indent < SHORTEST_SECRET; indent++) {
                Secret secret;
                const char *text = text_format(test_arena, "\n%*s%s%s%s %s", indent, "", places[at][0], tokens[i],
                                               places[at][1], tokens[i]);
                assert_null(strstr(hidden(text, &secret), tokens[i] + strlen(tokens[i]) - 12));
                assert_int_equal(secret.line, 2);
            }
        }
    }
}

TEST(placeholders_examples_and_names_stay)
{
    const char *const texts[] = {
        token("hf_", 33),
        token("hf_", 41),
        token("rlhf_", 34),
        "model_hf_Llama2ChatInstructFineTunedVersion3",
        "model_hf_GPTNeoXForCausalLMWithValueHeadLoRA",
        "run_hf_20240101T120000Z9f86d081884c7d659a2f",
        "run_hf_9F86D081884C7D659A2FEAA0C55AD015A3BF",
        "sales_ASIAPACIFICTRAIN2024",
        text_format(test_arena, "%s_%s", body(200), token("hf_", 34)),
        token("hf_XXXXXXXXXXXX", 22),
        token("hf_YourTokenHere", 21),
        token("ghp_1234567890", 26),
        token("ghp_16C7e42F292c", 24),
        text_format(test_arena, "%s_v2", token("hf_", 34)),
        text_format(test_arena, "AK%s", "IAIOSFODNN7EXAMPLE"),
        text_format(test_arena, "AK%s", "IAGLLKVMDEHRSTWYCF"),
        text_format(test_arena, "AS%s", "IAPACIFICREGION100"),
        text_format(test_arena, "hf_%s", "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"),
        "<HUB_TOKEN> ${HF_TOKEN} hf_hub_download_with_a_long_name_too",
        body(40),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Secret secret;
        assert_string_equal(hidden(texts[i], &secret), texts[i]);
    }
}

TEST(an_aws_secret_is_known_by_its_name)
{
    Secret secret;
    assert_null(strstr(hidden(token("AWS_SECRET_ACCESS_KEY = ", 40), &secret), body(12)));
    assert_string_equal(secret.kind, "an AWS secret key");
    DocItem items[] = {{"SecretAccessKey", doc_scalar(test_arena, DOC_TEXT, body(40), 3)},
                       {"revision", doc_scalar(test_arena, DOC_TEXT, body(40), 4)}};
    const Doc *map = doc_container(test_arena, DOC_MAP, items, 2, 1);
    assert_true(starts_with(doc_get(map, "SecretAccessKey")->text, "REDACTED"));
    assert_string_equal(doc_get(map, "revision")->text, body(40));
    assert_int_equal(map->secret->line, 3);
}

TEST(a_doc_holds_no_token_however_it_was_spelt)
{
    const char *json = text_format(test_arena, "{\"a\": [{\n\"hub_token\": \"\\u0068f_%s\", \"hf\\u005f%s\": 1}]}",
                                   body(34), body(34));
    const Doc *doc = json_parse(test_arena, json, strlen(json), false, &(Fault){0});
    assert_non_null(doc->secret);
    assert_string_equal(doc->secret->key, "hub_token");
    assert_int_equal(doc->secret->line, 2);
    EACH_ITEM (item, doc_at(doc, "a.0")) {
        assert_null(strstr(item->key, body(12)));
        assert_null(strstr(item->value->text, body(12)));
    }
}

TEST(a_skipped_string_is_searched_across_its_parts)
{
    for (int before = 4000; before < 4200; before++) {
        const char *text = text_format(test_arena, "%*s%s%5000s!", before, "", token("hf_", 34), "");
        MemorySource memory = memory_source((const uint8_t *)text, strlen(text));
        Stream stream = stream_over(&memory.source, test_arena, &(Fault){0});
        assert_true(stream_skip_text(&stream, strlen(text) - 1));
        assert_non_null(stream.secret.kind);
        assert_string_equal(stream_text(&stream, test_arena, 1), "!");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_form_is_hidden_wherever_it_stands),
        CASE(placeholders_examples_and_names_stay),
        CASE(an_aws_secret_is_known_by_its_name),
        CASE(a_doc_holds_no_token_however_it_was_spelt),
        CASE(a_skipped_string_is_searched_across_its_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
