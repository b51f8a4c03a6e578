"""Write sums of powers, Lucas sequences and impulses as readable SymPy expressions."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from operator import and_
from typing import Any, NamedTuple, TypeAlias

import sympy

from gaussym.algebra import Scalar, factored
from gaussym.algebra.sympy_bridge import Expr, to_sympy
from gaussym.expressions.formula import ONE, Formula, Terms, fresh_name, negated
from gaussym.timeseries.closed_form.circular import without_sine_squares
from gaussym.timeseries.closed_form.signs import never_all_positive

# A longer numerator is no easier to read in factors, and may take seconds to factor.
_MOST_TERMS = 24


class Solution(NamedTuple):
    """The solution 0, …, 0, 1, … of u(j) = w₁ u(j−1) + … + w_d u(j−d), at j = `at`.

    For d = 0, 1 and 2 that is the impulse at 0, a power, and a Lucas sequence.
    """

    weights: tuple[Scalar, ...]
    at: Scalar


class Cases(NamedTuple):
    """The first values of a sequence, and the formula for all others."""

    first: list[Expr]
    later: Expr


Term: TypeAlias = tuple[Scalar, Sequence[Solution]]


class Speller:
    """Writes the parts of one formula, and notes what they divide by and abbreviate."""

    def __init__(self) -> None:
        self.divisors: dict[Terms, None] = {}
        self.indices: set[str] = set()
        self._lucas: dict[tuple[Formula, ...], tuple[sympy.FunctionClass, Expr]] = {}

    def sum(self, terms: Iterable[Term], sources: Collection[str] = ()) -> Expr:
        """Σ coefficient·Π solutions, one term for each impulse, and the rest by `sources`.

        The sources are parameters such as variances.
        """
        groups: dict[tuple[Any, ...], list[Term]] = {}
        for coefficient, solutions in terms:
            found = {self._impulse(s.at) for s in solutions if not s.weights}
            impulses = sorted(found, key=sympy.default_sort_key)
            others = [s for s in solutions if s.weights]
            for source, part in _by_source(coefficient, () if impulses else sources).items():
                groups.setdefault((source, *impulses), []).append((part, others))
        return sympy.Add(*(self._group(group, key[1:]) for key, group in groups.items()))

    def divide_by(self, values: Iterable[Scalar]) -> None:
        """Note the factors of these values among the divisors."""
        for x in values:
            self.divisors |= dict.fromkeys(factored(x)[1])

    def definitions(self) -> list[tuple[Expr, Expr]]:
        """U(j) and what it stands for, for each Lucas sequence."""
        return [(name(*body.variables), body.expr) for name, body in self._lucas.values()]

    def expanded(self, expression: Expr) -> Expr:
        """The expression with each Lucas sequence written out in its roots."""
        for name, body in self._lucas.values():
            expression = expression.replace(name, body)
        return expression

    def _group(self, terms: Sequence[Term], impulses: Sequence[Expr]) -> Expr:
        """The sum of some terms, with the factors that their coefficients share taken out."""
        numbers, above, below, sequences = [], [], [], []
        for coefficient, solutions in terms:
            number, powers = factored(without_sine_squares(coefficient), _MOST_TERMS)
            self.divisors |= dict.fromkeys(p for p, power in powers.items() if power < 0)
            number *= self._count_upwards(powers)
            sequences.append(sympy.Mul(*(self._solution(s, powers) for s in solutions)))
            numbers.append(number)
            above.append(Counter({p: power for p, power in powers.items() if power > 0}))
            below.append(Counter({p: -power for p, power in powers.items() if power < 0}))
        top, bottom = reduce(and_, above), reduce(and_, below)  # the least powers of each factor
        scale = sympy.gcd_list(list(map(sympy.Rational, numbers)))
        scale *= -1 if max(numbers) < 0 else 1
        inner = sympy.Add(
            *(
                sympy.Mul(number / scale, sequence, *_fraction(up - top, down - bottom))
                for number, sequence, up, down in zip(numbers, sequences, above, below, strict=True)
            )
        )
        return sympy.Mul(scale, inner, *_fraction(top, bottom), *impulses)

    def _count_upwards(self, powers: dict[Terms, int]) -> int:
        """Turn a factor such as 1 − n into n − 1, and give the sign that makes up for it."""
        sign = 1
        for terms in list(powers):
            signs = {c > 0 for monomial, c in terms if not self.indices.isdisjoint(dict(monomial))}
            if signs == {False} and all(self.indices.issuperset(dict(m)) for m, _ in terms):
                powers[negated(terms)] = power = powers.pop(terms)
                sign *= -1 if power % 2 else 1
        return sign

    def _solution(self, solution: Solution, powers: dict[Terms, int]) -> Expr:
        """λʲ or U(j). A factor λ² of the coefficient is taken from `powers`, to give λʲ⁺²."""
        index, key = solution.at.to_sympy(), tuple(w.formula() for w in solution.weights)
        if len(key) == 1:
            (root,) = key
            extra = powers.pop(root.numerator, 0) if root.denominator == ONE else 0
            return solution.weights[0].to_sympy() ** (index + extra)
        if key not in self._lucas:
            name = sympy.Function(f"U{len(self._lucas) + 1 if self._lucas else ''}")
            self._lucas[key] = name, self._roots(*solution.weights)
        return self._lucas[key][0](index)

    def _roots(self, trace: Scalar, last: Scalar) -> Expr:
        """j ↦ (λ₁ʲ − λ₂ʲ)/(λ₁ − λ₂), for the roots of λ² = trace·λ + last.

        For roots r·e^(±iθ) that is rʲ⁻¹ sin(jθ)/sin θ, and for a double root it is j λʲ⁻¹.
        """
        discriminant = without_sine_squares(trace**2 + 4 * last)
        j = sympy.Symbol(fresh_name("j", trace.parameters + last.parameters))
        p, q, d = (x.to_sympy() for x in (trace, last, discriminant))
        gap, width = sympy.sqrt(d), sympy.sqrt(-d)
        powers = (((p + gap) / 2) ** j - ((p - gap) / 2) ** j) / gap
        # The angle and the divisor share one root, so its rounding error cancels when d is tiny.
        sines = 2 * (-q) ** (j / 2) * sympy.sin(j * sympy.atan2(width, p)) / width
        radius = _square_root(-q)
        cosine = sympy.factor(p) / (2 * radius)
        if isinstance(-cosine, sympy.cos):
            radius, cosine = -radius, -cosine
        angle = cosine.args[0] if isinstance(cosine, sympy.cos) else sympy.acos(cosine)
        is_multiple_of_pi = (angle / sympy.pi).is_Rational
        if isinstance(cosine, sympy.cos) or is_multiple_of_pi:
            body = radius ** (j - 1) * sympy.sin(j * angle) / sympy.sin(angle)
        elif never_all_positive([discriminant], ()):
            body = sines
        elif never_all_positive([-discriminant], ()):
            body = powers
        else:
            # The absolute value only matters at j = 0, where a root of 0 would be divided by.
            double = j * (p / 2) ** sympy.Abs(j - 1)
            body = cases([(double, sympy.Eq(d, 0)), (sines, d < 0)], powers)
        self.divide_by([discriminant])
        return sympy.Lambda(j, body)

    def _impulse(self, at: Scalar) -> Expr:
        return sympy.KroneckerDelta(*_sides(at.to_sympy(), tidy=True))


def relation(left: Scalar, operator: str, right: Scalar | int = 0) -> Expr:
    """An equation or an inequality, with no minus sign on either side.

    >>> relation(Scalar("t - s - 1"), ">=")
    t >= s + 1
    """
    return sympy.Rel(*_sides((left - right).to_sympy()), operator)


def smaller(x: Scalar, bound: Scalar | int) -> Expr:
    """|x| < bound, as it stands: SymPy would take the parameters for complex numbers.

    >>> smaller(Scalar("-exp(a)"), 1), smaller(Scalar("a"), Scalar("1 - b"))
    (Abs(exp(a)) < 1, Abs(a) < 1 - b)
    """
    value = x.to_sympy()
    value = -value if value.could_extract_minus_sign() else value
    size = sympy.Abs(value, evaluate=not x.parameters)
    return sympy.Lt(size, (x * 0 + bound).to_sympy(), evaluate=False)


def nonzero(divisors: Iterable[Terms]) -> list[Expr]:
    """p ≠ 0 for each divisor; 1 − a and 1 + a together give a² ≠ 1."""
    products = _fraction(dict.fromkeys(divisors, 1), {})
    return sorted((sympy.Ne(*_sides(p, tidy=True)) for p in products), key=sympy.default_sort_key)


def cases(special: Iterable[tuple[Expr, Expr]], otherwise: Expr) -> Expr:
    """The first value whose condition holds."""
    rest = otherwise.args if otherwise.is_Piecewise else [(otherwise, True)]
    return sympy.Piecewise(*special, *rest)


def by_cases(sequence: Cases, index: Expr, start: int = 0) -> Expr:
    """The listed values at index `start`, `start` + 1, …, and then the formula."""
    return cases(_listed(enumerate(sequence.first, start), index, sequence.later), sequence.later)


def two_sided(forward: Cases, backward: Cases, index: Scalar, lag: Scalar) -> Expr:
    """forward(lag) for lag ≥ 0, else backward(−lag). Both are written in `index`."""
    k, value = index.to_sympy(), lag.to_sympy()
    if forward == backward:
        size = sympy.Abs(value)
        return by_cases(forward, k).xreplace({sympy.Eq(k, 0): _equal(value, 0), k: size})
    first = dict(enumerate(forward.first)) | {-j: x for j, x in enumerate(backward.first) if j}
    ahead, behind = forward.later.xreplace({k: value}), backward.later.xreplace({k: -value})
    special = _listed(first.items(), value, behind)
    if ahead != behind:
        special.append((ahead, value >= len(forward.first)))
    return cases(special, behind)


def as_case(value: Expr) -> Expr:
    """c·Φ^⌊k/s⌋·[k mod s = r] as the case of those k, in which ⌊k/s⌋ is (k − r)/s."""
    indicators = [x for x in sympy.Mul.make_args(value) if isinstance(x, sympy.KroneckerDelta)]
    if len(indicators) != 1:
        return value
    r, position = sorted(indicators[0].args, key=lambda x: not x.is_number)
    if not (r.is_number and isinstance(position, sympy.Mod)):
        return value
    index, period = position.args
    rule = {indicators[0]: 1, sympy.floor(index / period): (index - r) / period}
    return cases([(value.xreplace(rule), sympy.Eq(position, r))], sympy.S.Zero)


def _listed(
    values: Iterable[tuple[int, Expr]], index: Expr, otherwise: Expr
) -> list[tuple[Expr, Expr]]:
    """A case for each value, unless the last case gives it anyway."""
    return [(x, _equal(index, j)) for j, x in values if x != otherwise]


def _equal(index: Expr, j: int) -> Expr:
    return sympy.Eq(*_sides(index - j, tidy=True))


def _square_root(square: Expr) -> Expr:
    """An r with r² = `square`, of either sign: a for a², since either will do as a radius."""
    number, rest = sympy.factor(square).as_coeff_Mul()
    powers = [x.as_base_exp() for x in sympy.Mul.make_args(rest) if x != 1]
    if number > 0 and all(exponent.as_coeff_Mul()[0].is_even for _, exponent in powers):
        return sympy.Mul(sympy.sqrt(number), *(base ** (exponent / 2) for base, exponent in powers))
    return sympy.sqrt(number * rest)


def _sides(difference: Expr, tidy: bool = False) -> tuple[Expr, Expr]:
    """`difference` = 0 as two sides with no minus. If `tidy`, a number goes on the right."""
    terms = sympy.Add.make_args(difference)
    right = -sympy.Add(*(term for term in terms if term.could_extract_minus_sign()))
    left = difference + right
    if not tidy:
        return left, right
    if right == 0:
        constant, left = left.as_coeff_Add()
        return left, -constant
    return (right, left) if left.is_number else (left, right)


def _by_source(x: Scalar, sources: Collection[str]) -> dict[object, Scalar]:
    """x split by the product of `sources` in each term, as in v·(…) + w·(…)."""
    above, below = x.formula()
    parts: dict[object, Terms] = {}
    for term in above:
        key = tuple(pair for pair in term[0] if pair[0] in sources)
        parts[key] = (*parts.get(key, ()), term)
    if len(parts) == 1 or any(g in sources for g in Formula(below).parameters):
        return {next(iter(parts)) if len(parts) == 1 else (): x}
    scale = x / x.numerator
    # The numerator of a Scalar and that of its Formula may differ in sign.
    scale *= 1 if x.numerator.formula().numerator == above else -1
    return {key: scale * Formula(terms) for key, terms in parts.items()}


def _fraction(above: Mapping[Terms, int], below: Mapping[Terms, int]) -> list[Expr]:
    """The factors of a fraction, with (1 − a)(1 + a) as 1 − a²."""
    factors = []
    for side, sign in (above, 1), (below, -1):
        left = Counter(dict(zip(to_sympy(map(Formula, side)), side.values(), strict=True)))
        for p in list(left):
            constant, rest = p.as_coeff_Add()
            if constant and not rest.is_Add and (both := min(left[p], left[constant - rest])):
                left.subtract({p: both, constant - rest: both})
                left[constant**2 - rest**2] += both
        factors += [p ** (sign * power) for p, power in left.items() if power]
    return factors
