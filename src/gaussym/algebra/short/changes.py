"""Changes of variable under which a value is simpler, and the way back for its form."""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction

from gaussym.algebra.short import forms, monomials, polynomials, splits
from gaussym.algebra.short.forms import Form
from gaussym.algebra.short.monomials import FIELD, Packed
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import Factored, Ratio

# Squares: a polynomial with only even powers of σ is one in σ².


def even_variables(p: Polynomial) -> Packed:
    occurring = polynomials.occurring(p)
    return monomials.support(occurring) & ~occurring


def halved(p: Polynomial, variables: Packed) -> Polynomial:
    return tuple([(m - (m & variables * FIELD) // 2, c) for m, c in p])


def doubled(form: Form, variables: Packed) -> Form:
    fields = variables * FIELD
    return _mapped(
        form, lambda r: r._replace(up=r.up + (r.up & fields), down=r.down + (r.down & fields))
    )


# Reciprocals: p₁p₂ + l₁p₂ + l₂p₁ is p₁p₂(1 + l₁w₁ + l₂w₂), in the precisions wᵢ = 1/pᵢ.


def usual_variables(p: Polynomial) -> Packed:
    """The variables that most terms have, and to their highest power.

    There are none unless they are missing from different terms: s·t/(s + n·t) reads better than
    s/(n + s/t), and a·b·x + a·b·y + c needs only a bracket.
    """
    usual, patterns = 0, set()
    for variable, count in splits.by_frequency(p):
        if 2 * count <= len(p):
            break
        degrees = [monomials.degree(m, variable) for m, _ in p]
        if 2 * degrees.count(max(degrees)) > len(p):
            usual += monomials.power(variable)
            patterns.add(tuple(map(bool, degrees)))
    return usual if len(patterns) > 1 else 0


def in_reciprocals(x: Factored, variables: Packed) -> Factored:
    """x with 1/v in place of each of the variables v."""
    fields = variables * FIELD
    result = Factored(_swapped(x.ratio, fields))
    for p, k in x.sums:
        highest = 0
        for m, _ in p:
            highest += (m & fields) - monomials.gcd(highest, m & fields)
        terms = polynomials.from_terms({m + highest - 2 * (m & fields): c for m, c in p})
        sign = 1 if terms[0][1] > 0 else -1
        factor = Factored(Ratio(sign, down=highest), ((polynomials.scaled(terms, 0, sign), 1),))
        result = result.times(factor.power(k))
    return result


def from_reciprocals(form: Form, variables: Packed) -> Form:
    return _mapped(form, lambda ratio: _swapped(ratio, variables * FIELD))


def _swapped(ratio: Ratio, fields: Packed) -> Ratio:
    change = (ratio.down & fields) - (ratio.up & fields)
    return Ratio(ratio.top, ratio.up + change, ratio.bottom, ratio.down - change)


def _mapped(form: Form, change: Callable[[Ratio], Ratio]) -> Form:
    brackets = tuple(
        (forms.bracket([_mapped(term, change) for term in bracket.terms]), k)
        for bracket, k in form.brackets
    )
    return forms.product(change(form.ratio), brackets)


# Sums: the new variables of `shifts`.


def with_sums(form: Form, sums: dict[int, Form]) -> Form:
    """The form with a sum in place of each of these variables."""
    result = forms.product(form.ratio)
    for variable, inner in sums.items():
        up, down = (monomials.degree(m, variable) for m in (form.ratio.up, form.ratio.down))
        if k := up - down:
            gone = forms.product(Ratio(up=monomials.power(variable)).power(-k))
            result = result.times(gone).times(inner.power(k))
    for bracket, k in form.brackets:
        result = result.times(_collected([with_sums(t, sums) for t in bracket.terms]).power(k))
    return result


def _collected(terms: list[Form]) -> Form:
    """The sum, with like terms added up: a sum put in for u may cancel the rest of u − t."""
    numbers: defaultdict[tuple[Packed, Packed], Fraction] = defaultdict(Fraction)
    kept = []
    for term in forms.total(terms).brackets[0][0].terms:
        if term.brackets:
            kept.append(term)
        else:
            top, up, bottom, down = term.ratio
            numbers[up, down] += Fraction(top, bottom)
    for (up, down), c in numbers.items():
        kept += [forms.product(Ratio(c.numerator, up, c.denominator, down))] if c else []
    return forms.total(kept) if len(kept) > 1 else kept[0]
