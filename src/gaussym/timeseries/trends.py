"""Find the degree of an intercept that is a polynomial in the time."""

from collections.abc import Mapping

from gaussym.expressions.indices import index_value
from gaussym.expressions.tree import Node, Number, Power, Product, Sum, Symbol, located, symbols

MAX_DEGREE = 20


def trend_degree(intercept: Node, time: str, sizes: Mapping[str, int]) -> int:
    """The degree as it is written. Raises unless it is a polynomial of at most `MAX_DEGREE`.

    >>> from gaussym.expressions.grammar import parse_expression
    >>> trend_degree(parse_expression("b0 + b1*t*(t - 1)^2/2"), "t", {})
    3
    """
    if (degree := _degree(intercept, time, sizes)) > MAX_DEGREE:
        raise located(
            symbols(intercept)[time].position,
            f"a trend has degree {MAX_DEGREE} at most; beyond that, use Model.parse with a size",
        )
    return degree


def _degree(node: Node, time: str, sizes: Mapping[str, int]) -> int:
    if not (use := symbols(node).get(time)):
        return 0
    match node:
        case Symbol():
            return 1
        case Sum(terms):
            return max(_degree(x, time, sizes) for x in terms)
        case Product(factors):
            return sum(_degree(x, time, sizes) for x in factors)
        case Power(base, Number(value)) if value.denominator == 1 and value >= 0:
            return int(value) * _degree(base, time, sizes)
        case Power(base, Symbol(name) as size) if name in sizes and name != time:
            return index_value(size, sizes) * _degree(base, time, sizes)
    raise located(
        use.position,
        f"this intercept is no polynomial in the time {time}, so the equations are not "
        f"time-invariant; write a trend such as b0 + b1*{time}, or if {time} is meant as a "
        "parameter, rename it or the time (Model.parse takes such equations with a size)",
    )
