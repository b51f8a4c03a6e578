"""Tell a label that is a formula, such as y - b*x, from a name such as pre-test."""

import re

from gaussym.errors import GaussymError
from gaussym.expressions.functions import SPELLED
from gaussym.expressions.sums import AGGREGATES
from gaussym.expressions.tree import CallNode, Comparison, Indexed, Node, Symbol, walk

_MAX_LENGTH = 400
_OPERATOR = re.compile(r"[-−+*/(]")
_SURE_SIGN = re.compile(r"\*|\s[-−+]\s|\[|\b(?:sum|mean)\(")
_LONG_WORD = re.compile(r"[^\W\d_]{2}")


def label_tree(label: str) -> Node | None:
    """The formula that a label is, if it is surely meant as one.

    >>> [bool(label_tree(x)) for x in ("x-y", "post - pre", "mean(y)", "pre-test", "BMI (kg)")]
    [True, True, True, False, False]
    """
    if len(label) > _MAX_LENGTH or not _OPERATOR.search(label):
        return None
    if _LONG_WORD.search(label) and not _SURE_SIGN.search(label):
        return None
    from gaussym.expressions.grammar import parse_expression

    try:
        tree = parse_expression(label)
    except GaussymError:
        return None
    nodes = list(walk(tree))
    functions = {x.function for x in nodes if isinstance(x, CallNode)}
    has_names = any(isinstance(x, Symbol | Indexed) for x in nodes)
    if any(isinstance(x, Comparison) for x in nodes):
        return None
    return tree if has_names and functions <= {*SPELLED, *AGGREGATES, "pi"} else None
