"""Apply sin² + cos² = 1, which the arithmetic on polynomials does not."""

from gaussym.algebra import Scalar
from gaussym.expressions.formula import Call, Formula, collect


def without_sine_squares(x: Scalar) -> Scalar:
    """The same value, with 1 − cos² for each sin² where that makes it shorter.

    >>> without_sine_squares(Scalar("v/(1 - (a*cos(w))^2 - (a*sin(w))^2)")) == "v/(1 - a^2)"
    True
    """
    calls = x.formula().generators if x.field.calls else ()
    for sine in (g for g in calls if isinstance(g, Call) and g.function == "sin"):
        s = Scalar(Formula(((((sine, 1),), 1),)), x.backend)
        c = Scalar(Formula(((((Call("cos", sine.arguments), 1),), 1),)), x.backend)
        above, below = (
            sum(
                (
                    Scalar(Formula(part), x.backend) * s ** (k % 2) * (1 - c**2) ** (k // 2)
                    for k, part in collect(terms, sine).items()
                ),
                x * 0,
            )
            for terms in x.formula()
        )
        x = min(x, above / below, key=lambda y: sum(map(len, y.formula())))
    return x
