"""Distributions and sets of equations, as the updates return them."""

from collections.abc import Container, Iterable, Mapping
from textwrap import indent
from typing import Any, NamedTuple, TypeAlias

from gaussym.algebra.construction import block, identity, zeros
from gaussym.algebra.matrix import Matrix, MatrixLike
from gaussym.builders.operands import Operand, expression, shown
from gaussym.model.evidence import Evidence
from gaussym.model.gaussian import Gaussian, default_names
from gaussym.model.system import System

Labels: TypeAlias = Iterable[object] | None


class Equations:
    """Named matrices, to be printed: each is written in terms of the ones before it."""

    def __init__(self, definitions: Mapping[str, Operand]) -> None:
        self._definitions = dict(definitions)

    def text(self) -> str:
        return "\n".join(f"{name} = {value}" for name, value in self._sides(latex=False))

    def latex(self) -> str:
        lines = " \\\\\n".join(f"{name} &= {value}" for name, value in self._sides(latex=True))
        return f"\\begin{{aligned}}\n{lines}\n\\end{{aligned}}"

    def to_dict(self) -> dict[str, dict[str, str]]:
        """Strings for JSON: by name, the equation as text and LaTeX, and its value in full."""
        rows = zip(self._definitions.items(), self._sides(False), self._sides(True), strict=True)
        return {
            name: {
                "text": " = ".join(text),
                "latex": " = ".join(latex),
                "expression": str(value.to_sympy()),
            }
            for (name, value), text, latex in rows
        }

    def __repr__(self) -> str:
        return self.text()

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def _sides(self, latex: bool) -> list[tuple[str, str]]:
        from gaussym.algebra.exchange.matrix_expressions import write

        return write({name: expression(x) for name, x in self._definitions.items()}, latex)


class AbstractGaussian(Equations):
    """A Gaussian of any dimension: its moments are expressions in matrix symbols."""

    def __init__(
        self,
        mean: Operand,
        covariance: Operand,
        names: tuple[str, str],
        earlier: Mapping[str, Operand] | None = None,
    ) -> None:
        super().__init__({**(earlier or {}), names[1]: covariance, names[0]: mean})
        self._mean, self._covariance = mean, covariance

    def mean(self) -> MatrixLike:
        return shown(self._mean)

    def covariance(self) -> MatrixLike:
        return shown(self._covariance)

    def precision(self) -> MatrixLike:
        return shown(self._covariance.inv())


Distribution: TypeAlias = Any
"""A `Gaussian` from explicit matrices, and an `AbstractGaussian` from matrix symbols."""


class Reading(NamedTuple):
    """The variables design·θ + e, with e ~ N(0, noise)."""

    design: Operand
    noise: Operand


def listed(values: Mapping[str, object]) -> str:
    """Each value under its name, for a repr."""
    return "\n".join(f"{name}:\n{indent(str(value), '  ')}" for name, value in values.items())


def numbered(stem: str, names: Labels, count: int) -> tuple[str, ...]:
    """The names, checked; if there are none, stem1, stem2, …"""
    return default_names(
        [f"{stem}{i + 1}" for i in range(count)] if names is None else names, count
    )


def unused(name: str, taken: Container[str]) -> str:
    """The name or, as in `Gaussian.given`, name_obs if that is taken."""
    return unused(f"{name}_obs", taken) if name in taken else name


def conditioned(
    mean: Matrix,
    covariance: Matrix,
    seen: Reading,
    values: Matrix,
    names: tuple[str, ...],
    wanted: Reading | None = None,
) -> Gaussian:
    """θ ~ N(mean, covariance), or a `wanted` reading of it, given the values of another reading.

    This is the covariance form: neither the prior's covariance nor the noise needs an inverse.
    """
    backend, size = covariance.backend, covariance.shape[0]
    readings = [seen] if wanted is None else [seen, wanted]
    design = block([[reading.design] for reading in readings])
    count = design.shape[0]
    observed = tuple(unused(f"observation {i + 1}", names) for i in range(values.shape[0]))
    hidden = tuple(unused(f"unknown {i + 1}", names) for i in range(size))
    system = System.checked(
        names + observed if wanted is None else hidden + observed + names,
        block(
            [
                [identity(size, backend), zeros(size, count, backend)],
                [-design, identity(count, backend)],
            ]
        ),
        _block_diagonal([covariance, *(reading.noise for reading in readings)]),
        block([[mean], [zeros(count, 1, backend)]]),
    )
    return Gaussian(system, names, Evidence(observed, values))


def _block_diagonal(parts: list[Matrix]) -> Matrix:
    return block(
        [
            [a if i == j else zeros(a.shape[0], b.shape[0], a.backend) for j, b in enumerate(parts)]
            for i, a in enumerate(parts)
        ]
    )
