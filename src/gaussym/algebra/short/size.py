"""The measure of a formula's length."""

from gaussym.expressions.tree import CallNode, Node, Number, Power, Product, Sum, children


def size(node: Node) -> int:
    """How many names and numbers are written, exponents aside.

    >>> from gaussym.expressions.grammar import parse_expression
    >>> [size(parse_expression(text)) for text in ("(1 + a^2)/v - b^2/w", "1/(2*n)", "log(a^t)")]
    [5, 3, 2]
    """
    match node:
        case Sum(terms):
            return sum(map(size, terms))
        case Number(value):
            return 1 + (value.denominator > 1)
        case Product() | Power(_, Number()):
            above, below = _sides(node)
            return max(above, 1) + below
        case Power(base):
            return size(base)
        case CallNode(_, arguments):
            return 1 + sum(map(size, arguments))
    return 1 + sum(map(size, children(node)))


def _sides(node: Node) -> tuple[int, int]:
    """The sizes above and below the bar. A factor of 1 or −1 is not written."""
    match node:
        case Number(value):
            return int(abs(value.numerator) != 1), int(value.denominator > 1)
        case Product(factors):
            sides = list(map(_sides, factors))
            return sum(above for above, _ in sides), sum(below for _, below in sides)
        case Power(base, Number(value)):
            return (0, size(base)) if value < 0 else (size(base), 0)
    return size(node), 0
