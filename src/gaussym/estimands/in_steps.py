"""An estimand that is too long for one formula."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from gaussym.algebra import Scalar, to_tree
from gaussym.analysis.moment_calls import MomentCall
from gaussym.estimands.planted import Planted
from gaussym.expressions.tree import CallNode, Node, Symbol
from gaussym.steps.display import steps_latex, steps_text
from gaussym.steps.graph import Derivation
from gaussym.steps.result import Steps


@dataclass(frozen=True, eq=False, repr=False)
class MomentSteps(Steps):
    """Steps in which some names stand for `moments`."""

    moments: Mapping[str, MomentCall]

    def at_moments(self, moment: Callable[[MomentCall], Scalar]) -> Scalar:
        """The steps carried out on these moments. In symbols, they would be too long."""
        return self._with_leaves(lambda call: to_tree(moment(call).formula())).expand().scalar(0)

    def _text(self, full: bool) -> str:
        return steps_text(self._in_calls(), full)

    def _typeset(self) -> str:
        return steps_latex(self._in_calls(), full=True)

    def _notebook_latex(self) -> str:
        return steps_latex(self._in_calls(), full=False)

    def _in_calls(self) -> Steps:
        """The steps as they are shown. No step is named like a variable."""
        steps = self._with_leaves(lambda x: CallNode(x.function, tuple(map(Symbol, x.arguments))))
        variables = {name for call in self.moments.values() for name in call.arguments}
        return replace(steps, accepted_parameters=self.accepted_parameters | variables)

    def _with_leaves(self, leaf: Callable[[MomentCall], Node]) -> Steps:
        leaves: dict[object, Node] = {Symbol(name): leaf(x) for name, x in self.moments.items()}
        steps = [(leaves.get(x, x), operands) for x, operands in self.graph.steps]
        return replace(self, graph=replace(self.graph, steps=steps))


def in_steps(planted: Planted, coefficients: Sequence[int], label: str) -> MomentSteps:
    """The root of a monic polynomial of degree 1, or else the polynomial in the name `label`."""
    observation, domain = planted.observation, planted.recorded
    result = -coefficients[0]
    if len(coefficients) > 2:
        result, root = domain.zero, domain.name(label)
        for c in reversed(coefficients):
            result = domain.add(domain.multiply(result, root), c)
        label = "polynomial"
    graph = Derivation.of(domain.steps, {(0, 0): result})
    used = {leaf.name for leaf, _ in graph.steps if isinstance(leaf, Symbol)}
    moments = {
        name: MomentCall(function, tuple(observation.variables[k] for k in places))
        for name, (function, places) in planted.moments.items()
        if name in used
    }
    names = frozenset([*planted.moments, *observation.constants])
    backend = observation.backend
    return MomentSteps(graph, label, (1, 1), None, None, backend, names, frozenset(), moments)
