"""The determinant as a product of powers, and the log density."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from math import prod

from gaussym.algebra import Scalar, factored
from gaussym.errors import ImproperError, listing
from gaussym.expressions.formula import Formula
from gaussym.expressions.tree import Aggregate, CallNode, Node, Number, Power, Product, Sum, Symbol
from gaussym.multilevel.density import KAPPA, Determinant, determinant
from gaussym.multilevel.layout import Series
from gaussym.multilevel.moments import Conditional
from gaussym.multilevel.squares import sums_of_squares
from gaussym.multilevel.strata import Stratum
from gaussym.multilevel.writing import Writer, times
from gaussym.syntax.linear import TWO

Factors = list[tuple[Scalar, int]]
Powers = dict[Formula, Scalar]

_PI = CallNode("pi", ())


class Likelihood:
    """The density of some series given others, as that of both over that of the others."""

    def __init__(self, conditional: Conditional, kept: Sequence[Series], writer: Writer) -> None:
        self.conditional, self.kept, self.writer = conditional, kept, writer
        self.design, self.atoms = conditional.design, conditional.atoms

    def determinant(self) -> Node:
        """det V = ∏ det V_C ^ multiplicity over the strata C, with equal factors collected."""
        powers: Powers = {}
        for stratum, joint, given in self._strata():
            ratio = self._ratio(stratum, joint, given)
            if ratio.flat:
                flat = listing(x.name for x in self.design.equations if x in self.design.flat)
                raise ImproperError(
                    f"the determinant is infinite, since the prior of {flat} is flat; condition "
                    "on it with given(...), or ask for the log density, which exists"
                )
            self._collect(powers, ratio, stratum, _positive_factors)
        factors = _conjugates_joined(self._factors(powers))
        return times(*(self._power(base, exponent) for base, exponent in factors))

    def log_density(self) -> Node:
        """−½ (N log 2π + Σ multiplicity·log det V_C + Σ K_C[x, y]·Σ xy) over the strata C."""
        atoms, part = self.atoms, self.writer.part
        count, powers, squares = atoms.zero, dict[Formula, Scalar](), list[Node]()
        for stratum, joint, given in self._strata():
            ratio = self._ratio(stratum, joint, given)
            members = (self._per_contrast(x) for x in self.kept if stratum.has(x))
            count += stratum.multiplicity * (atoms.added(members) - ratio.flat)
            self._collect(powers, ratio, stratum, self._factors_of_logarithm)
            squares += sums_of_squares(stratum, joint, given, self.writer)
        logarithms = [times(part(count), CallNode("log", (Product((TWO, _PI)),)))]
        for base, exponent in self._factors(powers):
            logarithm = self._over_units("sum", CallNode("log", (part(base),)), base)
            logarithms.append(times(part(exponent), logarithm))
        return Product((Number(Fraction(-1, 2)), Sum((*logarithms, *squares))))

    def _collect(
        self,
        powers: Powers,
        ratio: Determinant,
        stratum: Stratum,
        split: Callable[[Scalar], Factors],
    ) -> None:
        """Multiply by a stratum's part. A base that differs by unit stands for its product."""
        count = self.atoms.varying.count if self.atoms.varying else 1
        for value, repeats in (ratio.top, 1), (ratio.unit, count):
            for base, power in split(value):
                exponent = stratum.multiplicity * power * (1 if self._differs(base) else repeats)
                powers[base.formula()] = powers.get(base.formula(), self.atoms.zero) + exponent

    def _factors_of_logarithm(self, x: Scalar) -> Factors:
        """The factors that are sums of variances, and then the rest, whose signs are unknown."""
        factors = [
            (base, power)
            for base, power in _positive_factors(x)
            if self._variances.issuperset(base.parameters) and _is_sum_of_names(base)
        ]
        rest = x / prod((base**power for base, power in factors), start=1)
        is_reciprocal = rest.parameters and not rest.numerator.parameters
        return [*factors, (1 / rest, -1) if is_reciprocal else (rest, 1)]

    @cached_property
    def _variances(self) -> set[str]:
        """The sizes, and the names that add up to the variance of an error."""
        own = (x for (a, b), terms in self.design.errors.items() if a is b for x in terms.values())
        counts = (index.count for series in self.design.equations for index in series.indices)
        sums = (
            x for x in own if _is_sum_of_names(x) and all(x.diff(p).constant for p in x.parameters)
        )
        return {name for x in (*sums, *counts) for name in x.parameters}

    def _factors(self, powers: Powers) -> list[tuple[Scalar, Scalar]]:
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
        conditional = self.conditional
        for stratum in (x for x in conditional.strata if any(map(x.has, self.kept))):
            block = conditional.block(stratum, ())
            names = block.evidence().evidence.informative.names
            given = [*(x for x in block.given_tops if x.name in names), *block.given_units]
            joint = conditional.instead([*given, *self.kept])
            joint.precision(stratum)  # this refuses if an exact relation holds
            yield stratum, joint, conditional.instead(given)

    def _ratio(self, stratum: Stratum, joint: Conditional, given: Conditional) -> Determinant:
        kappa = self.atoms.scalar(Symbol(KAPPA))
        above, below = (determinant(x.block(stratum, (), kappa)) for x in (joint, given))
        return Determinant(above.top / below.top, above.unit / below.unit, above.flat - below.flat)

    def _differs(self, x: Scalar) -> bool:
        return self.atoms.varying is not None and self.atoms.depends(x, self.atoms.varying.own)

    def _power(self, base: Scalar, exponent: Scalar) -> Node:
        tree = self._over_units("product", self.writer.part(base), base)
        return tree if exponent == 1 else Power(tree, self.writer.part(exponent))


def _is_sum_of_names(x: Scalar) -> bool:
    """Whether x is a polynomial in plain names with positive coefficients."""
    terms, _ = x.formula()
    is_plain = all(isinstance(name, str) for monomial, _ in terms for name, _ in monomial)
    return is_plain and not x.denominator.parameters and all(c > 0 for _, c in terms)


def _positive_factors(x: Scalar) -> Factors:
    """The factors of x with their powers. A sign or a fraction goes into a sum, as in v/4 − c."""
    number, powers = factored(x)
    factors = []
    for terms, power in powers.items():
        base = Scalar(Formula(terms), x.backend)
        if number < 0 and power % 2 and any(coefficient < 0 for _, coefficient in terms):
            base, number = -base, -number
        if power == 1 and terms[1:] and number > 0 and number.denominator > 1:
            base, number = base * number, Fraction(1)
        factors.append((base, power))
    return [(Scalar(number, x.backend), 1), *factors]


def _conjugates_joined(factors: list[tuple[Scalar, Scalar]]) -> list[tuple[Scalar, Scalar]]:
    """The factors with 1 − l² for 1 − l and 1 + l, where those have one power."""
    for (i, (x, k)), (j, (y, m)) in combinations(enumerate(factors), 2):
        if k == m and x.size == y.size == 2 == (x * y).size:
            rest = [pair for place, pair in enumerate(factors) if place not in (i, j)]
            return _conjugates_joined([*rest, (x * y, k)])
    return factors
