"""The covariance of two linear combinations of series, with sums over ranges of open length."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from math import isfinite
from typing import TypeAlias

import sympy

from gaussym.algebra import Scalar, substituted
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ModelError
from gaussym.timeseries.closed_form.assemble import Assembler, aligned
from gaussym.timeseries.closed_form.derive import ClosedForms
from gaussym.timeseries.closed_form.evaluate import Indices, evaluate
from gaussym.timeseries.closed_form.seasons import Product
from gaussym.timeseries.closed_form.spelling import cases, relation
from gaussym.timeseries.closed_form.verify import FARTHEST, grid, verify_values
from gaussym.timeseries.combinations import Combination, Stretch
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.quantities.kernels import End, FromStart, Settled
from gaussym.timeseries.quantities.regions import Region
from gaussym.timeseries.questions import offset

Kernel: TypeAlias = FromStart | Settled
Pairs: TypeAlias = Sequence[tuple[Scalar, End, End]]

_MOST_CHECKED = 12  # values of the indices


def covariance_of_sums(
    forms: ClosedForms, left: Combination, right: Combination, stationary: bool, order: Scalar
) -> GeneralFormula:
    """Cov(left, right). `order` is t − s, which by convention is not negative."""
    stretches = left.stretches + right.stretches
    kernel: Kernel = (Settled if stationary else FromStart)(forms, stretches)
    pairs = [(a * b, x, y) for (a, x), (b, y) in product(_ends(left), _ends(right))]
    times = [time for x in stretches for time in (x.first, x.last)]
    indices = sorted({i for time in times for i in time.to_sympy().free_symbols}, key=str)
    bounds = _bounds(forms, stretches, stationary)
    if set(order.parameters) <= {index.name for index in indices}:
        bounds.append(order)
    whole, assembler = Region.where(bounds), Assembler(kernel.forms)
    *others, last = regions = whole.split(y.time - x.time for _, x, y in pairs)
    general, special = _products(kernel, pairs, last), []
    for region in others:
        value = _written(assembler, _products(kernel, pairs, region), region)
        if value != _written(Assembler(kernel.forms), general, region):
            special.append((value, region.condition(whole)))
    value = cases(special, _written(assembler, general, last))
    moment, names = ("Var", [left.text]) if left == right else ("Cov", [left.text, right.text])
    domain = [relation(bound, ">=") for bound in _tightest(bounds)]
    formula = assembler.finished(moment, names, value, domain, kernel.assumed, indices)
    divisor = sympy.Mul(*(x.weight.denominator.to_sympy() for x in stretches))
    near = _points(kernel, formula, times, regions)
    points = [at for at in near if divisor.xreplace(at) != 0]
    expected = [(at, _unrolled(kernel, left, right, at)) for at in points]
    verify_values(kernel.dynamics, formula, expected)
    return formula


def _ends(combination: Combination) -> Iterator[tuple[Scalar, End]]:
    for x in combination.stretches:
        yield x.weight, End(x.name, x.last, x.is_sum)
        if x.is_sum:
            yield -x.weight, End(x.name, x.first - 1, True)


def _bounds(forms: ClosedForms, stretches: Iterable[Stretch], stationary: bool) -> list[Scalar]:
    """What is not negative if no range is empty, and if every value exists."""
    bounds = []
    for x in stretches:
        bounds.append(x.last - x.first)
        if not stationary:
            bounds.append(lead := x.first - (first := forms.timeline.first(x.name)))
            if not lead.parameters and offset(lead) < 0:
                raise ModelError(
                    f"there is no {x.name}[{x.first}]: the series {x.name} starts at time {first}"
                )
    return [bound for bound in dict.fromkeys(bounds) if bound.parameters]


def _tightest(bounds: Sequence[Scalar]) -> list[Scalar]:
    """Of the bounds that differ by a number, the least."""
    least: dict[Scalar, Scalar] = {}
    for bound in bounds:
        key = bound - offset(bound)
        least[key] = min(least.get(key, bound), bound, key=offset)
    return list(least.values())


def _products(kernel: Kernel, pairs: Pairs, region: Region) -> list[Product]:
    found: list[Product] = []
    for weight, x, y in pairs:
        in_order = (x, y) if region.is_ahead(y.time - x.time) else (y, x)
        found += [(weight * c, factors) for c, factors in kernel.products(*in_order)]
    return found


def _written(assembler: Assembler, products: Iterable[Product], region: Region) -> Expr:
    """The sum of the products, without the indicators that are 0 in all the region."""
    point, kept = region.point, list[Product]()
    for c, factors in products:
        if all(f.mode or region.allows(index, f.shift) for f, index in factors):
            fixed = [(f, substituted(index, point)) for f, index in factors]
            # Another region's formula may ask for a sequence before its start.
            if any(not index.parameters and offset(index) < 0 for _, index in fixed):
                return sympy.nan
            if point and not substituted(c.denominator, point):  # as in a sum over n − 1
                return sympy.nan
            kept.append((substituted(c, point), fixed))
    return assembler.sum(aligned(kept))


def _points(
    kernel: Kernel, formula: GeneralFormula, times: Sequence[Scalar], regions: Sequence[Region]
) -> list[Indices]:
    """Values of the indices at which to check: around the ends of the regions, and a little on."""
    timeline, written = kernel.dynamics.timeline, [time.to_sympy() for time in times]
    marks = {
        int(end) for x in regions for span in x.spans.values() for end in span if isfinite(end)
    }
    steps = {0, 1, 2, 4, timeline.max_lag + 2}
    found = []
    for at in grid(written, sorted({mark + j for mark in marks | {0} for j in steps})):
        values = [int(evaluate(time, {}, at)) for time in written]
        start = min(values) if isinstance(kernel, Settled) else timeline.repeats_from
        if max(values) - start <= FARTHEST and all(evaluate(x, {}, at) for x in formula.domain):
            found.append(at)
    return list(islice(found, 0, None, 1 + len(found) // _MOST_CHECKED))


def _unrolled(kernel: Kernel, left: Combination, right: Combination, at: Indices) -> Expr:
    """The covariance at the test point, by adding up all the entries of V."""

    def times(x: Stretch) -> range:
        first, last = (int(evaluate(end.to_sympy(), {}, at)) for end in (x.first, x.last))
        return range(first, last + 1)

    terms = []
    for x, y in product(left.stretches, right.stretches):
        entries = kernel.unrolled(x.name, times(x), y.name, times(y)).entries().values()
        terms.append((x.weight * y.weight).to_sympy() * sum(entries, x.weight * 0).to_sympy())
    return sympy.Add(*terms)
