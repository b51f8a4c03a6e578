"""Ranges, and the arithmetic of indices."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from operator import eq, ge, gt, le, lt, ne
from typing import TypeAlias

from gaussym.errors import TooLargeError
from gaussym.expressions.tree import (
    Comparison,
    Node,
    Number,
    Power,
    Product,
    Range,
    Sum,
    Symbol,
    located,
    with_position,
)

Scope: TypeAlias = Mapping[str, int]
"""The values of the sizes, and of the indices of the ranges that are running."""

MAX_INDEX = 10**12
COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne, "≤": le, "≥": ge, "≠": ne}


def scopes(ranges: Sequence[Range], outer: Scope) -> Iterator[Scope]:
    """Each setting of the indices; the last range runs fastest."""
    if not ranges:
        yield outer
        return
    for value in index_range(ranges[0], outer):
        yield from scopes(ranges[1:], {**outer, ranges[0].index: value})


def index_value(node: Node, scope: Scope) -> int:
    """The whole number that an index, or an end of a range, comes to.

    >>> from gaussym.expressions.grammar import parse_expression
    >>> index_value(parse_expression("t*(t - 1)/2"), {"t": 4})
    6
    """
    value = _arithmetic(node, scope)
    if value.denominator != 1:
        raise located(node.position, f"this index comes to {value}; it must be a whole number")
    return value.numerator


def index_range(span: Range, scope: Scope) -> range:
    return range(index_value(span.first, scope), index_value(span.last, scope) + 1)


def holds(comparison: Comparison, scope: Scope) -> bool:
    """Whether a comparison of indices is true."""
    values = [_arithmetic(operand, scope) for operand in comparison.operands]
    pairs = zip(comparison.operators, pairwise(values), strict=True)
    return all(COMPARISONS[operator](*pair) for operator, pair in pairs)


def _arithmetic(node: Node, scope: Scope) -> Fraction | int:
    value: Fraction | int
    match node:
        case Symbol(name):
            if name not in scope:
                message = f"{name} is no index of a range; write a whole number in its place"
                raise located(node.position, message)
            return scope[str(name)]
        case Number(number):
            return _bounded(number, node)
        case Sum(terms):
            value = 0
            for term in terms:
                value = _bounded(value + _arithmetic(term, scope), node)
        case Product(factors):
            value = 1
            for factor in factors:
                value = _bounded(value * _arithmetic(factor, scope), node)
        case Power(base, exponent):
            value, power = Fraction(_arithmetic(base, scope)), index_value(exponent, scope)
            if power < 0 and not value:
                raise located(node.position, "this index divides by zero; change its range")
            if value not in (-1, 0, 1):
                # A higher power is past the limit just as surely, and would be slow to compute.
                power = min(abs(power), MAX_INDEX.bit_length()) * (1 if power > 0 else -1)
            value = _bounded(value**power, node)
        case Comparison():
            return int(holds(node, scope))
        case _:
            raise located(
                node.position, "an index takes only whole numbers, sizes, indices and + - * / ^"
            )
    return value


def _bounded(value: Fraction | int, node: Node) -> Fraction | int:
    above, below = value.numerator, value.denominator
    if abs(above) > MAX_INDEX or below > MAX_INDEX:
        message = f"an index is past the limit of {MAX_INDEX:,}; number the members from 0 or 1"
        raise TooLargeError(with_position(node.position, message))
    return above if below == 1 else value
