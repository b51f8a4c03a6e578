"""Points on every side of the places where a call such as abs(p) or √p changes its formula."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice, pairwise

import mpmath

from gaussym.algebra.evaluation.real_values import Mpf, Point, Values
from gaussym.expressions.formula import Call, Formula, Generator

_HIGHEST_DEGREE = 40
_MOST_GENERATORS = 8
_MOST_PLACES = 64
_FARTHEST = 2_000  # bits from 1
_OFF_CENTRE = Fraction(4513, 10007)
_FAR = [side * Fraction(7, 5) ** power for side in (1, -1) for power in (-80, 60, 80, 400)]

KINKS: dict[str, tuple[Mpf, ...]] = {
    "abs": (0, mpmath.inf),
    "pow": (0, mpmath.inf),
    "atan": (mpmath.inf,),
    "asin": (1, -1),
    "acos": (1, -1),
}
"""The values of its first argument at which a function may go on by another formula."""

_PREIMAGES: dict[str, Callable[[Mpf], list[Mpf]]] = {
    "abs": lambda y: [y, -y],
    "exp": lambda y: [mpmath.log(y)],
    "log": lambda y: [mpmath.exp(y)],
    "cos": lambda y: [mpmath.acos(y), -mpmath.acos(y)],
    "sin": lambda y: [mpmath.asin(y), mpmath.pi - mpmath.asin(y)],
    "cosh": lambda y: [mpmath.acosh(y), -mpmath.acosh(y)],
    "sinh": lambda y: [mpmath.asinh(y)],
    "tanh": lambda y: [mpmath.atanh(y)],
    "erfc": lambda y: [mpmath.erfinv(1 - y)] if 0 < y < 2 else [],
    "acos": lambda y: [mpmath.cos(y)],
    "asin": lambda y: [mpmath.sin(y)],
    "atan": lambda y: [mpmath.tan(y)],
    "atanh": lambda y: [mpmath.tanh(y)],
}


def around_kinks(generators: tuple[Generator, ...], point: Point) -> Iterator[dict[str, Fraction]]:
    """The point, moved along each axis to between and beyond the kinks of the calls.

    >>> import gaussym as gs
    >>> generators = gs.Scalar("abs((a - 20)*(a - 30))").formula().generators
    >>> [round(point["a"]) for point in around_kinks(generators, {"a": Fraction(1)})]
    [14, 25, 44]
    """
    values, kinks = Values(point), defaultdict[str, set[Fraction]](set)
    calls = [g for g in generators if isinstance(g, Call) and g.function in KINKS]
    for call in calls:
        for level in KINKS[call.function]:
            for name, x in islice(_crossings(call.arguments[0], level, values), _MOST_PLACES):
                kinks[name].add(Fraction(mpmath.nstr(x, 12)))
    # Where a parameter stands in several calls, as in a − log(a), that only comes near.
    for name in _nested(calls):
        yield from ({**point, name: x} for x in _FAR)
    for name, found in kinks.items():
        places = sorted(found)
        ends = places[0] - 1 - abs(places[0]) / 2, places[-1] + 1 + abs(places[-1])
        for low, high in pairwise([ends[0], *places, ends[1]]):
            yield {**point, name: low + (high - low) * _OFF_CENTRE}
        # The step beyond a kink near 0 may leave the domain, as that of log(a).
        yield from ({**point, name: x * _OFF_CENTRE} for x in places if 0 < abs(x) < 1)


def _nested(calls: list[Call]) -> list[str]:
    """The parameters of the calls that hold other calls, but for those in an exponent.

    Far out, an exponent rounds to a whole number, and a negative base would seem to have a power.
    """
    names = {name for call in calls if call.depth > 1 for name in call.arguments[0].parameters}
    exponents = {name for call in calls for x in call.arguments[1:] for name in x.parameters}
    return sorted(names - exponents)[:_MOST_GENERATORS]


def _crossings(formula: Formula, level: Mpf, values: Values) -> Iterator[tuple[str, Mpf]]:
    """Parameters, each with a value at which the formula is at this level if all else stays."""
    direct = dict.fromkeys(g for side in formula for monomial, _ in side for g, _ in monomial)
    for generator in islice(direct, _MOST_GENERATORS):
        for root in _roots(formula, level, generator, values):
            if isinstance(generator, str):
                yield generator, root
                continue
            for argument, x in _arguments(generator, root, values):
                if _is_usable(x):
                    yield from _crossings(argument, mpmath.re(x), values)


def _arguments(call: Call, value: Mpf, values: Values) -> Iterator[tuple[Formula, Mpf]]:
    """The call's arguments, each with a value at which the call has this one."""
    if not any(isinstance(g, str) for g in call.generators):
        return
    if call.function != "pow":
        yield from ((call.arguments[0], x) for x in _PREIMAGES[call.function](value))
        return
    base, exponent = call.arguments
    if (power := values.of(exponent)) and value:
        yield base, abs(value) ** (1 / power)
    if logarithm := mpmath.log(abs(values.of(base))):
        yield exponent, mpmath.log(abs(value)) / logarithm


def _roots(formula: Formula, level: Mpf, generator: Generator, values: Values) -> list[Mpf]:
    """Roughly the real parts of the values of one generator that bring a formula to a level."""
    import numpy

    coefficients: defaultdict[int, Mpf] = defaultdict(int)
    for side, weight in zip(formula, (0, 1) if mpmath.isinf(level) else (1, -level), strict=True):
        others = tuple((tuple(pair for pair in m if pair[0] != generator), c) for m, c in side)
        for (monomial, _), part in zip(side, values.parts(others), strict=True):
            coefficients[dict(monomial).get(generator, 0)] += weight * part
    degrees = [e for e, c in coefficients.items() if c]
    if not degrees or not all(map(mpmath.isfinite, coefficients.values())):
        return []
    low, high = min(degrees), max(degrees)
    roots = [mpmath.mpf(0)] if low else []
    if low < high <= low + _HIGHEST_DEGREE:
        # In this unit the roots multiply to 1, so that floats can hold far ones too.
        unit = abs(coefficients[low] / coefficients[high]) ** (mpmath.mpf(1) / (high - low))
        scaled = [mpmath.re(coefficients[e] * unit**e) for e in range(high, low - 1, -1)]
        largest = max(map(abs, scaled))
        found = numpy.roots([round(float(c / largest), 200) for c in scaled])
        roots += [unit * float(root.real) for root in found]
    return list(filter(_is_usable, roots))


def _is_usable(x: Mpf) -> bool:
    return bool(mpmath.isfinite(x) and (not x or abs(mpmath.mag(x)) < _FARTHEST))
