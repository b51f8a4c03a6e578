"""Calls such as exp(a), which the polynomial equations take for unknowns of their own."""

from collections.abc import Iterable, Iterator

from gaussym.algebra import Scalar, to_tree
from gaussym.analysis.observation import Observation
from gaussym.estimands.polynomials import Polynomial, Ring, is_constant
from gaussym.estimands.rounds import Rounds
from gaussym.expressions.formula import Call, Formula, ordered
from gaussym.expressions.tree import CallNode

_INVERSES = {
    "exp": "log",
    "log": "exp",
    "tanh": "atanh",
    "atanh": "tanh",
    "asin": "sin",
    "acos": "cos",
}


class Calls:
    """Ties each call to its arguments, as soon as one side is solved.

    Until then it is `open`, and the equations have solutions at which it has a wrong value.
    """

    def __init__(self, ring: Ring, formulas: Iterable[Formula]) -> None:
        self._ring, self._planted = ring, ring.planted
        self.open: dict[Call, list[Polynomial]] = {}
        for call in reversed(calls_of(formulas)):  # reading a call's arguments brings those inside
            if call in ring.unknowns:
                self.open[call] = [ring.read(x) for x in call.arguments]
        for call in self.open:
            if call.function == "cos" and (sine := Call("sin", call.arguments)) in self.open:
                x, y = ring.unknowns[call], ring.unknowns[sine]
                ring.relations.append({(x, x): 1, (y, y): 1, (): -1})

    def equations(self, rounds: Rounds) -> Iterator[Polynomial]:
        """What follows from the values that the rounds have found since the last time."""
        for call, arguments in list(self.open.items()):
            unknown = self._ring.unknowns[call]
            known = {
                k: p.get((), 0)
                for k, p in enumerate(map(rounds.remaining, arguments))
                if is_constant(p)
            }
            if len(known) == len(arguments):
                yield self._equation({(unknown,): 1}, self.value(call, [*known.values()]))
            elif unknown not in rounds.values:
                continue
            elif inverse := self._inverse(call, rounds.values[unknown], known):
                place, step = inverse
                yield self._equation(arguments[place], step)
            elif not (call.root or call.function == "abs"):  # the ring has the relations of these
                continue
            del self.open[call]

    def value(self, call: Call, arguments: list[int]) -> int:
        """The call on these steps."""
        if call.root == 2:
            return self._planted.call("sqrt", arguments[:1], Formula.of(call))
        return self._planted.call(call.function, arguments, Formula.of(call))

    def _inverse(self, call: Call, value: int, known: dict[int, int]) -> tuple[int, int] | None:
        """Which argument follows from the value and the `known` ones, and its step."""
        planted = self._planted
        if call.function in _INVERSES:
            return 0, planted.call(_INVERSES[call.function], [value], call.arguments[0])
        if call.function != "pow" or call.root:
            return None
        base, exponent, formulas = known.get(0), known.get(1), call.arguments
        if exponent:
            return 0, planted.call("pow", [value, planted.reciprocal(exponent)], formulas[0])
        if not base:
            return None
        backend = planted.observation.backend
        logarithm = Scalar(CallNode("log", (to_tree(formulas[0]),)), backend)
        above = planted.call("log", [value], (logarithm * Scalar(formulas[1], backend)).formula())
        below = planted.call("log", [base], logarithm.formula())
        return 1, planted.multiply(above, planted.reciprocal(below))

    def _equation(self, p: Polynomial, value: int) -> Polynomial:
        return self._ring.subtract(p, {(): value})


def calls_of(formulas: Iterable[Formula]) -> list[Call]:
    """The calls in some formulas, at any depth."""
    return [g for g in ordered(g for x in formulas for g in x.generators) if isinstance(g, Call)]


def angles(observation: Observation) -> list[str]:
    """The parameters that can go round a whole number of turns in every place where they stand."""
    slopes: dict[str, list[Scalar]] = {}
    others: set[object] = set()
    sides = (side for formula in observation.equations.formulas for side in formula)
    for g in {g for side in sides for monomial, _ in side for g, _ in monomial}:
        if not isinstance(g, Call):
            others.add(g)
        elif g.function in ("cos", "sin") and g.depth == 1:
            argument = Scalar(g.arguments[0], observation.backend)
            for name in argument.parameters:
                slopes.setdefault(name, []).append(argument.diff(name))
        else:
            others.update(g.generators)
    return [
        name
        for name in observation.own_parameters
        if name in slopes.keys() - others
        and all((x / slopes[name][0]).constant is not None for x in slopes[name])
    ]
