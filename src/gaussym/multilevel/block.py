"""One stratum as a small Gaussian, given some of its series.

If parameters differ between the units of an index, the *unit* series are those that run over it,
and the *top* series t are the others. Given t the units are independent, so one generic unit is
derived, and the units reach the top only through sums (the Woodbury identity):

- Their given values y have the likelihood exp(ηᵀt − ½ tᵀΛt), for Λ = Σ K[t, t] and η = −Σ K[t, y] y
  with the K of one unit. That is the likelihood of one *report* η = Λt + N(0, Λ).
- A sum Σ hᵀx over the units is, given t and y, linear in t, plus a *shift* that is linear in y,
  plus an error. A single unit is such a sum too, with δ in its weights.

In a balanced design every series is a top series, and the top is the whole stratum.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from gaussym.algebra import Matrix, Scalar, row_basis, substituted
from gaussym.expressions.tree import Symbol
from gaussym.model.gaussian import Gaussian
from gaussym.multilevel.errors import needs_sizes
from gaussym.multilevel.layout import Series, Term
from gaussym.multilevel.small import Equations, placeholder
from gaussym.multilevel.strata import Stratum

Weights: TypeAlias = Mapping[Series, Scalar]
"""A linear combination. A unit series' weight is at the `own` label, and is summed over it."""

Data: TypeAlias = Callable[[Series], Scalar]


class Top(NamedTuple):
    """The top's equations, and the value of each shift and report as linear in the units' data."""

    equations: Equations
    shifts: dict[str, Scalar]
    reports: dict[str, Scalar]


class Block:
    """The `members` of a stratum.

    A `flat_variance` takes the place of each infinite one of the top, and if it is 0, of the units.
    """

    def __init__(
        self,
        stratum: Stratum,
        members: Collection[Series],
        given: Sequence[Series] = (),
        flat_variance: Scalar | None = None,
    ) -> None:
        self.stratum, self.flat_variance = stratum, flat_variance
        self.design, self.atoms = stratum.design, stratum.design.atoms
        inside = [x for x in self.design.equations if x in members and stratum.has(x)]
        self.units = [x for x in inside if self.design.is_unit(x)]
        self.tops = [x for x in inside if x not in self.units]
        self.given_tops = [x for x in given if x in self.tops]
        self._given_units = [x for x in given if x in self.units]

    def weights(self, terms: Mapping[Term, Scalar]) -> dict[Series, Scalar]:
        """The weights of some terms, apart from their labels on the balanced indices."""
        atoms, varying, weights = self.atoms, self.atoms.varying, dict[Series, Scalar]()
        for (series, labels), weight in terms.items():
            if varying in series.indices and varying:
                if label := dict(labels).get(varying):
                    weight *= atoms.delta(varying.own, label)
                else:
                    weight = atoms.relabelled(weight, {varying.summed: varying.own}) / varying.count
            weights[series] = weights.get(series, atoms.zero) + weight
        return {series: weight for series, weight in weights.items() if weight}

    def covariance(self, rows: Mapping[str, Weights]) -> Matrix:
        """The covariance of some named combinations."""
        return self._conditional(self.top(rows), rows).covariance()

    def mean(self, name: str, weights: Weights, data: Data) -> Scalar:
        """The mean of a combination, where the given series have these values."""
        top = self.top({name: weights})
        values = {placeholder(x.name): data(x) for x in self.given_tops}
        of_units = {placeholder(x.name): data(x) for x in self.given_units}
        for variable, share in (top.shifts | top.reports).items():
            values[placeholder(variable)] = self.total(substituted(share, of_units))
        return substituted(self._conditional(top, [name]).mean().scalar(0), values)

    def evidence(self) -> Gaussian:
        """The top, given all that is given."""
        return self._conditional(self.top({}), [])

    def total(self, x: Scalar) -> Scalar:
        """The sum over the units."""
        assert self.atoms.varying is not None
        return self.atoms.total(x, self.atoms.varying.own)

    def with_flat_variance(self, equations: Equations, variance: Scalar) -> Equations:
        """Some of the block's equations, with a finite variance for each flat error."""
        errors = {
            (x.name, x.name): variance / self.stratum.averaged(frozenset(x.indices))
            for x in self.design.flat
            if x.name in equations.flat
        }
        return replace(equations, errors=equations.errors | errors, flat=set())

    def require_free_units(self) -> None:
        """Refuse if an exact relation holds within each unit, which leaves no precision."""
        if self.given_units != self._given_units:
            self.unit.gaussian([x.name for x in self._given_units]).precision()

    @cached_property
    def given_units(self) -> list[Series]:
        """The given unit series, without those that exact relations derive from the others."""
        if not self._given_units:
            return []
        system, count = self.unit.system(), len(self.tops)
        names = [x.name for x in (*self.tops, *self._given_units)]
        relations, _ = system.relations([system.index[name] for name in names])
        if any(k < count for _, k in relations.nonzero()):
            cause = "the given units have no errors of their own, but repeat what is above them"
            raise needs_sizes(None, cause)
        informative = self.unit.gaussian([], names).evidence.informative.names
        return [x for x in self._given_units if x.name in informative]

    @cached_property
    def unit(self) -> Equations:
        """The equations of one generic unit, in which the top series are inputs."""
        equations = self._errors(self.units)
        for series in self.tops:
            equations.add_input(series.name)
        for series in self.units:
            equations.parents[series.name] = {x.name: b for x, b in self._parents(series).items()}
        return equations

    @cached_property
    def unit_precision(self) -> Matrix:
        """K of one unit's given series and the top series, without any prior for those."""
        names = [x.name for x in (*self.given_units, *self.tops)]
        priors = {(k, k): 1 for k in range(len(self.given_units), len(names))}
        precision = self.unit.gaussian(names).precision()
        return precision - Matrix.from_entries(precision.shape, priors, self.atoms.backend)

    def top(self, rows: Mapping[str, Weights]) -> Top:
        """The top's equations, with one more variable for each of some combinations."""
        equations = self._errors(self.tops)
        every = {x.name: self._parents(x) for x in self.tops} | dict(rows)
        sums: dict[str, dict[str, Scalar]] = {}
        for name, weights in every.items():
            equations.parents[name] = {x.name: b for x, b in weights.items() if x in self.tops}
            if inner := {x.name: b for x, b in weights.items() if x in self.units}:
                sums[name] = inner
        shifts = self._add_sums(equations, sums) if sums else {}
        reports = self._add_reports(equations) if self.given_units else {}
        return Top(equations, shifts, reports)

    def _conditional(self, top: Top, kept: Collection[str]) -> Gaussian:
        given = [*top.shifts, *top.reports, *(x.name for x in self.given_tops)]
        return top.equations.gaussian(kept, given)

    def _parents(self, series: Series) -> dict[Series, Scalar]:
        """A term that is averaged over one of the stratum's indices has no part in it."""
        terms = self.design.equations[series].terms.items()
        indices = self.stratum.indices
        return self.weights({x: b for x, b in terms if indices <= dict(x.labels).keys()})

    def _errors(self, members: Sequence[Series]) -> Equations:
        """The errors and intercepts of some series. Intercepts lie in the stratum of the means."""
        stratum, equations = self.stratum, Equations(self.atoms)
        for x, y in self.design.errors:
            if x in members and y in members:
                equations.errors[x.name, y.name] = stratum.error_covariance(x, y)
        for x in members:
            if not stratum.indices:
                equations.intercepts[x.name] = self.design.equations[x].constant
            if x in self.design.flat:
                equations.flat.add(x.name)
        variance = self.flat_variance
        if variance is None or (variance and members is self.units):
            return equations
        return self.with_flat_variance(equations, variance)

    def _add_sums(
        self, top: Equations, sums: Mapping[str, Mapping[str, Scalar]]
    ) -> dict[str, Scalar]:
        """Add Σ hᵀx to some equations of the top. The result has one unit's share of each shift."""
        unit, shares = self.unit.copy(), {name: f"{name}, in one unit," for name in sums}
        unit.parents |= {shares[name]: weights for name, weights in sums.items()}
        inputs = [x.name for x in self.tops]
        given = unit.gaussian(shares.values(), [*inputs, *(x.name for x in self.given_units)])
        mean, covariance, names = given.mean(), given.covariance(), list(sums)
        for (i, j), value in covariance.entries().items():
            top.add_covariance(names[i], names[j], self.total(value))
        shifts = {}
        for k, name in enumerate(names):
            share, parents, shift = mean.scalar(k), dict(top.parents[name]), f"the data in {name}"
            for x in (x for x in inputs if placeholder(x) in share.parameters):
                slope = self.total(share.diff(placeholder(x)))
                parents[x] = parents.get(x, self.atoms.zero) + slope
            rest = substituted(share, dict.fromkeys(map(placeholder, inputs), 0))
            if self.given_units:
                top.add_input(shift)
                parents[shift], shifts[shift] = self.atoms.one, rest
            else:
                top.intercepts[name] = top.intercepts.get(name, self.atoms.zero) + self.total(rest)
            top.parents[name] = parents
        return shifts

    def _add_reports(self, top: Equations) -> dict[str, Scalar]:
        """Add η = Λt + N(0, Λ), for independent rows of Λ. The result has one unit's share of η."""
        observed, inputs = ([x.name for x in part] for part in (self.given_units, self.tops))
        each = self.unit_precision.take(inputs, inputs)
        sums = {cell: self.total(x) for cell, x in each.entries().items()}
        information = Matrix.from_entries(each.shape, sums, self.atoms.backend)
        reports = {k: f"the data on {inputs[k]}" for k in row_basis(information)}
        for name in reports.values():
            top.parents[name] = {}
        for (i, j), value in information.entries().items():
            if i in reports:
                top.parents[reports[i]] = {**top.parents[reports[i]], inputs[j]: value}
            if i in reports and j in reports:
                top.errors[reports[i], reports[j]] = value
        centred = self.unit.copy()
        centred.flat = set()  # any mode serves for the mean that a flat prior leaves open
        values = Matrix([Symbol(placeholder(x)) for x in observed], self.atoms.backend)
        shares = self.unit_precision.take(inputs, observed) @ (
            centred.gaussian(observed).mean() - values
        )
        return {name: shares.scalar(k) for k, name in reports.items()}
