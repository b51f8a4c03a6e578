"""A model in a file or on standard input."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gaussym.cli.built_in import BUILT_IN
from gaussym.cli.sources import Source
from gaussym.cli.streams import read_input
from gaussym.errors import ModelError, unknown
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.reading import Reading
from gaussym.syntax import files

if TYPE_CHECKING:
    from gaussym.timeseries.process import Process

_SUFFIXES = {
    ".eq": "equations",
    ".json": "json",
    **dict.fromkeys([".lav", ".r", ".rmd", ".qmd"], "lavaan"),
    **dict.fromkeys([".dag", ".dagitty", ".dot", ".gv"], "dagitty"),
}


@dataclass(frozen=True)
class ModelFile(Source):
    contents: str | None = None
    """The text, if it has been read already."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_coefficients([], "a file takes --set NAME=VALUE")

    @property
    def language(self) -> str:
        usual = "lavaan" if self.lavaan else "equations"
        return self.syntax or _SUFFIXES.get(Path(self.name).suffix.lower(), usual)

    @property
    def reading(self) -> Reading | None:
        return None if self.language == "equations" else self._without_size.reading

    @property
    def has_size(self) -> bool:
        if self.language != "equations":
            return False
        from gaussym.syntax.equations import open_sizes

        return any(size not in self.sizes for size in open_sizes(self._text))

    def loaded(self) -> Source:
        return replace(self, contents=self._text)

    def _at_size(self) -> Gaussian:
        if self.stationary:
            return self._unrolled()
        sizes = self.sizes if self.n is None else self.sizes | {"n": self.n}
        if self.language == "equations":
            return Model.parse(self._text, sizes, self.backend)
        if sizes:
            raise ModelError(f"a {self.language} model has no size; leave out -n and --size")
        return self._without_size

    def _for_every_n(self) -> Process:
        if self.language != "equations":
            return super()._for_every_n()
        from gaussym.timeseries.process import Process

        return Process.parse(self._text, sizes=self.sizes, backend=self.backend)

    @cached_property
    def _text(self) -> str:
        if self.contents is not None:
            return self.contents
        if self.name == "-":
            return read_input()
        if self.name.replace("-", "_").isidentifier() and not Path(self.name).exists():
            raise ModelError(f"no such file, and {unknown('model', self.name, BUILT_IN)}")
        return files.read_text(self.name)

    @cached_property
    def _without_size(self) -> Gaussian:
        if self.language == "lavaan":
            return Model.from_lavaan(self._text, self.backend, **self.lavaan)
        if self.language == "dagitty":
            from gaussym.syntax.dagitty import parse_dagitty

            return parse_dagitty(self._text, self.backend)
        return Gaussian.from_json(self._text, self.backend)
