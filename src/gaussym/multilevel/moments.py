"""Means, covariances and precisions, as one part from each stratum."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import product

from gaussym.algebra import Scalar
from gaussym.model.density.generalized_variance import generalized_variance
from gaussym.multilevel.block import Block, Weights
from gaussym.multilevel.density import Precision
from gaussym.multilevel.design import Design
from gaussym.multilevel.layout import Form, Index, Label, Labels, Series, Term, own_labels
from gaussym.multilevel.strata import Stratum, strata_of


class Conditional:
    """A design given some series, of which those without open indices may have `values`."""

    def __init__(
        self,
        design: Design,
        given: Sequence[Series] = (),
        values: Mapping[Series, Scalar] | None = None,
    ) -> None:
        self.design, self.atoms = design, design.atoms
        self.given, self.values = tuple(given), dict(values or {})
        self._blocks: dict[object, Block] = {}
        self._precisions: dict[object, Precision] = {}

    @cached_property
    def strata(self) -> list[Stratum]:
        return strata_of(self.design)

    def instead(self, given: Sequence[Series]) -> "Conditional":
        """The design given other series."""
        if tuple(given) == self.given:
            return self
        return Conditional(self.design, given, self.values)

    def block(
        self, stratum: Stratum, asked: Iterable[Series], flat_variance: Scalar | None = None
    ) -> Block:
        """The part of a stratum that some series, and the given ones, depend on."""
        members = self.design.ancestors([*asked, *self.given])
        key = stratum, members, flat_variance
        if key not in self._blocks:
            self._blocks[key] = Block(stratum, members, self.given, flat_variance)
        return self._blocks[key]

    def data(self, stratum: Stratum, labels: Labels, series: Series) -> Scalar:
        """A stratum's part of the values of a series."""
        return self.values[series] if series in self.values else stratum.value(series, labels)

    def covariance(self, x: Form, y: Form) -> list[Scalar]:
        """Cov(x[a], y[b]) = Σ V[x, y]·Q[a, b] over the strata, with their projections Q."""
        parts = []
        for stratum in self.strata:
            block = self.block(stratum, (term.series for term in (*x.terms, *y.terms)))
            for (a, first), (b, second) in product(_groups(block, x), _groups(block, y)):
                if share := stratum.projection(a, b):
                    rows = {_name(first): first, _name(second, first): second}
                    parts.append(block.covariance(rows).scalar(0, len(rows) - 1) * share)
        return parts

    def mean(self, x: Form) -> list[Scalar]:
        """E(x[a]) = Σ E(x | the stratum's part of the data at a) over the strata."""
        parts = [x.constant]
        for stratum in self.strata:
            block = self.block(stratum, (term.series for term in x.terms))
            for labels, weights in _groups(block, x):
                if stratum.projection(labels, labels):
                    data = partial(self.data, stratum, labels)
                    parts.append(block.mean(_name(weights), weights, data))
        return parts

    def own_mean(self, stratum: Stratum, series: Series) -> Scalar:
        """A stratum's part of the mean of a series at the `own` labels. If improper, a mode."""
        atoms, varying = self.atoms, self.atoms.varying
        if stratum.indices and not self.given:
            return atoms.zero
        block = self.proper_block(stratum, [series])
        weights = block.weights({Term.of(series, {varying: "#one"} if varying else {}): atoms.one})
        data = partial(self.data, stratum, own_labels(stratum.indices))
        mean = block.mean(_name(weights), weights, data)
        return atoms.relabelled(mean, {"#one": varying.own}) if varying else mean

    def proper_block(self, stratum: Stratum, asked: Iterable[Series]) -> Block:
        """The block with its flat errors at 0, unless the given series tell of them."""
        is_informed = not self.design.flat.isdisjoint(self.design.ancestors(self.given))
        return self.block(stratum, asked, None if is_informed else self.atoms.zero)

    def precision(self, stratum: Stratum) -> Precision:
        """The precision of the given series in a stratum."""
        if stratum not in self._precisions:
            self._precisions[stratum] = Precision(self.block(stratum, ()))
        return self._precisions[stratum]

    def precision_entry(self, x: Form, y: Form) -> list[Scalar]:
        """xᵀ K y, for the K of the given series."""
        pairs = product(x.terms.items(), y.terms.items())
        return [v * w * part for (a, v), (b, w) in pairs for part in self._entry(a, b)]

    def _entry(self, x: Term, y: Term) -> list[Scalar]:
        """K[x[a], y[b]] of the given series. Its strata are the inverses of those of V.

        A stratum of x is the same for as many members as it averages over, which share its weight.
        """
        parts, first, second = [], dict(x.labels), dict(y.labels)
        units = [
            at.get(self.atoms.varying) if self.atoms.varying else None for at in (first, second)
        ]
        for stratum in self.strata:
            precision = self.precision(stratum)  # this refuses if any stratum is singular
            if stratum.has(x.series) and stratum.has(y.series):
                value = precision.entry(x.series, units[0], y.series, units[1])
                for series in x.series, y.series:
                    value /= stratum.averaged(frozenset(series.indices))
                parts.append(value * stratum.projection(first, second))
        return parts

    def divisors(self) -> list[Scalar]:
        """What conditioning divides by, though it may cancel: the given top series' det V."""
        found = []
        for stratum in self.strata if self.given else ():
            evidence = self.block(stratum, (), self.atoms.one).evidence()
            names = evidence.evidence.informative.names
            found.append(generalized_variance(evidence.system, names) if names else self.atoms.one)
        return found


def _groups(block: Block, form: Form) -> list[tuple[Labels, Weights]]:
    """A stratum's terms by their labels. Those with equal labels add up before anything is derived,
    so that a contrast has a variance even where a flat prior leaves its terms without one.
    """
    stratum = block.stratum
    groups = defaultdict[frozenset[tuple[Index, Label]], dict[Term, Scalar]](dict)
    for term, weight in form.terms.items():
        if stratum.has(term.series):
            groups[frozenset(x for x in term.labels if x[0] in stratum.indices)][term] = weight
    found = ((dict(labels), block.weights(terms)) for labels, terms in groups.items())
    return [(labels, weights) for labels, weights in found if weights]


def _name(weights: Weights, first: Weights | None = None) -> str:
    """What a message calls a combination. Only equal ones have one name."""
    name = "the combination of " if len(weights) > 1 else "the variable "
    return name + ", ".join(x.name for x in weights) + ("" if first in (None, weights) else "′")
