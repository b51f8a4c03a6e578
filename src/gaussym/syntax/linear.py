"""Split the right side of an equation into Σ coefficient·variable + intercept + N(0, variance)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import inf
from typing import TypeAlias

from gaussym.algebra import BackendLike, Scalar, Value
from gaussym.expressions.functions import SPELLED
from gaussym.expressions.misspellings import other_spelling
from gaussym.expressions.tree import (
    MINUS_ONE,
    CallNode,
    Indexed,
    Node,
    Number,
    Power,
    Product,
    Sum,
    Symbol,
    located,
    rewritten,
    walk,
)
from gaussym.model.infinite import INF
from gaussym.syntax.statements import Reference

IsVariable: TypeAlias = Callable[[Reference], bool]

ONE, TWO = Number(Fraction(1)), Number(Fraction(2))
_INFINITE = "infinite variance"  # a call that no text can spell
_OTHER_NORMALS = frozenset({"n", "𝒩", "normal", "norm", "dnorm", "rnorm", "gaussian"})


@dataclass(frozen=True, slots=True)
class Linear:
    """The parts of a right side, as trees without variables. An absent part is None.

    `terms` holds (variable, coefficient). A variable may stand in several: add them up.
    """

    terms: tuple[tuple[Reference, Node], ...] = ()
    intercept: Node | None = None
    variance: Node | None = None

    @property
    def trees(self) -> list[Node]:
        parts = (*(node for term in self.terms for node in term), self.intercept, self.variance)
        return [node for node in parts if node]


def split(node: Node, is_variable: IsVariable) -> Linear:
    """The linear form of a right side. Indices are left as they are written.

    Each N(…) is an independent draw: s·N(m, u) + N(0, v) has intercept s·m and variance s²·u + v.

    >>> from gaussym import Scalar
    >>> from gaussym.expressions.grammar import parse_expression
    >>> form = split(parse_expression("a*(x - mu) + s*N(0, 1)"), lambda node: node.name == "x")
    >>> Scalar(form.terms[0][1]) == "a", Scalar(form.intercept) == "-a*mu"
    (True, True)
    >>> Scalar(form.variance) == "s^2"
    True
    """
    return _random_form(node, is_variable) or Linear(intercept=node)


def require_nonrandom(node: Node, is_variable: IsVariable, place: str) -> Node:
    """The node, unless it holds a variable or an error term. `place` is as in "a variance"."""
    if form := _random_form(node, is_variable):
        what, culprit = _culprit(form, node)
        raise located(
            culprit.position,
            f"{what} stands inside {place}, so the model is not linear Gaussian; "
            "use only parameters and numbers there",
        )
    return node


def in_the_limit(variance: Node, backend: BackendLike) -> Value:
    """A resolved variance; infinity if it has a flat term that is not multiplied by 0."""
    if not any(map(_is_infinite, walk(variance))):
        return variance

    def at(value: int, node: Node) -> Node:
        return (
            Number(Fraction(value)) if _is_infinite(node) else rewritten(node, partial(at, value))
        )

    without = at(0, variance)
    return without if Scalar(without, backend) == Scalar(at(1, variance), backend) else inf


def _is_infinite(node: Node) -> bool:
    return isinstance(node, CallNode) and node.function == _INFINITE


def total(nodes: Sequence[Node]) -> Node | None:
    """The sum of some trees, if there are any."""
    return Sum(tuple(nodes), nodes[0].position) if len(nodes) > 1 else next(iter(nodes), None)


def _random_form(node: Node, is_variable: IsVariable) -> Linear | None:
    """The linear form, or None if nothing in the node is random."""
    match node:
        case Symbol() | Indexed():
            return Linear(((node, ONE),)) if is_variable(node) else None
        case Sum(terms):
            forms = [_random_form(term, is_variable) for term in terms]
            if any(forms):
                pairs = zip(forms, terms, strict=True)
                return _added([form or Linear(intercept=term) for form, term in pairs])
        case Product():
            return _product(node, is_variable)
        case Power(base, exponent):
            require_nonrandom(
                base, is_variable, "a denominator" if exponent is MINUS_ONE else "a power"
            )
            require_nonrandom(exponent, is_variable, "an exponent")
        case CallNode("N"):
            return _normal(node, is_variable)
        case CallNode("pi", ()):
            pass
        case CallNode(function, arguments):
            if function not in SPELLED or len(arguments) > 1:
                raise located(node.position, _bad_call(node, is_variable))
            require_nonrandom(arguments[0], is_variable, f"{function}(…)")
    return None


def _bad_call(node: CallNode, is_variable: IsVariable) -> str:
    name = node.function
    if name in SPELLED:
        base = ", and another base as log(a)/log(2)" if name == "log" else ""
        return f"{name} takes one argument; write a decimal with a point, as in 0.5{base}"
    if name.lower() in _OTHER_NORMALS and len(node.arguments) == 2:
        return f"write N(mean, variance) in place of {name}(…), squaring a standard deviation"
    if is_variable(Symbol(name)):
        return (
            f"{name} is a variable; write an index in square brackets, as in {name}[t-1], or a "
            f"product as {name}*(…)"
        )
    if spelling := other_spelling(name):
        return f"{name} is not a function; write {spelling}"
    product = "" if node.arguments[1:] else f"write a product as {name}*(…), or "
    return (
        f"{name} is not a function; {product}use N(mean, variance) or one of {', '.join(SPELLED)}"
    )


def _normal(node: CallNode, is_variable: IsVariable) -> Linear:
    if len(node.arguments) != 2:
        raise located(
            node.position,
            "N takes a mean and a variance, as in N(0, v); write a decimal with a point, as in 0.5",
        )
    mean, variance = node.arguments
    if isinstance(variance, Number) and variance.value < 0:
        raise located(variance.position, "this variance is negative; it must be 0 or more")
    if isinstance(variance, Symbol) and variance.name == INF:
        error = Linear(variance=CallNode(_INFINITE, (), variance.position))
    else:
        error = Linear(variance=require_nonrandom(variance, is_variable, "a variance"))
    if isinstance(mean, Number) and not mean.value:
        return error
    return _added([split(mean, is_variable), error])


def _product(node: Product, is_variable: IsVariable) -> Linear | None:
    form, scale = None, []
    for factor in node.factors:
        if (other := _random_form(factor, is_variable)) is None:
            scale.append(factor)
        elif form is None:
            form = other
        else:
            (first, _), (second, culprit) = _culprit(form, node), _culprit(other, factor)
            raise located(
                culprit.position,
                f"the product of {first} and {second} is not linear; a coefficient must be a "
                "parameter, which is a name that no equation defines",
            )
    if form is None:
        return None
    factor = scale[0] if len(scale) == 1 else Product(tuple(scale), node.position)
    return Linear(
        tuple((variable, _times(factor, x)) for variable, x in form.terms),
        form.intercept and _times(factor, form.intercept),
        form.variance and _times(Power(factor, TWO, factor.position), form.variance),
    )


def _times(factor: Node, node: Node) -> Node:
    return factor if node is ONE else Product((factor, node), factor.position)


def _added(forms: Sequence[Linear]) -> Linear:
    return Linear(
        tuple(term for form in forms for term in form.terms),
        total([form.intercept for form in forms if form.intercept]),
        total([form.variance for form in forms if form.variance]),
    )


def _culprit(form: Linear, node: Node) -> tuple[str, Node]:
    """What makes a form random, and where that stands."""
    if form.terms:
        variable = form.terms[0][0]
        return f"the variable {variable.name}", variable
    return "an error term", node
