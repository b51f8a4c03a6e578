"""Apply sin² + cos² = 1, which the arithmetic on polynomials does not."""

from typing import Any

from gaussym.algebra import Backend, Scalar
from gaussym.expressions.formula import Call, Formula, Terms, collect


def without_sine_squares(x: Scalar) -> Scalar:
    """The same value, with 1 − cos² for each sin² where that makes it shorter.

    >>> without_sine_squares(Scalar("v/(1 - (a*cos(w))^2 - (a*sin(w))^2)")) == "v/(1 - a^2)"
    True
    """
    calls = x.formula().generators if x.field.calls else ()
    for sine in (g for g in calls if isinstance(g, Call) and g.function == "sin"):
        above, below = (_in_cosines(terms, sine, x.backend) for terms in x.formula())
        x = min(x, above / below, key=lambda y: sum(map(len, y.formula())))
    return x


def _in_cosines(terms: Terms, sine: Call, backend: Backend[Any]) -> Scalar:
    """A polynomial with at most the first power of the sine."""
    s, c = (Scalar(Formula.of(x), backend) for x in (sine, Call("cos", sine.arguments)))
    total = Scalar(0, backend)
    for power, part in collect(terms, sine).items():
        total += Scalar(Formula(part), backend) * s ** (power % 2) * (1 - c**2) ** (power // 2)
    return total
