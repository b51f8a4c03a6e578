"""The closed forms at the times that a user names, with all that they assume."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod

from gaussym.algebra import Scalar
from gaussym.algebra.sympy_bridge import Expr
from gaussym.expressions.formula import Formula
from gaussym.expressions.tree import Symbol
from gaussym.timeseries.closed_form.basis import MOST_STEPS, BasisFunction, Mode, collected
from gaussym.timeseries.closed_form.conditions import Stability, nonzero_conditions
from gaussym.timeseries.closed_form.derive import ClosedForms, Expansion
from gaussym.timeseries.closed_form.seasons import Factor, Product
from gaussym.timeseries.closed_form.spelling import (
    Cases,
    Solution,
    Speller,
    Term,
    as_case,
    by_cases,
    cases,
    relation,
    two_sided,
)
from gaussym.timeseries.derived_series import text_at
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.questions import Dated, offset

_MOST_ALIGNED = 24  # steps; beyond them the coefficients grow longer than what is saved


class Assembler:
    """Writes one formula."""

    def __init__(self, closed_forms: ClosedForms) -> None:
        self.closed_forms, self.timeline = closed_forms, closed_forms.timeline
        self.speller = Speller()
        system = closed_forms.dynamics.sample
        # The variances and intercepts, by which the terms of a formula are grouped.
        self._sources = {*system.finite_errors.parameters, *system.intercepts.parameters}
        self._sources -= set(system.structure.parameters)

    def covariance(self, x: Dated, y: Dated) -> GeneralFormula:
        """Cov(x, y), where x's index is the earlier, though its offset may put it later."""
        gap, value = y.time - x.time, self.sum(self.products(x, y))
        if x.time.constant is not None and gap.constant is None:
            crosses = x.time.constant > self.timeline.first(y.name)
        else:
            crosses = offset(gap) < 0
        if crosses:
            same_time = BasisFunction(None), -gap  # which the first case has
            behind = [term for term in self.products(y, x) if same_time not in term[1]]
            value = cases([(value, relation(gap, ">="))], self.sum(behind))
        return self.finished("Cov", [x, y], value, self.domain([x, y]))

    def mean(self, x: Dated) -> GeneralFormula:
        value = self.along(self.closed_forms.mean(x.name), x.time - self.timeline.first(x.name))
        return self.finished("E", [x], value, self.domain([x]))

    def domain(self, variables: Sequence[Dated], start: int | None = None) -> list[Expr]:
        """That the variables exist, are not before `start`, and have their indices in order."""
        indices = [x.time - offset(x.time) for x in variables]
        firsts = (self.timeline.first(x.name) for x in variables)
        least = [
            (first if start is None else max(first, start)) - offset(x.time)
            for first, x in zip(firsts, variables, strict=True)
        ]
        bounds = [i.to_sympy() >= low for i, low in zip(indices, least, strict=True)]
        if len(indices) == 1 or not indices[0]:
            return bounds
        if indices[0] == indices[1]:
            return [indices[0].to_sympy() >= max(least)]
        order = relation(indices[1], ">=", indices[0])
        # The later index needs a bound of its own only if the other two do not imply it.
        return [bounds[0], order, bounds[1]] if least[1] > least[0] else [bounds[0], order]

    def along(self, expansion: Expansion, index: Scalar) -> Expr:
        """The expansion at an index that is not negative."""
        return by_cases(self._expansion(expansion, index), index.to_sympy())

    def by_lag(self, forward: Expansion, backward: Expansion, lag: Scalar) -> Expr:
        """forward(lag) or, at a negative lag, backward(−lag)."""
        index = Scalar(Symbol("lag index"), self.closed_forms.backend)
        ahead, behind = (self._expansion(expansion, index) for expansion in (forward, backward))
        return two_sided(ahead, behind, index, lag)

    def finished(
        self,
        moment: str,
        variables: Sequence[Dated | str],
        value: Expr,
        domain: Iterable[Expr] = (),
        assumed: Stability | None = None,
        arguments: Iterable[Expr] = (),
    ) -> GeneralFormula:
        """The value with its abbreviations, and with the conditions that its parts have noted."""
        value, assumed, arguments = as_case(value), assumed or Stability(), tuple(arguments)
        indices = [x.name for x in arguments]
        divisors = nonzero_conditions(self.speller, self.closed_forms.backend, indices)
        times = (x.time.to_sympy().free_symbols for x in variables if isinstance(x, Dated))
        return GeneralFormula(
            moment,
            tuple(map(self._label, variables)),
            self.speller.expanded(value),
            value,
            tuple(self.speller.definitions()),
            tuple(dict.fromkeys(x for x in domain if x.is_Relational)),
            (*divisors, *assumed.conditions),
            indices=frozenset(arguments).union(*times),
            recurrences=assumed.recurrences,
        )

    def products(self, x: Dated, y: Dated) -> list[Product]:
        """Cov(x, y), where x is at the earlier time."""
        terms, origin = self.closed_forms.covariance(x.name, y.name), self.timeline.origin
        s, t = x.time - origin, y.time - origin
        products: list[Product] = [(c, [(function, t - s)]) for function, c in terms.by_lag.items()]
        return products + [(c, [(u, s), (v, t)]) for (u, v), c in terms.transient.items()]

    def sum(self, products: Iterable[Product]) -> Expr:
        """The sum of the products, with like terms joined."""
        products = [term for term in products if term[0]]
        modes = [f.mode for _, factors in products for f, _ in factors if f.mode]
        for _, factors in products:
            self.speller.indices.update(name for _, j in factors for name in j.parameters)
        writer = self.closed_forms.characteristic.seasonal_writer(modes)
        terms = list(_collected(writer.rewritten(products) if writer else products))
        if writer and all(map(_is_sine_or_power, modes)):
            terms = min(terms, list(_collected(products)), key=_length)
        # With Lucas sequences, each group would repeat all their products, so there is one.
        simple = all(len(s.weights) < 2 for _, solutions in terms for s in solutions)
        total = self.speller.sum(terms, self._sources if simple else ())
        return total.xreplace(writer.meanings) if writer else total

    def value(self, x: Scalar) -> Expr:
        """A formula without times, in factors."""
        return self.sum([(x, [])])

    def _label(self, x: Dated | str) -> tuple[str, Expr | None]:
        if isinstance(x, str):  # the brackets of a derived series are only needed before a time
            is_derived = x in self.timeline.series and x.startswith("(")
            return x[1:-1] if is_derived else x, None
        if x.name.startswith("(") and x.name in self.timeline.series:
            return text_at(x.name, x.time), None
        return x.name, x.time.to_sympy() if x.name in self.timeline.series else None

    def _expansion(self, expansion: Expansion, index: Scalar) -> Cases:
        first, later = expansion.first, index - len(expansion.first)
        products = [(c, [(function, later)]) for function, c in expansion.later.items()]
        return Cases(list(map(self.value, first)), self.sum(products))


def aligned(products: Iterable[Product]) -> list[Product]:
    """The same sum, with each mode at one index where it was at several close together.

    So aⁿ and aⁿ⁺¹ become like terms.
    """
    products, least = list(products), dict[tuple[Mode, Scalar], int]()
    for (mode, _, _), index in (factor for _, factors in products for factor in factors):
        if mode and index.parameters:
            key = mode, index - offset(index)
            least[key] = min(least.get(key, offset(index)), offset(index))
    found: list[Product] = []
    for coefficient, factors in products:
        options: list[list[tuple[Scalar | int, Factor]]] = []
        for function, index in factors:
            mode, power, shift = function
            base = least.get((mode, index - offset(index))) if mode else None
            if mode and base is not None and (steps := offset(index) - base) <= _MOST_ALIGNED:
                coefficient *= index**power
                weights = enumerate(mode.advanced(steps + shift))
                options.append(
                    [(c, (BasisFunction(mode, 0, k), index - steps)) for k, c in weights if c]
                )
            else:
                options.append([(1, (function, index))])
        found += [
            (coefficient * prod(c for c, _ in chosen), [factor for _, factor in chosen])
            for chosen in product(*options)
        ]
    return found


def _is_sine_or_power(mode: Mode) -> bool:
    """Whether a mode can be written without cases, and so needs no season."""
    return mode.degree == 1 or (mode.degree == 2 and not any(w.parameters for w in mode.weights))


def _length(terms: Iterable[Term]) -> int:
    """The number of monomials and sequences in a sum."""
    return sum(sum(map(len, c.formula())) + len(solutions) for c, solutions in terms)


def _collected(products: Iterable[Product]) -> Iterator[Term]:
    """The products, with like terms joined once the times are put in."""
    solutions: dict[tuple[tuple[Mode | None, Formula], ...], list[Solution]] = {}
    terms = []
    for term in products:
        coefficient, factors = _simplified(*term)
        factors.sort(key=lambda pair: repr((pair[1], pair[0] and pair[0].weights)))
        key = tuple((mode, index.formula()) for mode, index in factors)
        solutions[key] = [Solution(mode.weights if mode else (), index) for mode, index in factors]
        terms.append((key, coefficient))
    return ((coefficient, solutions[key]) for key, coefficient in collected(terms).items())


def _simplified(
    coefficient: Scalar, functions: Sequence[tuple[BasisFunction, Scalar]]
) -> tuple[Scalar, list[tuple[Mode | None, Scalar]]]:
    """Polynomials and known values go into the coefficient, and powers of one root are joined."""
    factors: list[tuple[Mode | None, Scalar]] = []
    for (mode, power, shift), index in functions:
        coefficient *= index**power
        if mode is None or mode.degree > 1 or mode.weights[0] != 1:
            factors.append((mode, index + shift if mode else index - shift))
    match factors:
        case [(Mode(degree=1) as f, i), (Mode(degree=1) as g, j), *rest] if f.is_reciprocal(g):
            factors = [(g, j - i), *rest]
        case [(Mode(degree=1) as f, i), (g, j), *rest] if f is g:
            factors = [(g, i + j), *rest]
        case [(None, i), (None, j), *rest] if (j - i).constant is not None:
            factors = [(None, i), (None, j - i), *rest]
    for mode, index in factors:
        if _is_known(mode, index):
            coefficient *= BasisFunction(mode)(offset(index))
    return coefficient, [(mode, index) for mode, index in factors if not _is_known(mode, index)]


def _is_known(mode: Mode | None, index: Scalar) -> bool:
    """Whether the value at this index goes into the coefficient.

    At a large index it does so only for numbers: in symbols it would have a term for every step.
    """
    if index.constant is None:
        return False
    return (
        not mode
        or abs(offset(index)) <= MOST_STEPS
        or all(w.constant is not None for w in mode.weights)
    )
