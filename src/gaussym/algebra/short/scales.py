"""What to divide both sides of a bar by, to turn products of sums into sums of fractions."""

from collections import Counter
from collections.abc import Iterator

from gaussym.algebra.short import monomials, polynomials, splits
from gaussym.algebra.short.factors import Factorizer
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import Factored, Ratio


def known_products(x: Factored, p: Polynomial, factor: Factorizer) -> Iterator[Factored]:
    """Products of sums to divide p by: those above the bar of x, whole or in its weights."""
    names = polynomials.present(p)

    def fits(q: Polynomial) -> bool:
        return not polynomials.present(q) & ~names

    above = tuple((q, k) for q, k in x.sums if k > 0 and fits(q))
    if above:
        yield Factored(Ratio(), above)
        if up := monomials.gcd(x.ratio.up, polynomials.occurring(p)):
            yield Factored(Ratio(1, up), above)
    for q in (q for q, k in x.sums if k > 0 and not fits(q)):
        weights = [factor(part) for part in splits.by_source(q, names, factor) or ()]
        counts = Counter(f for weight in weights for f, _ in weight.sums if fits(f))
        if sums := tuple(sorted((f, 1) for f, count in counts.items() if count > 1)):
            yield Factored(Ratio(), sums)
            present = sum(monomials.support(weight.ratio.up) & names for weight in weights)
            usual = [v for v, count in monomials.exponents(present) if 2 * count > len(weights)]
            if usual:
                yield Factored(Ratio(1, sum(map(monomials.power, usual))), sums)
