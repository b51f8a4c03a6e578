"""cov(x, y), var(x) and mean(x) in a function of the parameters, as the model implies them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from gaussym.algebra import Backend, Scalar, Value, substituted, to_tree
from gaussym.errors import ModelError, listing
from gaussym.expressions.sums import partly_written_out, written_out
from gaussym.expressions.tree import (
    Aggregate,
    CallNode,
    Comparison,
    Node,
    Symbol,
    rewritten,
    walk,
)
from gaussym.model.gaussian import Gaussian
from gaussym.model.variables import is_family
from gaussym.printing.notation import Notation

_FORMS = {"cov": ("x", "y"), "var": ("x",), "mean": ("x",)}


class MomentCall(NamedTuple):
    """A moment as it is written. Each argument is the text of a variable or an expression."""

    function: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.function}({', '.join(self.arguments)})"

    @property
    def arity(self) -> int:
        """How many variables the function takes."""
        return len(_FORMS[self.function])

    def implied(self, gaussian: Gaussian, has_means: bool) -> Scalar:
        """The moment as a formula in the parameters. That of a family is the mean of its means."""
        if len(self.arguments) != self.arity:
            form = MomentCall(self.function, _FORMS[self.function])
            raise ModelError(f"{self} is no moment; write it as {form}")
        first, last = self.arguments[0], self.arguments[-1]
        if self.function != "mean":
            return gaussian.cov_scalar(first, last)
        if not has_means:
            raise ModelError(
                f"the model has no mean structure, so it says nothing of {self}; give the "
                "variables intercepts, or read lavaan text with meanstructure=True"
            )
        variable = str(self) if is_family(gaussian, first) else first
        return gaussian.marginal([variable]).mean().scalar(0)


@runtime_checkable
class InMoments(Protocol):
    """A formula in the moments that is too long to be written out, such as an estimand in steps."""

    def at_moments(self, moment: Callable[[MomentCall], Scalar]) -> Scalar: ...


def with_moments(
    expression: Value,
    moment: Callable[[MomentCall], Scalar],
    backend: Backend[Any],
    under: str = "the model",
) -> Scalar:
    """The expression, with a formula in the place of each moment, as it is `under` something.

    >>> with_moments("a/cov(x, y - x)", lambda call: Scalar(len(call.arguments)), None)
    a/2
    """
    if isinstance(expression, Scalar):
        return Scalar(expression, backend)
    if isinstance(expression, InMoments):
        return Scalar(expression.at_moments(moment), backend)
    tree, formulas = to_tree(expression), dict[str, Scalar]()
    if not any(map(_is_moment, walk(tree))):
        return Scalar(tree, backend)

    def named(node: Node) -> Node:
        if not (isinstance(node, CallNode) and _is_moment(node)):
            return rewritten(node, named)
        call = MomentCall(node.function, _texts(node.arguments))
        if str(call) not in formulas:
            formulas[str(call)] = moment(call)
        return Symbol(str(call))

    outline = Scalar(named(partly_written_out(tree, {})), backend)
    if not substituted(outline.denominator, formulas):
        raise ModelError(
            f"the formula's denominator, in {listing(outline.denominator.parameters)}, is 0 under "
            f"{under}; change {under} so that it is not"
        )
    return substituted(outline, formulas)


def _is_moment(node: Node) -> bool:
    return isinstance(node, CallNode) and node.function in _FORMS


def _texts(arguments: Sequence[Node]) -> tuple[str, ...]:
    for node in walk(*arguments):
        if isinstance(node, Aggregate | Comparison):
            written_out(node, {})  # It was left open, so this names the size that is missing.
    return tuple(str(x.name) if isinstance(x, Symbol) else Notation().tree(x) for x in arguments)
