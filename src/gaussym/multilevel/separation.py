"""Take what is the same for all units out of a sum over them."""

from collections import Counter, defaultdict
from collections.abc import Set
from math import prod

from gaussym.algebra import Scalar, factored, substituted
from gaussym.expressions.formula import Formula, Generator, Monomial, Terms
from gaussym.expressions.tree import Symbol


def separated(x: Scalar, varying: Set[str]) -> list[tuple[Scalar, Scalar]]:
    """x as Σ factor·part, where only the parts hold the `varying` names.

    >>> separated(Scalar("(a*y + s)/(s + t)"), {"y", "s"})
    [(a, y/(s + t)), (-t, 1/(s + t)), (1, 1)]
    """
    if not x:
        return []
    x, divisors = _in_divisors(x, varying)
    names = {*varying, *divisors}
    below = Scalar(1, x.backend)
    for divisor, power in _varying_divisors(x, names).items():
        below *= _polynomial(divisor, x) ** power
    numerator, denominator = (x * below).formula()
    groups = defaultdict[Monomial, list[tuple[Monomial, int]]](list)
    for monomial, coefficient in numerator:
        inside = tuple(pair for pair in monomial if _varies(pair[0], names))
        groups[inside].append((tuple(pair for pair in monomial if pair not in inside), coefficient))
    pairs: list[tuple[Scalar, Scalar]] = []
    for inside, terms in groups.items():
        factor = _polynomial(tuple(terms), x) / _polynomial(denominator, x)
        part = _polynomial(((inside, 1),), x) / below
        for name, divisor_value in reversed(divisors.items()):
            part = substituted(part, {name: divisor_value})
        sign = orientation(part, varying)
        pairs.append((factor * sign, part * sign))
    return pairs


def common_factor(x: Scalar, varying: Set[str]) -> Scalar:
    """The product of the factors of x that hold none of the `varying` names.

    >>> common_factor(Scalar("2*a*(y - m)/(s + t)"), {"y", "s"})
    -2*a
    """
    number, powers = factored(x)
    fixed = (terms for terms in powers if varying.isdisjoint(Formula(terms).parameters))
    start = Scalar(number, x.backend)
    return prod((_polynomial(terms, x) ** powers[terms] for terms in fixed), start=start)


def orientation(x: Scalar, varying: Set[str]) -> int:
    """The sign that writes the factors of x as the books do: 1 − l², but s − c for a varying s.

    >>> orientation(Scalar("1/(c - s)"), {"s"}), orientation(Scalar("1/(1 - s^2)"), {"s"})
    (-1, 1)
    """
    number, powers = factored(x)
    for terms, power in powers.items():
        leading = (c for monomial, c in terms if any(_varies(g, varying) for g, _ in monomial))
        number *= (dict(terms).get(()) or next(leading, 1)) ** (power % 2)
    return -1 if number < 0 else 1


def _in_divisors(x: Scalar, varying: Set[str]) -> tuple[Scalar, dict[str, Scalar]]:
    """x with a new name w for each divisor such as s + t, in which s is then w − t.

    The parts are then powers of w, among which no relation such as s/w + t/w = 1 can hide.
    """
    divisors: dict[str, Scalar] = {}
    while found := _renamed_divisor(x, varying, Scalar(Symbol(f"w {len(divisors)}"), x.backend)):
        x, divisors[f"w {len(divisors)}"] = found
    return x, divisors


def _renamed_divisor(x: Scalar, varying: Set[str], w: Scalar) -> tuple[Scalar, Scalar] | None:
    """x in w, and the value of w, for a divisor that is linear in a name that no other has."""
    divisors = [_polynomial(terms, x) for terms in _varying_divisors(x, varying)]
    divisors = [divisor for divisor in divisors if divisor.size > 1]
    uses = Counter(name for divisor in divisors for name in divisor.parameters)
    for divisor in divisors:
        names = [name for name in divisor.parameters if name in varying]
        for name in (name for name in names if uses[name] == 1):
            old, slope = Scalar(Symbol(name), x.backend), divisor.diff(name)
            if slope.constant:
                return x.subs({name: old + (w - divisor) / slope}), divisor
            if names == [name] and name not in slope.parameters:
                # For m·t + s, as a mean of m values has it, w is s/m + t.
                new = x.subs({name: (divisor - slope * old) / (w - slope)})
                if all(len(terms) == 1 for terms in _varying_divisors(new, set(w.parameters))):
                    return new, divisor / old
    return None


def _varying_divisors(x: Scalar, varying: Set[str]) -> dict[Terms, int]:
    _, powers = factored(x, most=1)
    return {
        terms: -power
        for terms, power in powers.items()
        if power < 0 and not varying.isdisjoint(Formula(terms).parameters)
    }


def _varies(generator: Generator, varying: Set[str]) -> bool:
    inner = (generator,) if isinstance(generator, str) else generator.generators
    return not varying.isdisjoint(inner)


def _polynomial(terms: Terms, like: Scalar) -> Scalar:
    return Scalar(Formula(terms), like.backend)
