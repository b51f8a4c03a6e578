"""Decide by evaluation what polynomial arithmetic cannot: whether cos(w)² + sin(w)² − 1 is 0.

Only formulas that contain calls come here. The points are seeded by the parameters' names, so
every backend and every run decides alike.
"""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from random import Random

from gaussym.algebra.evaluation.precise import decimal_context
from gaussym.algebra.evaluation.real_values import (
    BITS,
    OutsideDomainError,
    Point,
    Values,
    as_decimal,
)
from gaussym.algebra.evaluation.sign_changes import around_kinks
from gaussym.errors import ModelError, UndecidableError, listing
from gaussym.expressions.formula import (
    Call,
    Formula,
    Generator,
    Name,
    Positive,
    Terms,
    total_degree,
)

POINTS = 24
_MOST_BITS = 8192
_REPAIRS = 400


def is_zero(terms: Terms) -> bool:
    """Whether a sum of terms is 0 wherever its calls are real. Raises if that depends on where."""
    if len(terms) == 1:  # a product is 0 only if a factor is, and the same factors recur
        calls = [g for g, _ in terms[0][0] if isinstance(g, Call) and not _evidently_nonzero(g)]
        return any(_is_zero(Formula.of(g).numerator, _signs((*g.generators, g))) for g in calls)
    return _is_zero(terms, _signs(Formula(terms).generators))


def _evidently_nonzero(call: Call) -> bool:
    """True of π, of exp, and of a power or abs of a polynomial or of a product of such calls."""
    if call.function not in ("abs", "pow"):
        return call.function in ("exp", "pi")
    terms = call.arguments[0].numerator
    inner = [g for monomial, _ in terms for g, _ in monomial if isinstance(g, Call)]
    return len(terms) == 1 and all(map(_evidently_nonzero, inner)) if inner else bool(terms)


@lru_cache(maxsize=1024)
def _is_zero(terms: Terms, signs: tuple[int, ...]) -> bool:
    generators = Formula(terms).generators
    points = _points(generators, signs, POINTS)
    verdicts = {_cancels(terms, point) for point in points}
    if True in verdicts or any(isinstance(g, Call) and g.function == "abs" for g in generators):
        verdicts |= {_cancels(terms, probe) for probe in _probes(generators, signs)}
    if verdicts >= {True, False}:
        raise sign_error("whether an entry is zero", generators)
    return False not in verdicts


def sign_error(what: str, generators: tuple[Generator, ...]) -> UndecidableError:
    """The error for something that differs from one real point to another."""
    inside = [g for call in generators if isinstance(call, Call) for g in call.generators]
    names = listing(dict.fromkeys(g for g in inside if isinstance(g, str)))
    return UndecidableError(
        f"{what} depends on the sign or size of {names}, as in abs(a) - a; "
        "put numbers in, declare a parameter positive, or write the coefficient without abs or "
        "the root of a square"
    )


def approximate(formula: Formula, digits: int = 20) -> Decimal:
    """The value of a formula without parameters, to so many digits however its terms cancel.

    >>> import gaussym as gs
    >>> approximate(gs.Scalar("sqrt(1 + 10^-40) - 1").formula(), 5)
    Decimal('5.0000E-41')
    """
    if _cancels(formula.numerator, {}) is not False:
        return Decimal(0)
    bits = 2 * max(_precision(side, {})[0] for side in formula) + 4 * digits
    return as_decimal(Values({}, bits).of(formula), decimal_context(digits))


def check_real(call: Call) -> None:
    """Refuse a call that has no real value, such as log(−1) or sqrt(−1 − a²)."""
    real_point((*call.generators, call))


def real_point(generators: tuple[Generator, ...]) -> Point:
    """Values of the parameters at which all these calls are real."""
    return _points(generators, _signs(generators), 1)[0]


def all_points(generators: tuple[Generator, ...]) -> Iterator[Point]:
    """The points at which a formula in these generators is tested for 0."""
    signs = _signs(generators)
    yield from _points(generators, signs, POINTS)
    yield from _probes(generators, signs)


def _probes(generators: tuple[Generator, ...], signs: tuple[int, ...]) -> Iterator[Point]:
    """Points on all sides of the calls' kinks, which random ones may miss."""
    for point in _points(generators, signs, POINTS)[:2]:
        for probe in around_kinks(generators, point):
            if _respects(probe, generators, signs) and not _failing(generators, probe):
                yield probe


def _signs(generators: tuple[Generator, ...]) -> tuple[int, ...]:
    return tuple(map(_sign, generators))


def _sign(generator: Generator) -> int:
    """What is declared, or what the user's own symbol assumes: 1 or −1, or 0 for either sign."""
    if isinstance(generator, Positive):
        return 1
    if not isinstance(generator, Name):
        return 0
    return bool(generator.symbol.is_nonnegative) - bool(generator.symbol.is_nonpositive)


@lru_cache(maxsize=256)
def _points(
    generators: tuple[Generator, ...], signs: tuple[int, ...], count: int
) -> tuple[Point, ...]:
    """Points where all calls are real: draw the parameters of a failing call again until so."""
    names = {g: sign for g, sign in zip(generators, signs, strict=True) if isinstance(g, str)}
    draws = {name: _draws(name, sign) for name, sign in names.items()}
    points: list[Point] = []
    for _ in range(count if names else 1):
        point = {name: next(draw) for name, draw in draws.items()}
        for attempt in range(_REPAIRS + 8 * len(generators)):
            if not (failed := _failing(generators, point)):
                points.append(point)
                break
            if not (inside := [g for g in failed.generators if isinstance(g, str)]):
                break
            point |= {name: next(draws[name]) for name in inside}
            if attempt % 3 and len(inside) > 2:
                # v − b₁² − … − bₖ² is positive only if all are small, or all but one.
                large = inside[attempt // 3 % len(inside)] if attempt % 3 == 2 else None
                for name in inside:
                    point[name] /= (1 + abs(point[name])) * (
                        1 if name == large else 4 * len(inside)
                    )
            if failed.function == "pow" and attempt > _REPAIRS // 4:
                # (−1/2)^t is real at whole t only.
                point |= {t: Fraction(round(8 * point[t])) for t in failed.arguments[1].parameters}
        if failed and not points:
            function = "a root or power" if failed.function == "pow" else failed.function
            of = f" of an expression in {listing(inside)}" if inside else " of a number"
            raise ModelError(f"{function}{of} has no real value, or too large an argument")
    return tuple(points)


def _failing(generators: tuple[Generator, ...], point: Point) -> Call | None:
    """The first call that has no real value at the point."""
    values = Values(point)
    try:
        for generator in generators:
            values[generator]
    except OutsideDomainError as error:
        return error.call
    return None


def _respects(point: Point, generators: tuple[Generator, ...], signs: tuple[int, ...]) -> bool:
    return all(point[str(g)] * sign > 0 for g, sign in zip(generators, signs, strict=True) if sign)


def _draws(name: str, sign: int) -> Iterator[Fraction]:
    """Values of both signs in turn: mostly near 1, where coefficients live, and some far off."""
    random, side = Random(f"gaussym {name}"), 1
    for count in range(1 << 62):
        side = -side if count % 2 else random.choice((-1, 1))
        spread = (1, 1, 1, 3, 7, 20)[count // 2 % 6]
        size = Fraction(random.getrandbits(64) | 1 << 63, 1 << 64)
        yield (sign or side) * size * Fraction(2) ** random.randint(-spread, spread)


def _cancels(terms: Terms, point: Point) -> bool | None:
    """Rounding error shrinks when the precision doubles; a true value stays.

    None if it seems to cancel but might only be too small to see, as 1 − tanh(10⁶) is.
    """
    bits, enough = _precision(terms, point)
    total, values = Formula(terms), Values(point, 2 * bits)
    try:
        rough, fine = Values(point, bits).of(total), values.of(total)
    except OutsideDomainError:  # only rounding had put the point inside the domain
        return None
    largest = max(map(abs, values.parts(terms)), default=0)
    if abs(fine) * 2**bits > largest and abs(fine - rough) < abs(fine) / 1024:
        return False
    return enough or None


def _precision(terms: Terms, point: Point) -> tuple[int, bool]:
    """The bits that the range of magnitudes calls for, and whether they are within the cap."""
    values = Values(point)
    values.parts(terms)
    for_coefficients = 2 * values.height
    for_values = 4 * values.span * total_degree(terms)
    if for_values > _MOST_BITS:
        return BITS + for_coefficients, False
    return BITS + for_coefficients + for_values, True
