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
    [(a, y/(s + t)), (1, 1), (-t, 1/(s + t))]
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
        pairs.append((factor, part))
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


def _in_divisors(x: Scalar, varying: Set[str]) -> tuple[Scalar, dict[str, Scalar]]:
    """x with a new name w for each divisor such as s + t, in which s is then w − t.

    The parts are then powers of w, among which no relation such as s/w + t/w = 1 can hide.
    """
    divisors: dict[str, Scalar] = {}
    while found := _linear_divisor(x, varying):
        name, divisor = found
        new = f"divisor {len(divisors)}"
        divisors[new] = divisor
        old = Scalar(Symbol(name), x.backend)
        x = x.subs({name: old + (Scalar(Symbol(new), x.backend) - divisor) / divisor.diff(name)})
    return x, divisors


def _linear_divisor(x: Scalar, varying: Set[str]) -> tuple[str, Scalar] | None:
    """A divisor that is a number times a varying name that no other has, plus something else."""
    divisors = [_polynomial(terms, x) for terms in _varying_divisors(x, varying)]
    uses = Counter(name for divisor in divisors for name in divisor.parameters)
    for divisor in (divisor for divisor in divisors if divisor.size > 1):
        for name in divisor.parameters:
            if name in varying and uses[name] == 1 and divisor.diff(name).constant:
                return name, divisor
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
