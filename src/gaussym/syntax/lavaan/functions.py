"""R's functions in definitions and constraints, in terms of those that a formula may hold."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from inspect import signature

from gaussym.algebra import fold_in_pairs
from gaussym.errors import ModelError
from gaussym.expressions.functions import SPELLED
from gaussym.expressions.grammar import parse_expression
from gaussym.expressions.tree import (
    MINUS_ONE,
    CallNode,
    Node,
    Number,
    Power,
    Product,
    Sum,
    Symbol,
    children,
    negative,
    rewritten,
    walk,
)
from gaussym.syntax.lavaan.rows import ONE, ZERO

MAX_NODES = 20_000
"""Some formulas repeat an argument, so each level of nesting may double a tree."""

_FORMULAS = {
    "log10": "log(x)/log(10)",
    "log2": "log(x)/log(2)",
    "log1p": "log(1 + x)",
    "expm1": "exp(x) - 1",
    "asinh": "log(x + sqrt(x^2 + 1))",
    "acosh": "log(x + sqrt(x^2 - 1))",
    "cospi": "cos(pi()*x)",
    "sinpi": "sin(pi()*x)",
    "sign": "abs(x)/x",
    "I": "x",
    "as.numeric": "x",
}
_CONDITIONS = (">", ">=", "<", "<=")
_FLAGS = {"TRUE": True, "T": True, "FALSE": False, "F": False}


def translated(node: Node) -> Node:
    """The tree with R's functions written out. Raises ModelError if one has no formula.

    >>> import gaussym as gs
    >>> gs.Scalar(translated(parse_expression("mean(c(a, b)) + plogis(0)")))
    (1 + a + b)/2
    """
    if not isinstance(node, CallNode):
        return rewritten(node, translated)
    if node.function in _CONDITIONS:
        return _ifelse(node, ONE, ZERO)
    if node.function == "pi" or (node.function in SPELLED and len(node.arguments) == 1):
        return rewritten(node, translated)
    if node.function in _FORMULAS and len(node.arguments) == 1:
        return _formula(_FORMULAS[node.function], x=node.arguments[0])
    if node.function not in _FUNCTIONS:
        shown = node.function + "()" * node.function[:1].isalpha()
        raise ModelError(f"{shown} has no formula")
    rule, positional, named = _FUNCTIONS[node.function], [], {}
    for argument in node.arguments:
        match argument:
            case CallNode(name, (value,)) if name.endswith("=") and name[0].isalpha():
                named[name[:-1].replace(".", "_")] = value
            case _:
                positional.append(argument)
    named.pop("na_rm", None)
    if named:  # R gives the unnamed arguments to the parameters that are left
        left = [name for name in signature(rule).parameters if name not in named]
        named |= zip(left, positional, strict=False)
        positional = positional[len(left) :]
    try:
        signature(rule).bind(*positional, **named)
    except TypeError:
        raise ModelError(f"{node.function}() has no formula with these arguments") from None
    return rule(*positional, **named)


def _formula(text: str, **arguments: Node) -> Node:
    values = {name: translated(x) for name, x in arguments.items()}

    def filled(node: Node) -> Node:
        return values[str(node.name)] if isinstance(node, Symbol) else rewritten(node, filled)

    result = filled(_parsed(text))
    if any(count == MAX_NODES for count, _ in enumerate(walk(result))):
        raise ModelError("its formula is too long")
    return result


_parsed = cache(parse_expression)


def _elements(*vectors: Node) -> list[Node]:
    """The entries of some numbers and c(…)."""
    entries: list[Node] = []
    for x in vectors:
        is_vector = isinstance(x, CallNode) and x.function == "c"
        entries += _elements(*children(x)) if is_vector else [translated(x)]
    return entries


def _count(entries: list[Node], less: int = 0) -> Node:
    return Power(Number(Fraction(len(entries) - less)), MINUS_ONE)


def _mean(x: Node, *ignored: Node) -> Node:
    """mean(a, b) is a in R, where b is taken for the share to trim."""
    entries = _elements(x)
    if ignored and entries[1:]:
        raise ModelError("a trimmed mean() has no formula")
    return Product((Sum(tuple(entries)), _count(entries)))


def _variance(x: Node) -> Node:
    entries, mean = _elements(x), _mean(x)
    squares = tuple(_formula("(x - m)^2", x=entry, m=mean) for entry in entries)
    return Product((Sum(squares), _count(entries, less=1)))


def _extreme(sign: str) -> Callable[..., Node]:
    def pair(x: Node, y: Node) -> Node:
        return _formula(f"(x + y {sign} abs(x - y))/2", x=x, y=y)

    return lambda first, *others: fold_in_pairs(pair, _elements(first, *others))


def _ifelse(test: Node, yes: Node, no: Node) -> Node:
    """The sign of the difference picks a branch. Both must have a value everywhere."""
    if not (isinstance(test, CallNode) and test.function in _CONDITIONS):
        raise ModelError("ifelse() has a formula only for a test with < or >")
    for part in walk(translated(yes), translated(no)):
        match part:
            case CallNode("sqrt" | "log" | "acos" | "asin" | "atanh"):
                raise ModelError("ifelse() has no formula if a branch may have no value")
    larger, smaller = test.arguments if ">" in test.function else test.arguments[::-1]
    gap = Sum((larger, negative(smaller)))
    return _formula("(x + y + (x - y)*abs(d)/d)/2", x=yes, y=no, d=gap)


def _standard(q: Node, location: Node, scale: Node, lower_tail: Node) -> Node:
    """(q − location)/scale, and its negative for the upper tail."""
    if not (isinstance(lower_tail, Symbol) and lower_tail.name in _FLAGS):
        raise ModelError("lower.tail is neither TRUE nor FALSE")
    z = _formula("(q - m)/s", q=q, m=location, s=scale)
    return z if _FLAGS[str(lower_tail.name)] else negative(z)


_TRUE = Symbol("TRUE")
_FUNCTIONS: dict[str, Callable[..., Node]] = {
    "log": lambda x, base: _formula("log(x)/log(b)", x=x, b=base),
    "c": lambda x: translated(x),
    "sum": lambda *vectors: Sum(tuple(_elements(*vectors))),
    "prod": lambda *vectors: Product(tuple(_elements(*vectors))),
    "mean": _mean,
    "var": _variance,
    "sd": lambda x: CallNode("sqrt", (_variance(x),)),
    "max": _extreme("+"),
    "pmax": lambda x, y: _extreme("+")(translated(x), translated(y)),
    "min": _extreme("-"),
    "pmin": lambda x, y: _extreme("-")(translated(x), translated(y)),
    "ifelse": _ifelse,
    "pnorm": lambda q, mean=ZERO, sd=ONE, lower_tail=_TRUE: _formula(
        "erfc(-z/sqrt(2))/2", z=_standard(q, mean, sd, lower_tail)
    ),
    "dnorm": lambda x, mean=ZERO, sd=ONE: _formula(
        "exp(-((x - m)/s)^2/2)/(s*sqrt(2*pi()))", x=x, m=mean, s=sd
    ),
    "plogis": lambda q, location=ZERO, scale=ONE, lower_tail=_TRUE: _formula(
        "1/(1 + exp(-z))", z=_standard(q, location, scale, lower_tail)
    ),
    "dlogis": lambda x, location=ZERO, scale=ONE: _formula(
        "exp(z)/(s*(1 + exp(z))^2)", z=_standard(x, location, scale, _TRUE), s=scale
    ),
    "qlogis": lambda p, location=ZERO, scale=ONE: _formula(
        "m + s*log(p/(1 - p))", p=p, m=location, s=scale
    ),
}
