"""What to divide both sides of a bar by, to turn products of sums into sums of fractions."""

from collections import Counter
from collections.abc import Iterator
from statistics import median_low

from gaussym.algebra.short import changes, monomials, polynomials, splits
from gaussym.algebra.short.factors import Factorizer
from gaussym.algebra.short.monomials import Packed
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
        yield from _usual_factors(weights, names)
    if any(k > 1 for _, k in above):
        yield from _usual_factors(_weights_of_squares(p, factor), names)


def _usual_factors(weights: list[Factored], names: Packed) -> Iterator[Factored]:
    """The sums in these names that several weights have; then also the powers that most have."""
    counts = Counter(f for weight in weights for f, _ in weight.sums)
    sums = [(f, 1) for f, n in counts.items() if n > 1 and not polynomials.present(f) & ~names]
    if sums:
        yield (product := Factored(Ratio(), tuple(sorted(sums))))
        usual = sum(
            monomials.power(v, median_low(monomials.degree(w.ratio.up, v) for w in weights))
            for v in monomials.variables(names)
        )
        if usual:
            yield product.times(Factored(Ratio(1, usual)))


def _weights_of_squares(p: Polynomial, factor: Factorizer) -> list[Factored]:
    """The terms of p = Σ weight·source², as in Satterthwaite's degrees of freedom."""
    odd = polynomials.present(p) & ~(even := changes.even_variables(p))
    split = splits.by_source(changes.halved(p, even), odd, factor) or ()
    fields = even * monomials.FIELD
    return [factor(tuple((m + (m & fields), c) for m, c in part)) for part in split]
