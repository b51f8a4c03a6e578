"""What to divide both sides of a bar by, to turn products of variances into sums of precisions."""

from collections import Counter
from collections.abc import Iterator

from gaussym.algebra.short import monomials, splits
from gaussym.algebra.short.factors import Factorizer
from gaussym.algebra.short.monomials import Packed
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import Factored, Ratio


def usual_monomial(p: Polynomial) -> Packed:
    """The powers that most terms have: p₁p₂p₃ for p₁p₂p₃ + l₁p₂p₃ + l₂p₁p₃ + l₃p₁p₂.

    It is 1 unless there are several, since s·t/(s + n·t) reads better than s/(n + s/t).
    """
    usual = 0
    for variable, count in splits.by_frequency(p):
        if 2 * count <= len(p):
            break
        degrees = Counter([monomials.degree(m, variable) for m, _ in p])
        ((exponent, most),) = degrees.most_common(1)
        if 2 * most > len(p):
            usual += monomials.power(variable, exponent)
    return usual if monomials.count(usual) > 1 else 0


def known_products(x: Factored, factor: Factorizer) -> Iterator[Factored]:
    """Products of several sums that x has above its bar, whole or in the weights of its sources."""
    above = [(p, k) for p, k in x.sums if k > 0]
    if len(above) > 1:
        yield Factored(Ratio(), tuple(above))
        if x.ratio.up:
            yield Factored(Ratio(1, x.ratio.up), tuple(above))
    below = 0
    for p, _ in x.denominator.sums:
        for m, _ in p:
            below |= m
    for p, _ in above:
        weights = [factor(part) for part in splits.by_source(p, below, factor) or ()]
        counts = Counter(q for weight in weights for q, _ in weight.sums)
        common = sorted(q for q, count in counts.items() if count > 1)
        if len(common) > 1:
            sums = tuple((q, 1) for q in common)
            yield Factored(Ratio(), sums)
            names = sum(monomials.support(weight.ratio.up) for weight in weights)
            usual = [v for v, count in monomials.exponents(names) if 2 * count > len(weights)]
            if usual:
                yield Factored(Ratio(1, sum(map(monomials.power, usual))), sums)
