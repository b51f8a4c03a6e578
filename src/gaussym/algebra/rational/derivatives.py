"""Derivatives, with the chain rule through calls."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

from gaussym.algebra.rational import denominator
from gaussym.algebra.rational.conversion import formulas, move, once_each, restore
from gaussym.algebra.rational.denominator import Denominator
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Field
from gaussym.algebra.rational.joining import join
from gaussym.algebra.rational.radicals import reduce_roots
from gaussym.algebra.rational.reading import read_values
from gaussym.algebra.rational.ring import Polynomial
from gaussym.algebra.rational.substitution import substitute
from gaussym.expressions.formula import Call, Formula
from gaussym.expressions.functions import FUNCTIONS


def differentiate(field: Field, entries: Sequence[Entry], name: str) -> tuple[Field, list[Entry]]:
    """∂x/∂name for each entry, in a field that has any new calls, as sin(w) for cos(w)."""
    if name not in field.index:
        return field, [field.zero] * len(entries)
    dependent = [call for call in field.calls if name in call.generators]
    if dependent:
        dependent = [g for g in field.occurring(entries) if isinstance(g, Call) and g in dependent]
    source, slopes = read_values([1, *(_slope(field, c, name) for c in dependent)], field.backend)
    target = join([field, source])
    slopes = move(slopes, source, target)
    places = [target.index[name], *(target.index[call] for call in dependent)]

    def total(p: Polynomial) -> Entry:
        return target.dot([target.ring.derivative(p, place) for place in places], slopes)

    @cache
    def logarithmic(d: Denominator) -> Entry:
        """−d′/d, summed over the factors, so that no denominator is squared."""
        parts = [(d.term, 1), *((factor.polynomial, count) for factor, count in d.factors.items())]
        changing = [(slope, p, count) for p, count in parts if target.size(slope := total(p))]
        return target.dot(
            [target.number(-count) for _, _, count in changing],
            [target.divide(slope, p) for slope, p, _ in changing],
        )

    def derivative(x: Entry) -> Entry:
        numerator, d = target.parts(x)
        if d is target.unit:
            return total(numerator)
        above = target.add(total(numerator), target.multiply(numerator, logarithmic(d)))
        return target.multiply(above, target.coprime(target.ring.one, d))

    moved = move(entries, field, target)
    rule = derivative if dependent else _plain_derivative(target, places[0], derivative)
    return target, once_each(lambda x: reduce_roots(target, rule(x)), moved)


def _plain_derivative(
    field: Field, place: int, otherwise: Callable[[Entry], Entry]
) -> Callable[[Entry], Entry]:
    """The derivative in a generator that no call holds, without trial divisions that must fail.

    Let d = c·Π fᵏ, where the f are the irreducible factors that hold the generator, and F = Π f.
    Then (p/d)′ = ((p/c)′·F − (p/c)·Σ k·f′·F/f) / Π fᵏ⁺¹, and no f divides that numerator.
    """
    ring = field.ring

    @cache
    def split(d: Denominator) -> tuple[Denominator, Denominator, Polynomial, Polynomial] | None:
        changing = {f: k for f, k in d.factors.items() if f.highest[place]}
        if not changing or not all(f.irreducible for f in changing):
            return None
        if any(ring.equal(f.polynomial, g.polynomial) for f, g in combinations(changing, 2)):
            return None
        whole, slope = ring.one, ring.zero
        for f, k in changing.items():
            own = ring.multiply(ring.integer(-k), ring.derivative(f.polynomial, place))
            slope = ring.dot([slope, own], [f.polynomial, whole])
            whole = ring.multiply(whole, f.polynomial)
        rest = Denominator(d.term, {f: k for f, k in d.factors.items() if f not in changing})
        return rest, Denominator(ring.one, {f: k + 1 for f, k in changing.items()}), whole, slope

    def derivative(x: Entry) -> Entry:
        numerator, d = field.parts(x)
        if not (parts := split(d)):
            return otherwise(x)
        rest, raised, whole, slope = parts
        part = field.coprime(numerator, rest)
        above, below = field.parts(field.dot([otherwise(part), part], [whole, slope]))
        return field.coprime(above, denominator.product(ring, below, raised))

    return derivative


def _slope(field: Field, call: Call, name: str) -> Formula:
    """Σ ∂f/∂xᵢ · ∂xᵢ/∂name for the call f(x₁, …)."""
    inner = Field(field.backend, call.generators)
    slopes = formulas(*differentiate(inner, restore(inner, call.arguments), name))
    rules = FUNCTIONS[call.function].derivatives
    values = dict(zip(("x", "y"), call.arguments, strict=False))
    values |= dict(zip(("d0", "d1"), slopes, strict=False))
    rule = "+".join(f"({rule})*d{i}" for i, rule in enumerate(rules) if slopes[i].numerator)
    return formulas(*substitute(*read_values([rule or 0], field.backend), values))[0]
