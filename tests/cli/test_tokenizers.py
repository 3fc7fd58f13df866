"""Tokenizers and special ids against the embedding of a model that transformers saved."""

from harness import FIXTURES, PROJECT, Case
from releases import change, copy, copy_fixture, editing, load_json, save_json, write, write_sums

RUN = FIXTURES / "trainer/run"
ROWS = load_json(RUN / "config.json")["vocab_size"]
FORTY_PIECES = (PROJECT / "tests/fuzz/seeds/vocabulary/spiece.model").read_bytes()


def table(size):
    return {f"w{i}": i for i in range(size)}


def tokenizer(size=ROWS, **added):
    tokens = [{"id": size + i, "content": text, "special": special} for i, (text, special) in enumerate(added.items())]
    return {"added_tokens": tokens, "model": {"vocab": table(size)}}


class Tokenizers(Case):
    def beside(self, files, *options):
        """Only the weights are listed."""
        self.clear()
        for name in ("config.json", "generation_config.json"):
            copy(RUN / name, self.root / name)
        write_sums(self.root, copy(RUN / "model.safetensors", self.root / "model.safetensors"))
        for name, content in files.items():
            (write if isinstance(content, (str, bytes)) else save_json)(self.root / name, content)
        return self.verify(*options)

    def test_each_kind_of_vocabulary(self):
        def pieces(size):
            return b"\n\3\n\1a" * size

        kinds = {"tokenizer.json": tokenizer, "vocab.json": table, "vocab.txt": lambda size: "w\n" * size,
                 "spiece.model": pieces}
        for name, make in kinds.items():
            with self.subTest(name):
                self.beside({name: make(ROWS)}).is_clean()
                self.beside({name: make(ROWS - 3)}).is_clean()
                self.beside({name: make(ROWS + 1)}).warns("tokenizer-mismatch", path=name).says(
                    f"{ROWS + 1} tokens.*weight has {ROWS} rows")

    def test_a_generic_class_with_no_vocabulary(self):
        for name in ("PreTrainedTokenizerFast", "TokenizersBackend"):
            settings = {"tokenizer_config.json": {"tokenizer_class": name}}
            self.beside(settings).warns("part-missing", path="tokenizer.json")
            self.beside(settings | {"tokenizer.json": tokenizer()}).is_clean()
            self.beside(settings | {"tekken.json": {}}).is_clean()
        self.beside({"tokenizer_config.json": {"tokenizer_class": "ByT5Tokenizer"}}).is_clean()
        self.beside({"tokenizer_config.json": {"tokenizer_class": name, "auto_map": {}}}).is_clean()

    def test_model_that_sentencepiece_trained(self):
        self.beside({"tokenizer.model": FORTY_PIECES}).warns("tokenizer-mismatch").says("40 tokens")

    def test_quick(self):
        self.beside({"vocab.json": table(ROWS + 1)}, "--quick").warns("tokenizer-mismatch")

    def test_file_that_loaders_pass_over(self):
        files = {"tokenizer.json": tokenizer(), "vocab.json": table(ROWS + 1)}
        self.beside(files).is_clean().notes("tokenizer-mismatch")

    def test_added_tokens(self):
        self.beside({"tokenizer.json": tokenizer(word=False)}).warns("tokenizer-mismatch").says("added token word")
        self.beside({"added_tokens.json": {"word": ROWS}}).warns("tokenizer-mismatch")

    def test_special_token_matters_only_when_it_is_used(self):
        files = {"tokenizer.json": tokenizer(extra=True), "added_tokens.json": {"extra": ROWS}}
        self.beside(files).is_clean().notes("tokenizer-mismatch")
        self.beside(files | {"tokenizer_config.json": {"pad_token": "extra"}}).warns("tokenizer-mismatch")

    def test_special_ids(self):
        self.beside({"generation_config.json": {"eos_token_id": [1, ROWS - 1], "pad_token_id": -1}}).is_clean()
        self.beside({"generation_config.json": {"eos_token_id": [1, ROWS]}}).warns("tokenizer-mismatch").says("eos")
        for default in (50256, [151329, 151336]):
            self.beside({})
            with editing(self.root / "config.json") as config:
                config["eos_token_id"] = default
            self.assertNotIn("tokenizer-mismatch", self.verify().is_clean().out)
        self.beside({"tokenizer.json": tokenizer()})
        with editing(self.root / "config.json") as config:
            config["pad_token_id"] = ROWS
        self.verify().warns("tokenizer-mismatch", path="config.json")

    def test_default_ids_of_a_model_that_generates_nothing(self):
        self.beside({"tokenizer.json": tokenizer()})
        (self.root / "generation_config.json").unlink()
        with editing(self.root / "config.json") as config:
            config |= {"eos_token_id": 50256, "architectures": ["GPT2Model"]}
        self.verify().is_clean().notes("tokenizer-mismatch")

    def test_id_that_the_generation_config_overrides(self):
        self.beside({"tokenizer.json": tokenizer(), "generation_config.json": {"eos_token_id": 1}})
        with editing(self.root / "config.json") as config:
            config["eos_token_id"] = 50256
        self.verify().is_clean().notes("tokenizer-mismatch")

    def test_ids_under_text_config(self):
        self.beside({"tokenizer.json": tokenizer()})
        with editing(self.root / "config.json") as config:
            config["text_config"] = {"pad_token_id": ROWS}
        self.verify().warns("tokenizer-mismatch").says("text_config.pad_token_id")

    def test_tokenizer_of_a_pipeline(self):
        copy_fixture("releases/diffusers", self.root)
        save_json(self.root / "tokenizer/tokenizer.json", tokenizer(64, word=False))
        write_sums(self.root, *[path for path in self.root.rglob("*") if path.is_file()])
        self.verify().warns("tokenizer-mismatch", path="tokenizer/tokenizer.json").says("word the id 64.*64 rows")

    def test_empty_or_cut_short(self):
        for name, content in (("tokenizer.json", ""), ("tokenizer.json", '{"model": {"vocab": {"a": 0'),
                              ("vocab.txt", ""), ("tokenizer_config.json", "{"), ("generation_config.json", "{"),
                              ("spiece.model", FORTY_PIECES[:-9])):
            with self.subTest(name):
                self.beside({name: content}).fails("config-invalid", path=name)
                (self.root / "SHA256SUMS").unlink()
                self.create().fails("config-invalid", path=name)

    def test_damage_that_the_digest_has_shown_is_reported_once(self):
        self.beside({"tokenizer.json": tokenizer()})
        write_sums(self.root, self.root / "model.safetensors", self.root / "tokenizer.json")
        change(self.root / "tokenizer.json", lambda data: data[:-9])
        self.verify().fails("digest-mismatch")

    def test_large_tokenizer_takes_little_memory(self):
        merges = '["some", "merge"],' * 4_000_000
        self.beside({"tokenizer.json": f'{{"model": {{"merges": [{merges}[]], "vocab": {{"a": {ROWS}}}}}}}'})
        self.verify("--jobs=2", memory_mib=64).warns("tokenizer-mismatch")
