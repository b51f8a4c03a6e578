"""Ask the unrolled model, at a test point, what a formula has answered for every size."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product

from gaussym.algebra import Matrix, Scalar, congruence
from gaussym.errors import GaussymError
from gaussym.expressions.indices import Scope
from gaussym.expressions.sums import partly_written_out
from gaussym.expressions.tree import Node, Symbol
from gaussym.model.density.generalized_variance import generalized_variance
from gaussym.model.evidence import Evidence
from gaussym.model.flat import seen_by
from gaussym.model.gaussian import Gaussian
from gaussym.model.query import Query
from gaussym.model.system import System
from gaussym.multilevel.errors import UNROLL
from gaussym.multilevel.layout import Form, Index, Label, Series, number_of, settings
from gaussym.multilevel.sample import Sample
from gaussym.multilevel.view import View
from gaussym.multilevel.writing import Writer

_TOLERANCE = Fraction(1, 10**7)

Row = tuple[dict[str, Fraction], Fraction]
"""The weights of some variables, and a constant."""


class Unrolled:
    """A view at the sizes and the numbers of a sample."""

    def __init__(self, view: View, sample: Sample) -> None:
        self.view, self.sample, self.backend = view, sample, view.design.atoms.backend
        self._writer, self._trees = Writer(view.design.atoms), dict[str, Node]()

    def scopes(self, labels: Mapping[Label, Sequence[Index]]) -> Iterator[Scope]:
        """Units for some labels: all alike, all different, and different on one index at a time."""
        written_out = {x: number_of(x) or 0 for x in labels if x in self.view.design.atoms.apart}
        labels = {x: used for x, used in labels.items() if x not in written_out}
        sizes, seen = {**self.sample.sizes, **written_out}, list[Scope]()
        indices = list(dict.fromkeys(used[0] for used in labels.values()))
        for apart in [], indices, *([index] for index in indices):
            scope, taken = dict(sizes), dict.fromkeys(indices, 0)
            for label, (index, *_) in sorted(labels.items(), key=lambda x: number_of(x[0]) is None):
                units, moves = index.units(sizes), index in apart or number_of(label) is not None
                scope.setdefault(label, units[taken[index] % len(units) if moves else 0])
                taken[index] += moves
            is_inside = all(scope[x] in i.units(sizes) for x, used in labels.items() for i in used)
            if is_inside and scope not in seen:
                seen.append(scope)
                yield scope
        for label, unit in written_out.items() if seen else ():
            letters = (x for x in labels if number_of(x) is None and x not in sizes)
            yield {**seen[0], **{x: unit for x in letters if labels[x][0].numbered(unit) == label}}

    def require(
        self, formula: Node, scope: Scope, expected: Fraction | float, scale: float = 0
    ) -> None:
        """Refuse a formula that does not have the expected value."""
        value = self.sample.point.evaluate(formula, scope)
        if abs(value - Fraction(expected)) > _TOLERANCE * max(abs(value), Fraction(scale)):
            raise GaussymError(
                "the formula for every size fails its check against the unrolled model, so it is "
                f"not returned; please report this, and {UNROLL}"
            )

    def number(self, x: Scalar, scope: Scope) -> Fraction:
        """The value of a formula in parameters, sizes and atoms."""
        for name in x.parameters:
            if name not in self._trees:
                self._trees[name] = self._writer.tree(Symbol(name), short=False)
        point = self.sample.point
        value = x.subs({name: point.evaluate(self._trees[name], scope) for name in x.parameters})
        return Fraction(value.to_float()) if value.constant is None else value.constant

    def means(self, x: Form, scopes: Sequence[Scope]) -> list[Fraction]:
        mean = self._gaussian([self._row(x, scope) for scope in scopes]).mean()
        return [_number(mean.scalar(k)) for k in range(len(scopes))]

    def covariances(self, x: Form, y: Form, scopes: Sequence[Scope]) -> list[Fraction]:
        rows = [self._row(form, scope) for scope in scopes for form in (x, y)]
        covariance = self._gaussian(rows).covariance()
        return [_number(covariance.scalar(k, k + 1)) for k in range(0, len(rows), 2)]

    def precision(self, x: Form, y: Form, scope: Scope) -> Fraction:
        pairs = product(*(self._row(form, scope)[0].items() for form in (x, y)))
        terms = (v * w * _number(self._precision.scalar(a, b)) for (a, v), (b, w) in pairs if v * w)
        return sum(terms, Fraction(0))

    def determinant(self) -> Fraction:
        given = self._evidence.informative.names
        below = generalized_variance(self._system, given) if given else 1
        return _number(generalized_variance(self._system, self._kept + given) / below)

    def log_density(self) -> float:
        system, kept, evidence = self._system, self._kept, self._evidence.informative
        flat = [len(seen_by(system, x).flat) for x in (kept + evidence.names, evidence.names)]
        settled = seen_by(system, evidence.names)
        gaps = self._values(kept) - Query.of(settled, kept, evidence.names).mean(evidence.values)
        distance = _number(congruence(gaps.T, self._precision.named(None)).scalar(0, 0))
        volume = self.determinant()
        logarithm = math.log(volume.numerator) - math.log(volume.denominator)
        return -((len(kept) - flat[0] + flat[1]) * math.log(2 * math.pi) + logarithm + distance) / 2

    def observed(self) -> tuple[Gaussian, dict[str, float]]:
        """The observed variables with their parameters as symbols, and the values of those."""
        view, sample = self.view, self.sample
        names = [name for x in view.observed for name in view.members(x, sample.sizes)]
        given = [name for x in view.given for name in view.members(x, sample.sizes)]
        data = self._values(self._members(view.given))
        values = {name: data.scalar(k) for k, name in enumerate(given)}
        gaussian = (sample.model.given(values) if given else sample.model).marginal(names)
        return gaussian, {name: float(sample.point[name]) for name in gaussian.parameters}

    def delta_variance(self, estimand: Scalar, scope: Scope) -> float:
        tree = self._writer.tree(self._writer.part(estimand), short=False)
        written_out = Scalar(partly_written_out(tree, scope), self.backend)
        gaussian, values = self.observed()
        constants = [x for x in written_out.parameters if x not in values]
        written_out = written_out.subs({x: self.sample.point[x] for x in constants})
        if not written_out.parameters:
            return 0
        return gaussian.delta_variance_scalar(written_out, values, n=1).to_float()

    @cached_property
    def _derived(self) -> dict[str, Row]:
        sizes = self.sample.sizes
        return {
            series.member(units): self._row(form, {**sizes, **{i.own: x for i, x in units.items()}})
            for series, form in self.view.design.derived.items()
            for units in settings(series.indices, sizes)
        }

    @cached_property
    def _system(self) -> System:
        return self._extended(self.sample.system, self._derived)

    @cached_property
    def _kept(self) -> tuple[str, ...]:
        return self._members(self.view.kept)

    @cached_property
    def _evidence(self) -> Evidence:
        names = self._members(self.view.given)
        return Evidence(names, self._values(names)).checked(self._system)

    @cached_property
    def _precision(self) -> Matrix:
        return Gaussian(self._system, self._kept, self._evidence).precision()

    def _members(self, series: Sequence[Series]) -> tuple[str, ...]:
        return tuple(name for x in series for name in x.members(self.sample.sizes))

    def _values(self, names: Sequence[str]) -> Matrix:
        point, rows, sizes = self.sample.point, self._derived, self.sample.sizes
        fixed = {x.member({}): self.number(value, sizes) for x, value in self.view.values.items()}

        def value(name: str) -> Fraction:
            weights, constant = rows.get(name, ({name: Fraction(1)}, Fraction(0)))
            return fixed.get(name, sum((w * point[x] for x, w in weights.items()), constant))

        cells = {(k, 0): value(name) for k, name in enumerate(names)}
        return Matrix.from_entries((len(names), 1), cells, self.backend)

    def _row(self, form: Form, scope: Scope) -> Row:
        weights: dict[str, Fraction] = {}
        for (series, labels), weight in form.terms.items():
            fixed = {index: scope[label] for index, label in labels}
            averaged = list(settings((x for x in series.indices if x not in fixed), scope))
            for units in averaged:
                value = self.number(weight, {**scope, **{i.summed: x for i, x in units.items()}})
                name = series.member(fixed | units)
                weights[name] = weights.get(name, 0) + value / len(averaged)
        return weights, self.number(form.constant, scope)

    def _gaussian(self, rows: Sequence[Row]) -> Gaussian:
        named = {f"combination {k}": row for k, row in enumerate(rows)}
        gaussian = Gaussian(self._extended(self._system, named), tuple(named))
        gaussian.evidence = self._evidence  # it is checked already
        return gaussian

    def _extended(self, system: System, rows: Mapping[str, Row]) -> System:
        if not rows:
            return system
        size, count, cells = len(system.names), len(rows), dict[tuple[int, int], Fraction]()
        for k, (weights, _) in enumerate(rows.values()):
            cells |= {(k, system.index[name]): -weight for name, weight in weights.items()}
            cells[k, size + k] = Fraction(1)
        lower = Matrix.from_entries((count, size + count), cells, self.backend)
        column = Matrix([constant for _, constant in rows.values()], self.backend)
        return system.extended(list(rows), lower, column)


def _number(x: Scalar) -> Fraction:
    assert x.constant is not None
    return x.constant
