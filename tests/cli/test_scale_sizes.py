"""The names of scales against the sizes of their models."""

from harness import Case
from releases import change, floats, save_json, save_safetensors, write_sums


class ScaleSizes(Case):
    def models(self, elements, name="model.safetensors"):
        self.clear()
        return [save_safetensors(self.root / scale / name, {"w": floats(count, seed=scale)})
                for scale, count in elements.items()]

    def test_count_that_is_off_by_more_than_half(self):
        for elements, is_plausible in ((4_900, False), (5_000, True), (15_000, True), (15_100, False)):
            with self.subTest(elements):
                self.models({"0.01m": elements})
                self.create().exits(0).finds(*[] if is_plausible else ["scale-implausible"])

    def test_under_a_checksum_list(self):
        write_sums(self.root, *self.models({"7b": 10}))
        self.verify("--quick").warns("scale-implausible").says("7b.*10 elements")

    def test_count_that_is_part_of_a_name(self):
        self.models({"llama-7b": 10})
        self.create().is_clean()

    def test_what_is_not_a_whole_plain_model(self):
        self.models({"7b": 10}, "mm_projector.safetensors")
        self.create().is_clean()
        change(self.models({"7b": 10})[0], lambda data: data.replace(b"F32", b"I32"))
        self.create().is_clean()
        self.models({"7b": 10})
        save_json(self.root / "7b/config.json", {"quantization_config": {"bits": 4}})
        self.create().exits(0).finds()

    def test_counts_of_something_else(self):
        self.models({"10m": 10, "20m": 10})
        self.create().is_clean()

    def test_order(self):
        for family in ({"small": 90, "base": 50, "large": 10}, {"vit-tiny": 50, "vit-base": 10},
                       {"a-1b": 50, "a-3b": 10}, {"a-1b/step100": 50, "a-3b/step100": 10}):
            with self.subTest(family):
                write_sums(self.root, *self.models(family))
                self.verify().warns("scale-implausible").says("swapped")
                (self.root / "SHA256SUMS").unlink()
                self.create().warns("scale-implausible")

    def test_orders_that_are_not_settled(self):
        for family in ({"small": 50, "base": 10, "large": 90}, {"tiny": 50, "mini": 10}, {"a-small": 50, "b-large": 10},
                       {"small": 50, "3b-chat": 10}):
            with self.subTest(family):
                self.models(family)
                self.create().is_clean()
