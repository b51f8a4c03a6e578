"""Steps carried out exactly."""

from collections.abc import Collection
from typing import Any

from gaussym.algebra import Backend, Domain, Matrix, Scalar, square_root, to_tree
from gaussym.errors import TooLargeError
from gaussym.expressions.tree import CallNode, Power
from gaussym.resources.progress import steps
from gaussym.steps.graph import Derivation, Values


class _Scalars(Domain[Scalar]):
    """Rational functions in any generators: each logarithm or root brings in a new one."""

    def __init__(self, backend: Backend[Any]) -> None:
        self.zero, self.one = Scalar(0, backend), Scalar(1, backend)

    def add(self, x: Scalar, y: Scalar) -> Scalar:
        return x + y

    def negate(self, x: Scalar) -> Scalar:
        return -x

    def multiply(self, x: Scalar, y: Scalar) -> Scalar:
        return x * y

    def reciprocal(self, x: Scalar) -> Scalar:
        return 1 / x

    def is_zero(self, x: Scalar) -> bool:
        return not x


class _SmallScalars(_Scalars):
    """The same, with a `TooLargeError` for a result of more than so many terms."""

    def __init__(self, backend: Backend[Any], most: int) -> None:
        super().__init__(backend)
        self._most = most

    def add(self, x: Scalar, y: Scalar) -> Scalar:
        return self._small(x + y)

    def multiply(self, x: Scalar, y: Scalar) -> Scalar:
        return self._small(x * y)

    def _small(self, x: Scalar) -> Scalar:
        if x.size > self._most or x.denominator.size > self._most:
            raise TooLargeError(f"a step has more than {self._most:,} terms")
        return x


def expanded(
    derivation: Derivation,
    shape: tuple[int, int],
    backend: Backend[Any],
    positive: Collection[str],
    most_terms: int | None = None,
) -> Matrix:
    """The results in lowest terms. Roots are split where these names being positive allows it."""
    leaves = {k: x for k, (x, _) in enumerate(derivation.steps) if not isinstance(x, str)}
    # Read as one matrix, the leaves share their generators, so that arithmetic converts nothing.
    column = Matrix(list(leaves.values()), backend)

    def call(k: int) -> Scalar:
        function, operands = derivation.steps[k]
        if function == "sqrt" and k in derivation.variances:
            return square_root(values[operands[0]], positive)
        x, *others = (to_tree(values[x].formula()) for x in operands)
        return Scalar(Power(x, others[0]) if others else CallNode(str(function), (x,)), backend)

    domain = _Scalars(backend) if most_terms is None else _SmallScalars(backend, most_terms)
    values = Values(derivation.steps, domain, call)
    values.update({k: column.scalar(i) for i, k in enumerate(leaves)})
    cells = {cell: values[x] for cell, x in steps(list(derivation.results.items()), "expanding")}
    return Matrix.from_entries(shape, cells, backend)
