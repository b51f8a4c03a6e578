"""Arithmetic on the observed moments, in which 0 means 0 on the model."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

from gaussym.algebra import Domain, Scalar
from gaussym.algebra.evaluation.residues import ModularPoint
from gaussym.analysis.observation import Observation
from gaussym.analysis.points import Point
from gaussym.expressions.formula import Formula, Generator, fresh_name
from gaussym.expressions.tree import Node, Number, Power, Product, Sum, Symbol
from gaussym.model.moments import Moments
from gaussym.steps.domain import StepDomain
from gaussym.steps.graph import Values
from gaussym.steps.reading import read_tree

WORK = 80_000_000
"""The bound on one question. The unit is one multiplication of residues, with its addition."""

WORK_OF_A_TERM = 10
_WORK_OF_A_STEP = 20
_LONGEST = 10**15
_MOST_STEPS = 400_000  # which bounds the memory


class OutOfReachError(Exception):
    """The bound on the work is passed, or the model is of a kind that cannot be solved."""


class Moment(NamedTuple):
    """`cov` of two observed variables or `mean` of one, by their places among the observed."""

    function: str
    places: tuple[int, ...]


class Planted(Domain[int]):
    """Steps whose leaves are the observed moments, at random values of the parameters.

    The values are modulo a prime, and are a solution of every equation that holds on the model. So
    a step's `residue` tells whether it is 0 on the model, even if it is not 0 for all moments.
    """

    zero, one = 0, 1

    def __init__(self, observation: Observation, others: Iterable[Formula], work: int) -> None:
        self.observation, self.recorded, self._work = observation, StepDomain(), work
        self.moments: dict[str, Moment] = {}
        self._leaves: dict[Moment, int] = {}
        self._calls: dict[int, Formula] = {}
        self._lengths: list[int] = []
        self.spend(_WORK_OF_A_STEP * len(observation.variables) ** 2)
        self._sampler = observation.equations.sampler(others)
        if not self._sampler.regions:
            raise OutOfReachError
        self.point, self.residue = self._sampler.sample(self._planted, self._sampler.regions[0])

    def spend(self, work: int) -> None:
        self._work -= work
        if self._work < 0 or len(self.recorded.steps) > _MOST_STEPS:
            raise OutOfReachError

    def add(self, x: int, y: int) -> int:
        return self.recorded.add(x, y)

    def negate(self, x: int) -> int:
        return -x

    def multiply(self, x: int, y: int) -> int:
        self.spend(_WORK_OF_A_STEP)
        return self.recorded.multiply(x, y)

    def reciprocal(self, x: int) -> int:
        return self.recorded.reciprocal(x)

    def is_zero(self, x: int) -> bool:
        return not self.residue[x]

    def length(self, x: int) -> int:
        """About how long the step is if it is written out, with nothing shared or cancelled."""
        lengths = self._lengths
        for leaf, operands in self.recorded.steps[len(lengths) : abs(x) + 1]:
            own = 0 if operands or isinstance(leaf, Number) else 1
            lengths.append(min(own + sum(lengths[abs(k)] for k in operands), _LONGEST))
        return lengths[abs(x)]

    def moment(self, function: str, *places: int) -> int:
        moment = Moment(function, tuple(sorted(places)))
        if moment not in self._leaves:
            observation = self.observation
            variables = ", ".join(observation.variables[k] for k in moment.places)
            name = fresh_name(f"{function}({variables})", observation.constants)
            name = fresh_name(name, self.moments)
            self.moments[name], self._leaves[moment] = moment, self.recorded.name(name)
        return self._leaves[moment]

    def equal_moments(self) -> dict[object, Node]:
        """For each moment that equals an earlier one on the model, the first such.

        Where a total variance is fixed, the planted moments are in other units than the data's.
        """
        if self.observation.scales:
            return {}
        first: dict[tuple[int, ...], str] = {}
        equal: dict[object, Node] = {}
        for name, moment in sorted(self.moments.items(), key=lambda item: item[1]):
            key = tuple(values[self._leaves[moment]] for _, values in self._fresh)
            if (earlier := first.setdefault(key, name)) != name:
                equal[Symbol(name)] = Symbol(earlier)
        return equal

    def constant(self, generator: Generator) -> int:
        """A known parameter, or a call that has no others."""
        calls: dict[int, Node] = {}
        step = read_tree(self.recorded, Symbol(generator), {}, calls)
        for k, node in calls.items():
            self._calls[k] = Scalar(node, self.observation.backend).formula()
        return step

    def call(self, function: str, arguments: Sequence[int], value: Formula) -> int:
        """A function of some steps, which on the model equals a formula in the parameters."""
        step = self.recorded.call(function, *arguments)
        self._calls[step] = value
        return step

    def verify(self, coefficients: Sequence[int], root: Formula) -> None:
        """Substitute the model's moments at a fresh point, and require that Σ cₖ·rootᵏ is 0."""
        for point, values in self._fresh:
            domain = point.domain
            total, x = domain.zero, point.value(root)
            for c in reversed(coefficients):
                total = domain.add(domain.multiply(total, x), _defined(values, c))
            if not domain.is_zero(total):
                raise OutOfReachError

    def equals(self, tree: Node, step: int) -> bool | None:
        """Whether a written formula has the step's value at the fresh points; None if it has calls.

        One that divides by something that is 0 on the model has not.
        """
        try:
            return all(self._residue(tree, *fresh) == fresh[1][step] for fresh in self._fresh)
        except NotImplementedError:
            return None
        except ValueError:
            return False

    def _residue(self, tree: Node, point: ModularPoint, values: Values[int]) -> int:
        def value(node: Node) -> int:
            match node:
                case Number(number):
                    return int(point.value(Formula.number(number)))
                case Symbol(str(name)):
                    return values[self.recorded.name(name)]
                case Sum(terms):
                    return sum(map(value, terms)) % point.prime
                case Product(factors):
                    return prod(map(value, factors)) % point.prime
                case Power(base, Number(exponent)) if exponent.denominator == 1:
                    return pow(value(base), exponent.numerator, point.prime)
            raise NotImplementedError

        return value(tree)

    def values(self, point: Point) -> Values[Any]:
        """The steps at the moments that the model has at this point."""
        positions, domain = self.observation.positions, point.domain
        structure, errors, intercepts = self.observation.equations.at(point, domain)
        covariance = Moments(structure, errors, positions, ()).covariance().rows
        mean = structure.solve(intercepts).take(positions).rows

        def leaf(k: int) -> Any:
            match self.recorded.steps[k][0]:
                case Number(value):
                    return point.value(Formula.number(value))
                case Symbol(str(name)) if name in self.moments:
                    i, *rest = self.moments[name].places
                    return (covariance[i].get(rest[0]) if rest else mean[i].get(0)) or domain.zero
                case Symbol(name):
                    return point.value(Formula.of(name))
            return point.value(self._calls[k])

        return Values(self.recorded.steps, domain, leaf)

    @cached_property
    def _fresh(self) -> list[tuple[ModularPoint, Values[int]]]:
        """Points at which no formula was chosen, one for each way that signs can fall."""
        return [self._sampler.sample(self._planted, region) for region in self._sampler.regions]

    def _planted(self, point: ModularPoint) -> tuple[ModularPoint, Values[int]]:
        return point, self.values(point)


def _defined(values: Values[Any], step: int) -> Any:
    try:
        return values[step]
    except ValueError:  # a divisor is 0 at this point
        raise OutOfReachError from None
