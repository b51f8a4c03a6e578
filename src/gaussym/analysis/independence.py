"""The conditional independencies that hold for all values of a model's parameters."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from itertools import combinations
from typing import NamedTuple

from gaussym.algebra import places
from gaussym.algebra.evaluation.residues import ModularPoint
from gaussym.analysis.answer import MAX_ITEMS, Answer, Line, listed
from gaussym.analysis.coincidences import DenseCovariance, coincidences
from gaussym.analysis.equations import Equations, dense
from gaussym.analysis.observation import Observation
from gaussym.analysis.points import Point
from gaussym.analysis.restricted import with_unit_priors
from gaussym.analysis.separation import EquationGraph
from gaussym.errors import ImproperError, ModelError, TooLargeError, UndecidableError
from gaussym.model.combinations import with_expressions
from gaussym.model.gaussian import Gaussian
from gaussym.model.variables import Variables, read_variables
from gaussym.printing.json import Document
from gaussym.printing.notation import printable
from gaussym.resources.budget import derivation
from gaussym.resources.progress import steps

MAX_OBSERVED = 500


class _Statement(NamedTuple):
    x: str
    y: str
    given: tuple[str, ...]


class Independence(Answer, _Statement):
    """x and y are independent given some other variables."""

    __slots__ = ()

    def _text(self, full: bool) -> str:
        """As in `x ⊥ y | z`."""
        given = f" | {', '.join(self.given)}" if self.given else ""
        return printable(f"{self.x} ⊥ {self.y}{given}")

    def to_dict(self) -> Document:
        """The names, as `x`, `y` and `given`."""
        return {"x": self.x, "y": self.y, "given": list(self.given)}

    def _lines(self) -> Iterator[Line]:
        given = r" \mid " + ", ".join(["%s"] * len(self.given)) if self.given else ""
        yield Line(rf"%s \perp %s{given}", (self.x, self.y, *self.given))


class Independencies(Answer, list[Independence]):
    """A list of statements, which prints as any list does."""

    def _text(self, full: bool) -> str:
        """The count, and a line for each of the first statements."""
        return listed(len(self), "independence statement", self if full else self[:MAX_ITEMS])

    def to_dict(self) -> Document:
        """The statements, under the key `independencies`."""
        return {"independencies": [statement.to_dict() for statement in self]}

    def __repr__(self) -> str:
        return list.__repr__(self)

    def _lines(self) -> Iterator[Line]:
        return (line for statement in self for line in statement._lines())


@derivation
def independent(
    gaussian: Gaussian, x: Variables, y: Variables, given: Variables | None = ()
) -> bool:
    """Whether Cov(x, y | given) is 0 for all values of the parameters. x and y may be lists.

    Separation in the graph proves that it is, and a value other than 0 at a point that it is not.
    Only if neither speaks is the formula derived. Where a flat prior leaves no covariance, the
    question is whether the density is a product.
    """
    gaussian, named = with_expressions(gaussian, x, y, () if given is None else given)
    groups = [tuple(dict.fromkeys(read_variables(gaussian, names))) for names in named]
    if twice := [name for name in groups[0] + groups[1] if name in groups[2]]:
        raise ModelError(f"{twice[0]} is both asked about and given; take it out of `given`")
    groups.append((*groups[2], *gaussian.evidence.names))
    system = gaussian.system.ancestral([name for group in groups for name in group])
    left, right, _, known = ([system.index[name] for name in group] for group in groups)
    graph = EquationGraph(system)
    if graph.reach(left, set(range(len(system.names))), known).isdisjoint(right):
        return True
    conditional = gaussian.given(groups[2])
    if system.flat:
        return _has_no_link(conditional, groups[0], groups[1])
    known = [system.index[name] for name in conditional.evidence.informative.names]
    equations = Equations(system)

    def dependent(point: Point) -> bool:
        kept = list(dict.fromkeys([*known, *left, *right]))
        rows, columns = (places([*known, *side], kept) for side in (left, right))
        # The rank of V[known + x, known + y] is that of V[known, known] plus that of the answer.
        return equations.covariance(point, kept).take(rows, columns).rank() > len(known)

    with suppress(UndecidableError):
        if equations.sampler().decide(dependent):
            return False
    return _has_no_link(conditional, groups[0], groups[1])


def _has_no_link(gaussian: Gaussian, x: tuple[str, ...], y: tuple[str, ...]) -> bool:
    """Whether the formulas between x and y are 0: in V or, if that does not exist, in K."""
    joint = gaussian.marginal(dict.fromkeys(x + y).keys())
    try:
        links = joint.covariance()
    except ImproperError:
        if not set(x).isdisjoint(y):
            raise
        links = joint.precision()
    return not any(links.take(x, y).entries().values())


@derivation
def independencies(gaussian: Gaussian) -> Independencies:
    """A minimal separator for each pair of observed variables that the graph separates, and a
    statement for each pair that only the values in the equations make independent.
    """
    observation = Observation(with_unit_priors(gaussian))
    system, observed = observation.joint, set(observed_positions(observation))
    known = {system.index[name] for name in gaussian.evidence.names}
    equations, graph = observation.joint_equations, EquationGraph(system)
    order = [i for i in graph.causal_order() if i in observed]
    ancestors = cache(lambda i: set(system.ancestors([i, *known])))
    found = set()
    for i, j in steps(list(combinations(order, 2)), "separating pairs"):
        separator = graph.separator(i, j, ancestors(i) | ancestors(j), observed, known)
        if separator is not None:
            found.add((min(i, j), max(i, j), tuple(sorted(separator))))

    def named(i: int, j: int, given: Collection[int]) -> Independence:
        names = system.names
        return Independence(names[i], names[j], tuple(names[k] for k in given))

    informative = [system.index[name] for name in gaussian.evidence.informative.names]

    def candidates(point: Point) -> list[tuple[int, int, list[int]]]:
        other = ModularPoint(point.random)
        actual = DenseCovariance(
            dense(equations.covariance(point, order, informative)), point.arrays
        )
        generic = DenseCovariance(
            dense(equations.generic_covariance(other, order, informative)), other.arrays
        )
        return list(coincidences(actual, generic))

    explained = set()
    for x, y, given in equations.sampler().decide(candidates):
        i, j = sorted((order[x], order[y]))
        statement = i, j, tuple(sorted(order[k] for k in given))
        if (i, j) not in explained and independent(gaussian, *named(*statement)):
            explained.add((i, j))
            found.add(statement)
    return Independencies(named(*statement) for statement in sorted(found))


def observed_positions(observation: Observation) -> list[int]:
    if len(observation.variables) > MAX_OBSERVED:
        raise TooLargeError(
            f"implications are listed for at most {MAX_OBSERVED} observed variables, and the model "
            f"has {len(observation.variables):,}; ask about single pairs with "
            "independent(x, y, given), or about fewer variables with marginal(...)"
        )
    return observation.positions
