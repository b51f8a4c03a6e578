"""Powers with a formula for an exponent, put back together: a·(aᵗ)² is written a^(2t + 1)."""

from gaussym.expressions.formula import ONE, Call, Formula, Monomial

_LARGEST_MULTIPLE = 64  # a larger one would be read back as another generator


def joined_exponents(powers: Monomial) -> Monomial:
    """The same product, whose exponents may be negative, with fewer powers of powers."""
    result = dict(powers)
    for g, k in powers:
        if not isinstance(g, Call) or g.function != "pow" or abs(k) > _LARGEST_MULTIPLE:
            continue
        base, exponent = g.arguments
        if exponent.constant is not None or exponent.denominator != ONE:
            continue
        terms = tuple((monomial, abs(k) * c) for monomial, c in exponent.numerator)
        name = base.lone_generator
        if isinstance(name, str) and terms[-1][0] and result.get(name, 0) * k > 0:
            terms += (((), abs(result.pop(name))),)
        joined = Call("pow", (base, Formula(terms)))
        del result[g]
        result[joined] = result.get(joined, 0) + (1 if k > 0 else -1)
    return tuple((g, k) for g, k in result.items() if k)
