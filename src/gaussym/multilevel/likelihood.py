"""The determinant as a product of powers, and the log density in sums of squares and products."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement

from gaussym.algebra import Scalar, factored, substituted
from gaussym.errors import ImproperError, listing
from gaussym.expressions.formula import Formula
from gaussym.expressions.tree import Aggregate, CallNode, Node, Number, Power, Product, Sum, Symbol
from gaussym.multilevel.density import KAPPA, Determinant, Precision, determinant
from gaussym.multilevel.layout import Index, Series, in_order
from gaussym.multilevel.moments import Conditional, mode
from gaussym.multilevel.small import placeholder
from gaussym.multilevel.strata import Stratum
from gaussym.multilevel.writing import Writer, times
from gaussym.syntax.linear import TWO

_PI = CallNode("pi", ())


class Likelihood:
    """The density of some series given others, as that of both over that of the others."""

    def __init__(self, conditional: Conditional, kept: Sequence[Series], writer: Writer) -> None:
        self.conditional, self.kept, self.writer = conditional, kept, writer
        self.design, self.atoms = conditional.design, conditional.atoms

    def determinant(self) -> Node:
        """det V = ∏ det V_C ^ multiplicity over the strata C, with equal factors collected."""
        powers: dict[Formula, Scalar] = {}
        for stratum, joint, given in self._strata():
            ratio = self._ratio(stratum, joint, given)
            if ratio.flat:
                flat = listing(x.name for x in self.design.equations if x in self.design.flat)
                raise ImproperError(
                    f"the determinant is infinite, since the prior of {flat} is flat; condition "
                    "on it with given(...), or ask for the log density, which exists"
                )
            for value, for_each_unit in (ratio.top, False), (ratio.unit, True):
                for base, power in _positive_factors(value):
                    self._collect(powers, base, stratum.multiplicity * power, for_each_unit)
        return times(*(self._power(base, exponent) for base, exponent in self._factors(powers)))

    def log_density(self) -> Node:
        """−½ (N log 2π + Σ multiplicity·log det V_C + Σ K_C[x, y]·Σ xy) over the strata C."""
        atoms, part = self.atoms, self.writer.part
        count, powers, squares = atoms.zero, dict[Formula, Scalar](), list[Node]()
        for stratum, joint, given in self._strata():
            ratio = self._ratio(stratum, joint, given)
            members = (self._per_contrast(x) for x in self.kept if stratum.has(x))
            count += stratum.multiplicity * (atoms.added(members) - ratio.flat)
            self._collect(powers, ratio.top, stratum.multiplicity, for_each_unit=False)
            self._collect(powers, ratio.unit, stratum.multiplicity, for_each_unit=True)
            squares += [*self._squares(stratum, joint, 1), *self._squares(stratum, given, -1)]
        logarithms = [times(part(count), CallNode("log", (Product((TWO, _PI)),)))]
        for base, exponent in self._factors(powers):
            logarithm = self._over_units("sum", CallNode("log", (part(base),)), base)
            logarithms.append(times(part(exponent), logarithm))
        return Product((Number(Fraction(-1, 2)), Sum((*logarithms, *squares))))

    def _collect(
        self, powers: dict[Formula, Scalar], base: Scalar, exponent: Scalar, for_each_unit: bool
    ) -> None:
        """Multiply by a power. A base that differs by unit stands for its product over them."""
        if for_each_unit and self.atoms.varying and not self._differs(base):
            exponent *= self.atoms.varying.count
        powers[base.formula()] = powers.get(base.formula(), self.atoms.zero) + exponent

    def _factors(self, powers: dict[Formula, Scalar]) -> list[tuple[Scalar, Scalar]]:
        return [(self.atoms.scalar(x), k) for x, k in powers.items() if k and x.constant != 1]

    def _over_units(self, function: str, tree: Node, base: Scalar) -> Node:
        index = self.atoms.varying
        if index and self._differs(base):
            return Aggregate(function, tree, (index.span(index.own),))
        return tree

    def _per_contrast(self, series: Series) -> Scalar:
        """How many variables a series has in each contrast of a stratum."""
        return self.design.count(index for index in series.indices if index is self.atoms.varying)

    def _strata(self) -> Iterator[tuple[Stratum, Conditional, Conditional]]:
        """Each stratum with the design given all its series, and given the informative ones."""
        conditional, design = self.conditional, self.design
        for stratum in (x for x in conditional.strata if any(map(x.has, self.kept))):
            block = conditional.block(stratum, ())
            names = block.evidence().evidence.informative.names
            given = [*(x for x in block.given_tops if x.name in names), *block.given_units]
            joint = Conditional(design, [*self.kept, *given], conditional.values)
            joint.precision(stratum)  # this refuses if an exact relation holds
            yield stratum, joint, Conditional(design, given, conditional.values)

    def _ratio(self, stratum: Stratum, joint: Conditional, given: Conditional) -> Determinant:
        kappa = self.atoms.scalar(Symbol(KAPPA))
        above, below = (determinant(x.block(stratum, (), kappa)) for x in (joint, given))
        return Determinant(above.top / below.top, above.unit / below.unit, above.flat - below.flat)

    def _differs(self, x: Scalar) -> bool:
        return self.atoms.varying is not None and self.atoms.depends(x, self.atoms.varying.own)

    def _power(self, base: Scalar, exponent: Scalar) -> Node:
        tree = self._over_units("product", self.writer.part(base), base)
        return tree if exponent == 1 else Power(tree, self.writer.part(exponent))

    def _squares(self, stratum: Stratum, joint: Conditional, sign: int) -> Iterator[Node]:
        """The terms of (x − μ)ᵀ K (x − μ) in one stratum."""
        members = list(filter(stratum.has, joint.given))
        if not members:
            return
        atoms, precision, indices = self.atoms, joint.precision(stratum), in_order(stratum.indices)
        gaps = {x: self._gap(stratum, joint, x) for x in members}
        units = [x for x in members if self.design.is_unit(x)]
        for x, y in combinations_with_replacement(units, 2):
            if (weight := precision.within(x, y) * sign) and atoms.varying:
                yield self._product(weight, gaps[x], gaps[y], x is y, [*indices, atoms.varying])
        statistics = self._statistics(precision, gaps)
        for (i, j), weight in precision.core.entries().items():
            if i <= j and statistics[i] and statistics[j]:
                yield self._product(weight * sign, statistics[i], statistics[j], i == j, indices)

    def _gap(self, stratum: Stratum, joint: Conditional, series: Series) -> Scalar:
        """A stratum's part of x − μ. Under a flat prior, any mode serves as μ."""
        labels = {index: index.own for index in stratum.indices}
        return joint.data(stratum, labels, series) - mode(stratum, series)

    def _statistics(self, precision: Precision, gaps: dict[Series, Scalar]) -> list[Scalar]:
        block = precision.block
        of_units = {placeholder(x.name): gaps[x] for x in block.given_units}
        origin = dict.fromkeys(of_units, 0)
        shares = (
            substituted(x, of_units) - substituted(x, origin) for x in precision.shares.values()
        )
        return [*(gaps[x] for x in block.given_tops), *map(block.total, shares)]

    def _product(
        self, weight: Scalar, x: Scalar, y: Scalar, is_square: bool, indices: Sequence[Index]
    ) -> Node:
        """weight·Σ x², or else 2·weight·Σ xy. A weight that differs by unit stays in the sum."""
        atoms, part = self.atoms, self.writer.part
        (a, x), (b, y) = self._scaled(x), self._scaled(y)
        weight *= a * b if is_square else 2 * a * b
        body: Node = Power(part(x), TWO) if is_square else Product((part(x), part(y)))
        if atoms.varying and self._differs(weight):
            outside = atoms.common_factor(weight, atoms.varying.own)
            weight, body = outside, Product((part(weight / outside), body))
        return Product((part(weight), _summed(body, indices)))

    def _scaled(self, x: Scalar) -> tuple[Scalar, Scalar]:
        """x as a factor times a statistic, in which a sum of data stands alone."""
        sums = self.atoms.sums_of_data(x)
        factor = x.diff(sums[0]) if len(sums) == 1 else self.atoms.one
        return factor, x / factor


def _positive_factors(x: Scalar) -> list[tuple[Scalar, int]]:
    """The factors of x with their powers. A minus sign goes into a difference, as in v − c."""
    number, powers = factored(x)
    factors = []
    for terms, power in powers.items():
        base = Scalar(Formula(terms), x.backend)
        if number < 0 and power % 2 and any(coefficient < 0 for _, coefficient in terms):
            base, number = -base, -number
        factors.append((base, power))
    return [(Scalar(number, x.backend), 1), *factors]


def _summed(body: Node, indices: Sequence[Index]) -> Node:
    return Aggregate("sum", body, tuple(x.span(x.own) for x in indices)) if indices else body
