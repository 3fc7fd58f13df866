"""The JSON reports as objects. docs/json.md says what the fields mean."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar


class Record:
    """An object of a report. Every field is an attribute and an item; `json` is the plain dict."""

    _list_types: ClassVar[dict[str, type[Record]]] = {}
    # Fields whose keys come from a checkpoint, and which therefore stay dicts.
    _plain: ClassVar[tuple[str, ...]] = ()

    def __init__(self, json: dict[str, Any]) -> None:
        self.json = json

    def __getitem__(self, name: str) -> Any:
        return self.json[name]

    def __repr__(self) -> str:
        scalars = [f"{name}={value!r}" for name, value in self.json.items() if isinstance(value, (str, int, float))]
        return f"{type(self).__name__}({', '.join(scalars)})"

    # Hidden from type checkers, so that they still catch a misspelt field.
    if not TYPE_CHECKING:
        def __getattr__(self, name):
            # pickle and copy ask for attributes before there is a `json`.
            if name not in vars(self).get("json", ()):
                raise AttributeError(f"this {type(self).__name__} has no field {name!r}")
            value = self.json[name]
            if name in self._list_types:
                value = [self._list_types[name](item) for item in value]
            elif isinstance(value, dict) and name not in self._plain:
                value = Record(value)
            setattr(self, name, value)
            return value


class Finding(Record):
    rule: str
    severity: str
    allowed: bool
    cause: str | None
    entry: str | None
    path: str | None
    message: str
    expected: str | None
    found: str | None
    hint: str | None
    location: Any

    def __str__(self) -> str:
        return f"{self.severity}[{self.rule}]: {self.message}" + (f"\n  hint: {self.hint}" if self.hint else "")


class File(Record):
    path: str | None
    role: str
    format: str | None
    bytes: int | None
    expected_bytes: int | None
    sha256: str | None
    expected_sha256: str | None


class Check(Record):
    check: str
    status: str
    detail: str


class Entry(Record):
    _list_types = {"files": File, "checks": Check}

    name: str
    verdict: str
    scale: str | None
    step: int | None
    epoch: float | None
    elements: int | None
    files: list[File]
    checks: list[Check]

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"


class Tensor(Record):
    name: str
    dtype: str
    shape: list[int]
    elements: int
    bytes: int
    has_data: bool
    nan: int | None
    inf: int | None
    all_zero: bool


class TensorDiff(Record):
    name: str
    status: str
    entry: str | None
    max_abs_difference: float | None


class Result(Record):
    """A whole report. It is true only if it has passed, so `if verify(path):` means what it says."""

    def __init__(self, json: dict[str, Any], passed: bool) -> None:
        super().__init__(json)
        self.passed = passed

    def __bool__(self) -> bool:
        return self.passed


class Report(Result):
    """From verify, create and sign. For several releases, `entries` and `findings` are those of them all."""

    verdict: str
    mode: str
    strict: bool
    summary: Any
    manifest: Any
    not_checked: list[dict[str, str]]
    written: str | None  # from create and sign
    release: Any  # of one among several

    @property
    def releases(self) -> list[Report]:
        """One report a release; this one alone, unless the run had several paths or was recursive."""
        if "releases" not in self.json:
            return [self]
        return [Report(release, passed=release["verdict"] == "pass") for release in self.json["releases"]]

    @property
    def entries(self) -> list[Entry]:
        return [Entry(item) for report in self._parts() for item in report.get("entries", ())]

    @property
    def findings(self) -> list[Finding]:
        return [Finding(item) for report in self._parts() for item in report["findings"]]

    def _parts(self) -> list[dict[str, Any]]:
        return [*self.json.get("releases", ()), self.json]

    def __str__(self) -> str:
        lines = []
        for report in self._parts():
            prefix = f"{report['release']['name']}: " if "release" in report else ""
            lines += [f"{prefix}{Finding(item)}" for item in report["findings"] if item["severity"] != "note"]
        return "\n".join([*lines, self.verdict.upper()])


class Inspection(Result):
    _list_types = {"tensors": Tensor, "findings": Finding}
    _plain = ("metadata", "config")

    path: str
    format: str | None
    bytes: int
    sha256: str | None
    weights_sha256: str | None
    metadata: dict[str, Any]
    config: Any
    tensor_count: int | None
    total_elements: int | None
    nan_count: int | None
    inf_count: int | None
    unscanned_tensors: int | None
    pickle_imports: list[dict[str, str]]
    tensors: list[Tensor]
    findings: list[Finding]


class Diff(Result):
    _list_types = {"tensors": TensorDiff, "entries": Record}

    verdict: str
    summary: str
    tensors: list[TensorDiff]
    entries: list[Any]
    not_compared: list[str]

    def __str__(self) -> str:
        return self.summary
