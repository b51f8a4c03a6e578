"""The model that a command line names. `built_in` and `model_file` have its two kinds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from gaussym.cli.lavaan import flag
from gaussym.cli.lists import nested
from gaussym.errors import ModelError, listing
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.reading import Reading
from gaussym.model.undirected_model import NOT_CAUSAL, UndirectedModel

if TYPE_CHECKING:
    from gaussym.groups.groups import Groups
    from gaussym.multilevel.multilevel import Multilevel
    from gaussym.timeseries.process import Process

Declaring = TypeVar("Declaring", Gaussian, "Process", "Multilevel")


@dataclass(frozen=True)
class Source(ABC):
    """The MODEL argument, with the options that say how to build it."""

    name: str
    coefficients: dict[str, str]
    sizes: dict[str, int]
    syntax: str | None
    values: dict[str, Any]
    do: dict[str, str | None]
    known: list[str]
    positive: list[str]
    unit_variances: bool
    stationary: bool
    lavaan: dict[str, Any]
    """The keywords for `Model.from_lavaan`."""
    n: int | None = None
    dimension: int | None = None
    backend: str | None = None
    in_group: str | None = None
    """The one group, of a file with several, that is asked about."""

    def __post_init__(self) -> None:
        if self.name != "posterior" and self.dimension is not None:
            raise ModelError("--dimension is for posterior; give the size with -n")
        if self.lavaan and self.language != "lavaan":
            option = flag(next(iter(self.lavaan)))
            raise ModelError(f"{option} is for a model in lavaan's syntax; leave it out")

    @property
    def language(self) -> str | None:
        """The syntax in which the model is read, if it is read from a text."""
        return None

    @property
    def reading(self) -> Reading | None:
        """How the model was read, if it comes from a lavaan text."""
        return None

    @property
    def groups(self) -> Groups[Any] | None:
        """The groups as they were read, if there are several and none is chosen."""
        return None

    @property
    def has_size(self) -> bool:
        """Whether the model has a size that no `--size` gives."""
        return True

    @property
    def is_general(self) -> bool:
        """Whether the size is left open, so that the answer is a formula in it."""
        return self.n is None and self.dimension is None and self.has_size

    def loaded(self) -> Source:
        """The same source with its input read, so that another process can build the model."""
        return self

    def gaussian(self) -> Gaussian:
        """The distribution at its size, after `--do`, but before `--set`."""
        return self._prepared(self._at_size())

    def together(self) -> Groups[Any] | None:
        """The `groups` after `--do` and `--set`."""
        return None

    def member(self, group: str) -> Source:
        """The source of one of the `groups`."""
        raise ModelError(f"{self.name} has no groups; leave out --in-group")

    def model(self) -> Model:
        """The model with its equations, after `--do` and `--set`."""
        model = self._with_equations(self.gaussian())
        return model.subs(self.values) if self.values else model

    def stated(self) -> Model | UndirectedModel:
        """The `model`, or an undirected one, for a question that is not causal."""
        gaussian = self.gaussian()
        model = (
            gaussian if isinstance(gaussian, UndirectedModel) else self._with_equations(gaussian)
        )
        return model.subs(self.values) if self.values else model

    def process(self) -> Process:
        """The model for every n, after `--set`."""
        if self.unit_variances:
            raise ModelError("--unit-variances needs a size; give one, as in -n 3")
        process = self.declared(self._for_every_n())
        return process.subs(self.values) if self.values else process

    def multilevel(self) -> Multilevel | None:
        """The model for every size, if some size is open and the model is no time series."""
        return None

    @abstractmethod
    def _at_size(self) -> Gaussian: ...

    def _prepared(self, gaussian: Gaussian) -> Gaussian:
        if self.unit_variances:
            gaussian = self._with_equations(gaussian).with_variances(1)
        gaussian = self.declared(gaussian)
        values = {name: x and nested(x) for name, x in self.do.items()}
        return self._with_equations(gaussian).do(values) if values else gaussian

    def declared(self, model: Declaring) -> Declaring:
        """The model after `--known` and `--positive`."""
        model = model.with_known(self.known) if self.known else model
        return model.with_positive(self.positive) if self.positive else model

    def _for_every_n(self) -> Process:
        raise ModelError(f"{self.name} is no time series, so it has no stationary start")

    def _unrolled(self) -> Gaussian:
        return self._for_every_n().unroll(self._size(), self.stationary)

    def _size(self) -> int:
        if self.n is None:
            raise ModelError(f"{self.name} needs a size here; give one, as in -n 3")
        return self.n

    def _check_coefficients(self, allowed: list[str], remedy: str = "") -> None:
        for key in self.coefficients:
            if key not in allowed:
                remedy = remedy or f"it takes {listing(map(flag, allowed))}"
                raise ModelError(f"{flag(key)} is not an option of {self.name}; {remedy}")

    def _with_equations(self, gaussian: Gaussian) -> Model:
        if isinstance(gaussian, UndirectedModel):
            raise ModelError(NOT_CAUSAL)
        if not isinstance(gaussian, Model):
            raise ModelError(f"{self.name} has moments but no equations; derive shows those")
        return gaussian
