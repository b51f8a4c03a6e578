"""Equations between series, which hold for every unit and at every size."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import prod

from gaussym.algebra import Scalar
from gaussym.expressions.formula import Formula
from gaussym.multilevel.atoms import Atoms
from gaussym.multilevel.errors import needs_sizes
from gaussym.multilevel.layout import Form, Index, Indices, Labels, Series, Term, own_labels


@dataclass(frozen=True)
class Design:
    """Each series' equation, at its indices' `own` labels.

    `errors` has Cov(e[a], e′[b]) = Σ c·∏δ as the c for each set of indices, variances included. The
    errors of the `flat` series have infinite variance. The `derived` series stand for expressions
    that are given or kept, such as mean(y).
    """

    atoms: Atoms
    equations: Mapping[Series, Form] = field(default_factory=dict)
    errors: Mapping[tuple[Series, Series], Mapping[Indices, Scalar]] = field(default_factory=dict)
    flat: frozenset[Series] = frozenset()
    derived: Mapping[Series, Form] = field(default_factory=dict)

    def is_unit(self, series: Series) -> bool:
        """Whether the series runs over the index on which parameters differ."""
        return self.atoms.varying in series.indices

    def balanced(self, indices: Iterable[Index]) -> Indices:
        """The indices without that one."""
        return frozenset(index for index in indices if index is not self.atoms.varying)

    def count(self, indices: Iterable[Index]) -> Scalar:
        """The product of the sizes."""
        return prod((index.count for index in indices), start=self.atoms.one)

    def ancestors(self, start: Iterable[Series]) -> frozenset[Series]:
        """These series, and all that they depend on."""
        found, pending = set[Series](), list(start)
        while pending:
            if (series := pending.pop()) not in found:
                found.add(series)
                pending += [term.series for term in self.equations[series].terms]
        return frozenset(found)

    def value(self, series: Series, labels: Labels) -> Scalar:
        """What stands for the data of a series at some labels, averaged over its other indices."""
        atoms, varying = self.atoms, self.atoms.varying
        if series not in self.derived:
            return atoms.value(series, labels)
        total = self.derived[series].constant
        for (other, at), weight in self.derived[series].terms.items():
            inner = {index: labels[index] for index, _ in at if index in labels}
            if varying and varying in other.indices and varying not in inner:
                summand = weight * self.value(other, inner | {varying: varying.summed})
                total += atoms.total(summand, varying.summed) / varying.count
            else:
                total += weight * self.value(other, inner)
        return total

    def with_equations(self, equations: Mapping[Series, Form]) -> "Design":
        """The design with more equations.

        A mean over the units that feeds back into them becomes a series of its own, so that the
        units are independent given the series above them.
        """
        atoms, varying, every = self.atoms, self.atoms.varying, dict(self.equations)
        for series, form in equations.items():
            terms: dict[Term, Scalar] = {}
            for term, weight in form.terms.items():
                labels = dict(term.labels)
                is_mean = self.is_unit(term.series) and varying not in labels
                if not (varying and self.is_unit(series) and is_mean):
                    terms[term] = weight
                    continue
                for factor, part in atoms.separated(weight, varying.summed):
                    if atoms.depends(part, varying.own):
                        raise needs_sizes(None, f"each {series.name} has weights of its own")
                    slots = tuple(index for index in term.series.indices if index in labels)
                    mean = Series(f"mean {len(every)} of {term.series.family}", slots)
                    every[mean] = Form({term: part}, atoms.zero, atoms.zero)
                    terms[Term.of(mean, labels)] = factor
            every[series] = form._replace(terms=terms)
        return replace(self, equations=every)

    def with_variances(self, variances: Mapping[Series, Scalar]) -> "Design":
        """The design with these added to the variances of some errors."""
        errors = dict(self.errors)
        for x, variance in variances.items():
            terms, every = errors.get((x, x), {}), frozenset(x.indices)
            errors[x, x] = {**terms, every: terms.get(every, self.atoms.zero) + variance}
        return replace(self, errors=errors)

    def with_shared_errors(self) -> "Design":
        """The design in which what the errors of different units share is a series above them."""
        atoms, varying, equations = self.atoms, self.atoms.varying, dict(self.equations)
        if not varying:
            return self
        errors: dict[tuple[Series, Series], dict[Indices, Scalar]] = {}
        shared: dict[tuple[Series, Formula], Series] = {}

        def above(series: Series, loading: Scalar) -> Series:
            if self.is_unit(series) and (series, loading.formula()) not in shared:
                slots = tuple(index for index in series.indices if index is not varying)
                new = Series(f"shared error {len(shared) + 1} of {series.name}", slots)
                shared[series, loading.formula()] = new
                equations[new] = Form({}, atoms.zero, atoms.zero)
                terms = {**equations[series].terms, Term.of(new, own_labels(slots)): loading}
                equations[series] = equations[series]._replace(terms=terms)
            return shared.get((series, loading.formula()), series)

        for (x, y), coefficients in self.errors.items():
            for indices, value in coefficients.items():
                if varying in indices:
                    errors.setdefault((x, y), {})[indices] = value
                    continue
                for factor, first, second in (
                    atoms.products(value, varying.own, varying.other) or ()
                ):
                    a = above(x, first)
                    b = above(y, atoms.relabelled(second, {varying.other: varying.own}))
                    for pair in (a, b), (b, a):  # the pair (y, x) adds the other half
                        terms = errors.setdefault(pair, {})
                        terms[indices] = terms.get(indices, atoms.zero) + factor / 2
        return replace(self, equations=equations, errors=errors)
