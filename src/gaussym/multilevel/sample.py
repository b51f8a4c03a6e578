"""The unrolled model at small sizes and a test point, against which formulas are checked."""

import math
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from random import Random

from gaussym.algebra import Matrix, substituted
from gaussym.errors import ModelError, SingularMatrixError
from gaussym.expressions.families import flat_name
from gaussym.expressions.indices import Scope, scopes
from gaussym.expressions.tree import (
    Aggregate,
    CallNode,
    Comparison,
    Indexed,
    Node,
    Number,
    Power,
    Product,
    Sum,
    Symbol,
)
from gaussym.model.model import Model
from gaussym.model.system import System
from gaussym.multilevel.errors import UNROLL

_ATTEMPTS = 60
_FUNCTIONS = {"abs": abs, "pi": lambda: math.pi}


class Point:
    """Numbers for all names. One that has none yet gets a random number.

    The numbers are on a fine grid, since a tie or a 0 would make a regular formula look singular.
    """

    def __init__(self) -> None:
        self.values: dict[str, Fraction] = {}
        self.random = Random(0)

    def __getitem__(self, name: str) -> Fraction:
        if name not in self.values:
            self.values[name] = self.small()
        return self.values[name]

    def small(self) -> Fraction:
        return Fraction(self.random.randint(500, 2900), 10007)

    def large(self) -> Fraction:
        return Fraction(self.random.randint(2300, 5900), 1103)

    def evaluate(self, node: Node, scope: Scope) -> Fraction:
        """The value of a result's tree. It is exact, but that each function's value is rounded."""
        match node:
            case Number(value):
                return value
            case Symbol(str() as name):
                return Fraction(scope[name]) if name in scope else self[name]
            case Indexed(name, indices):
                return self[flat_name(name, [int(self.evaluate(x, scope)) for x in indices])]
            case Comparison(_, (first, second)):
                return Fraction(self.evaluate(first, scope) == self.evaluate(second, scope))
            case Sum(terms):
                return sum((self.evaluate(x, scope) for x in terms), Fraction(0))
            case Product(factors):
                return math.prod((self.evaluate(x, scope) for x in factors), start=Fraction(1))
            case Power(base, exponent):
                x, power = self.evaluate(base, scope), self.evaluate(exponent, scope)
                return x ** int(power) if power.denominator == 1 else Fraction(math.pow(x, power))
            case CallNode(function, arguments):
                call = _FUNCTIONS.get(function) or getattr(math, function)
                return Fraction(call(*(self.evaluate(x, scope) for x in arguments)))  # type: ignore[operator]
            case Aggregate(function, body, ranges):
                values = [self.evaluate(body, inner) for inner in scopes(ranges, scope)]
                if function == "product":
                    return math.prod(values, start=Fraction(1))
                return sum(values, Fraction(0)) / (len(values) if function == "mean" else 1)
        raise AssertionError(node)


class Sample:
    """The `model` at some sizes, and its `system` at a `point`, which also holds data."""

    def __init__(self, model: Model, sizes: Scope) -> None:
        self.model, self.sizes, self._point = model, sizes, Point()

    @property
    def point(self) -> Point:
        _ = self.system  # finding the system chooses the point
        return self._point

    @cached_property
    def system(self) -> System:
        """Variances are tried large and all else small, and after that each name at random."""
        system, point = self.model.system, self._point
        cells = system.finite_errors.entries().items()
        variances = {name for (i, j), x in cells if i == j for name in x.parameters}
        variances -= {name for (i, j), x in cells if i != j for name in x.parameters}
        for attempt in range(_ATTEMPTS):
            for name in sorted(system.parameters):
                is_large = point.random.random() < 0.5 if attempt else name in variances
                point.values[name] = point.large() if is_large else point.small()
            with suppress(ModelError, SingularMatrixError):
                matrices = (_rounded(substituted(x, point.values)) for x in system.matrices)
                numeric = System.checked(system.names, *matrices, flat=system.flat_rows)
                self._draw(numeric)
                return numeric
        raise ModelError(
            "no values of the parameters were found at which the errors have a distribution, so "
            f"a formula cannot be checked; put in some with subs(...) or --set, or {UNROLL}"
        )

    def _draw(self, system: System) -> None:
        """Data that keep all exact relations: x = L⁻¹(c + Ω r), and any value for a flat error."""
        size, backend, point = len(system.names), system.structure.backend, self._point
        shocks = Matrix(
            [point.random.choice((-1, 1)) * point.large() for _ in range(size)], backend
        )
        flat = {(i, 0): point.large() for i in system.flat_rows}
        errors = system.finite_errors @ shocks + Matrix.from_entries((size, 1), flat, backend)
        data = system.structure.solve(system.intercepts + errors)
        for k, name in enumerate(system.names):
            point.values[name] = data.scalar(k).constant or Fraction(0)


def _rounded(matrix: Matrix) -> Matrix:
    """The matrix in rational numbers, since exact arithmetic on roots would be slow."""
    cells = {
        cell: Fraction(x.to_float()) if x.constant is None else x.constant
        for cell, x in matrix.entries().items()
    }
    return Matrix.from_entries(matrix.shape, cells, matrix.backend)
