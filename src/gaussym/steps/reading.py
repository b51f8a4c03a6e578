"""Formulas and matrices as steps."""

from collections.abc import Mapping
from functools import cached_property, reduce
from typing import Any

from gaussym.algebra import Backend, DomainMatrix, Matrix, Scalar, by_squaring
from gaussym.analysis.points import Point, Sampler
from gaussym.expressions import generators
from gaussym.expressions.formula import Call, Formula
from gaussym.expressions.tree import CallNode, Node, Number, Power, Product, Sum, Symbol
from gaussym.steps.domain import StepDomain
from gaussym.steps.graph import Values

_WITNESSES = 2  # in each region; one alone would give a false 0 about once in 10⁹ tests


class Reader:
    """Reads the inputs of a derivation into a new `domain`, whose test for zero knows their calls.

    It also collects the `variances` and the `stable` steps of a `Derivation`.

    >>> reader = Reader(Scalar(0).backend)
    >>> cosine, sine = (reader.value(Scalar(x)) for x in ("cos(w)^2", "sin(w)^2 - 1"))
    >>> total = reader.domain.add(cosine, sine)
    >>> total == 0, reader.domain.is_zero(total)
    (False, True)
    """

    def __init__(self, backend: Backend[Any]) -> None:
        self.backend, self.domain = backend, StepDomain()
        self.variances: set[int] = set()
        self.stable = range(0)
        self._formulas: dict[Formula, int] = {}
        self._calls: dict[int, Node] = {}

    def matrix(self, matrix: Matrix) -> DomainMatrix[int]:
        height, width = matrix.shape
        rows: list[dict[int, int]] = [{} for _ in range(height)]
        for (i, j), formula in matrix.formulas().items():
            rows[i][j] = self.formula(formula)
        return DomainMatrix(self.domain, rows, width)

    def covariance(self, matrix: Matrix) -> DomainMatrix[int]:
        """A matrix whose diagonal is noted as `variances`."""
        values = self.matrix(matrix)
        self.variances.update(row.get(i, 0) for i, row in enumerate(values.rows))
        return values

    def note_stable(self) -> None:
        """Say that the steps so far need no check in floats but that of their pivots."""
        self.stable = range(len(self.domain.steps))

    def value(self, x: Scalar) -> int:
        return self.formula(x.formula())

    def formula(self, formula: Formula) -> int:
        if formula not in self._formulas:
            # Besides being short, (1 − a)²⁰ does not cancel in floats as its expanded form does.
            is_term = len(formula.numerator) == len(formula.denominator) == 1
            is_plain = is_term and formula.generators == formula.parameters
            tree = generators.tree(formula) if is_plain else Scalar(formula, self.backend).short()
            self._formulas[formula] = self.tree(tree)
            if self._calls:
                self.domain.is_hidden_zero = _HiddenZeros(self).test
        return self._formulas[formula]

    def tree(self, node: Node) -> int:
        return read_tree(self.domain, node, {}, self._calls)


def read_tree(
    domain: StepDomain, node: Node, names: Mapping[str, int], calls: dict[int, Node]
) -> int:
    """The step for a tree in which some `names` stand for steps. Its calls are noted in `calls`."""

    def read(node: Node) -> int:
        match node:
            case Number(value):
                return domain.number(value)
            case Symbol(Call(function, arguments)):
                return call(node, function, *map(generators.tree, arguments))
            case Symbol(str(name)):
                return names[name] if name in names else domain.name(name)
            case Sum(terms):
                return reduce(domain.add, map(read, terms), domain.zero)
            case Product(factors):
                return reduce(domain.multiply, map(read, factors), domain.one)
            case Power(base, Number(value)) if value.denominator == 1:
                if not value:
                    return domain.one
                power = by_squaring(domain.multiply, read(base), abs(value.numerator))
                return power if value > 0 else domain.reciprocal(power)
            case Power(base, exponent):
                return call(node, "pow", base, exponent)
            case CallNode(function, arguments):
                return call(node, function, *arguments)
        raise AssertionError(node)

    def call(node: Node, function: str, *arguments: Node) -> int:
        operands = list(map(read, arguments))
        if function == "pow" and domain.add(operands[1], operands[1]) == domain.one:
            function, operands = "sqrt", operands[:1]
        calls[step := domain.call(function, *operands)] = node
        return step

    return read(node)


class _HiddenZeros:
    """Evaluates steps at points where the calls that were read obey their identities."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def test(self, x: int) -> bool:
        sampler = self._sampler
        if sampler.is_rational:
            return False
        if not sampler.regions:
            return sampler.decide(lambda point: point.domain.is_zero(self._values(point)[x]))
        return not any(values[x] for values in self._witnesses)

    @cached_property
    def _sampler(self) -> Sampler:
        formulas = [*self._reader._formulas, *self._calls.values()]
        return Sampler(formulas, self._reader.backend, depth=lambda: len(formulas))

    @cached_property
    def _calls(self) -> dict[int, Formula]:
        calls = self._reader._calls.items()
        return {step: Scalar(node, self._reader.backend).formula() for step, node in calls}

    @cached_property
    def _witnesses(self) -> list[Values[Any]]:
        regions = self._sampler.regions * _WITNESSES
        return [self._sampler.sample(self._values, region) for region in regions]

    def _values(self, point: Point) -> Values[Any]:
        steps = self._reader.domain.steps

        def other(k: int) -> Any:
            match steps[k][0]:
                case Number(value):
                    return point.value(Formula.number(value))
                case Symbol(name):
                    return point.value(Formula.of(name))
            return point.value(self._calls[k])

        return Values(steps, point.domain, other)
