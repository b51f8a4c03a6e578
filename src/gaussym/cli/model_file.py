"""A model in a file or on standard input."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gaussym
from gaussym.algebra import Scalar
from gaussym.cli.built_in import BUILT_IN
from gaussym.cli.lavaan import GROUP_LISTS
from gaussym.cli.sources import Source
from gaussym.cli.streams import read_input
from gaussym.errors import ModelError, unknown
from gaussym.model.definitions import values_without_definitions
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.reading import Reading
from gaussym.printing.json import scalar_text
from gaussym.syntax import files

if TYPE_CHECKING:
    from gaussym.groups.groups import Groups
    from gaussym.multilevel.multilevel import Multilevel
    from gaussym.timeseries.process import Process

_SAVED_GROUPS = re.compile(r'"format"\s*:\s*"gaussym\.groups"')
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
        return None if self._is_one_model else self._parsed.reading

    @property
    def groups(self) -> Groups[Any] | None:
        if self._is_one_model or self.in_group is not None:
            return None
        return None if isinstance(self._parsed, Gaussian) else self._parsed

    @property
    def has_size(self) -> bool:
        if not self._is_one_model:
            return False
        return any(size not in self.sizes for size in self._open_sizes)

    def loaded(self) -> Source:
        return replace(self, contents=self._text)

    def together(self) -> Groups[Any] | None:
        if (read := self.groups) is None:
            return None
        self.member(next(iter(read)))._at_size()  # this refuses a size
        groups = read.map(lambda member: self._prepared(read.accepting_all(member)))
        return groups.subs(self.values) if self.values else groups

    def member(self, group: str) -> Source:
        if (groups := self.groups) is None:
            return super().member(group)
        # A value may use the definitions of any group.
        plain = values_without_definitions(
            self.values, groups.defined_scalars, groups.backend, groups.parameters
        )
        values = {name: scalar_text(x) if isinstance(x, Scalar) else x for name, x in plain.items()}
        member = replace(self, contents=self._text, in_group=group, values=values)
        vars(member)["_parsed"] = groups  # so that the file is parsed once
        return member

    def _at_size(self) -> Gaussian:
        if self.stationary:
            return self._unrolled()
        if self._is_one_model:
            return Model.parse(self._text, self._all_sizes, self.backend)
        if self._all_sizes and self.language != "equations":
            raise ModelError(f"a {self.language} model has no size; leave out -n and --size")
        if isinstance(parsed := self._parsed, Gaussian):
            return parsed
        return parsed.accepting_all(parsed[self.in_group])

    def multilevel(self) -> Multilevel | None:
        """Equations with a lag are a time series, and so are any others that only it can take."""
        if not self.has_size or self.stationary:
            return None
        if set(self._open_sizes) <= self._all_sizes.keys():
            return None
        from gaussym.multilevel.errors import LagError, NeedsSizesError
        from gaussym.multilevel.multilevel import Multilevel

        try:
            model = Multilevel.parse(self._text, self._all_sizes, self.backend)
        except LagError:
            return None
        try:
            _ = model.variables  # this refuses what is outside the method
        except NeedsSizesError:
            with suppress(ModelError):
                self._for_every_n()
                return None
        return model

    def _for_every_n(self) -> Process:
        if not self._is_one_model:
            return super()._for_every_n()
        from gaussym.timeseries.process import Process

        return Process.parse(self._text, sizes=self.sizes, backend=self.backend)

    @property
    def _all_sizes(self) -> dict[str, int]:
        return self.sizes if self.n is None else self.sizes | {"n": self.n}

    @cached_property
    def _is_one_model(self) -> bool:
        """Whether the text holds the equations of one model, whose sizes may stay open."""
        from gaussym.groups.equations import has_groups

        return self.language == "equations" and not has_groups(self._text)

    @cached_property
    def _open_sizes(self) -> tuple[str, ...]:
        from gaussym.syntax.equations import open_sizes

        return open_sizes(self._text)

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
    def _parsed(self) -> Gaussian | Groups[Any]:
        """The contents of a file that leaves no size open."""
        parsed = self._read()
        # Groups get their unit variances together, since they may share the freed loadings.
        if self.unit_variances and not isinstance(parsed, Gaussian):
            return parsed.with_variances(1)
        return parsed

    def _read(self) -> Gaussian | Groups[Any]:
        if self.language == "lavaan":
            from gaussym.syntax.lavaan import SeveralGroupsError

            with suppress(SeveralGroupsError):
                if self.lavaan.keys().isdisjoint(GROUP_LISTS):
                    return Model.from_lavaan(self._text, self.backend, **self.lavaan)
            return gaussym.Groups.from_lavaan(self._text, self.backend, **self.lavaan)
        if self.language == "equations":
            return gaussym.Groups.parse(self._text, self._all_sizes, self.backend)
        if self.language == "dagitty":
            return Model.from_dagitty(self._text, self.backend)
        if _SAVED_GROUPS.search(self._text):
            return gaussym.Groups.from_json(self._text, self.backend)
        return Gaussian.from_json(self._text, self.backend)
