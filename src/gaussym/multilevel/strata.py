"""The strata of a balanced design, as in an analysis of variance.

Take the sets of indices that the series run over, and all their intersections. For each such set C,
the *stratum* of a series x is Σ μ(D, C)·x̄_D over the sets D ⊆ C, where x̄_D is averaged over the
indices outside D, and μ is the Möbius function of the sets. For y[i,j] in groups i, the strata are
ȳ, ȳᵢ − ȳ and yᵢⱼ − ȳᵢ. They add up to x, are independent, and each follows the same equations.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from gaussym.algebra import Scalar
from gaussym.multilevel.design import Design
from gaussym.multilevel.layout import Indices, Labels, Series, in_order


@dataclass(frozen=True, eq=False)
class Stratum:
    """The contrasts in some indices. `signs` has μ(D, C) for each set D within them."""

    design: Design
    indices: Indices
    signs: Mapping[Indices, int]

    @property
    def name(self) -> str:
        letters = ", ".join(index.letter for index in in_order(self.indices))
        return f"of contrasts in {letters}" if letters else "of means"

    @property
    def multiplicity(self) -> Scalar:
        """The degrees of freedom, such as k·(n − 1) within k groups of n."""
        design = self.design
        return design.atoms.added(design.count(x) * sign for x, sign in self.signs.items())

    def has(self, series: Series) -> bool:
        return self.indices.issubset(series.indices)

    def averaged(self, indices: Indices) -> Scalar:
        """The number of units of these indices that the stratum averages over."""
        return self.design.count(self.design.balanced(indices) - self.indices)

    def error_covariance(self, x: Series, y: Series) -> Scalar:
        terms = self.design.errors.get((x, y), {}).items()
        return self.design.atoms.added(
            c / self.averaged(on) for on, c in terms if self.indices <= on
        )

    def projection(self, first: Labels, second: Labels) -> Scalar:
        """An entry of the projection on the stratum, such as δᵢₚ·(δⱼq − 1/n).

        An index without a label is averaged over, which turns its δ into 1/n.
        """
        atoms, total = self.design.atoms, self.design.atoms.zero
        for within, sign in self.signs.items():
            term = atoms.scalar(sign)
            for index in self.indices:
                if index in within and index in first and index in second:
                    term *= atoms.delta(first[index], second[index])
                else:
                    term /= index.count
            total += term
        return total

    def value(self, series: Series, labels: Labels) -> Scalar:
        """The stratum's part of the data, such as yᵢⱼ − ȳᵢ."""
        atoms, terms = self.design.atoms, []
        for within, sign in self.signs.items():
            kept = {index: x for index, x in labels.items() if index in within}
            if atoms.varying:
                kept[atoms.varying] = atoms.varying.own
            terms.append(self.design.value(series, kept) * sign)
        return atoms.added(terms)


def strata_of(design: Design) -> list[Stratum]:
    """The strata, from that of the means upward. Nesting to the depth d gives d + 1."""
    reached = [series.indices for series in design.equations]
    for form in design.equations.values():
        reached += [tuple(index for index, _ in term.labels) for term in form.terms]
    reached += [tuple(indices) for terms in design.errors.values() for indices in terms]
    sets: set[Indices] = {frozenset()}
    for indices in set(map(design.balanced, reached)):
        sets |= {indices, *(indices & other for other in sets)}
    strata: list[Stratum] = []
    for indices in sorted(sets, key=lambda x: (len(x), [index.letter for index in in_order(x)])):
        signs = {indices: 1}
        for lower in (x for x in strata if x.indices < indices):
            for within, sign in lower.signs.items():
                signs[within] = signs.get(within, 0) - sign
        strata.append(Stratum(design, indices, {x: sign for x, sign in signs.items() if sign}))
    return strata
