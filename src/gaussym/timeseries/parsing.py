"""Check that equations are time-invariant, and find their series and lags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gaussym.algebra import BackendLike, Scalar, get_backend, substituted
from gaussym.arguments import by_name, read_size
from gaussym.errors import ModelError, listing
from gaussym.expressions.indices import index_value, scopes
from gaussym.expressions.sums import is_family_sum, needs_writing_out, partly_written_out
from gaussym.expressions.tree import Aggregate, Indexed, Node, Range, Symbol, located, symbols, walk
from gaussym.model.declarations import Declarations
from gaussym.model.model import Model
from gaussym.syntax.equations import build_model
from gaussym.syntax.expansion import check_extent
from gaussym.syntax.linear import split
from gaussym.syntax.names import Namespace
from gaussym.syntax.sizes import size_uses
from gaussym.syntax.statements import (
    Covariance,
    Declaration,
    Equation,
    Reference,
    Statement,
    Variance,
    all_expressions,
    expressions,
    parse_statements,
    ranges_of,
)
from gaussym.timeseries.timeline import Series, Timeline, Unroll, Unrolling, declared
from gaussym.timeseries.trends import trend_degree

_FIX_THE_SIZE = "Model.parse takes such equations with a size"


def parse_process(text: str, sizes: Mapping[str, int] | None, backend: BackendLike) -> Unrolling:
    """What a `Process` needs of a text in which one size stays open."""
    statements, backend = parse_statements(text), get_backend(backend)
    named: Any = {} if sizes is None else sizes
    given = {name: read_size(x, f"the size {name}") for name, x in by_name(named).items()}
    reader = _Reader(statements, given, backend)
    timeline, kept = reader.timeline(), reader.kept
    used = symbols(*all_expressions(kept))
    written = symbols(*all_expressions(statements))
    own = {name: value for name, value in given.items() if name in used}
    whole = partial(_unrolled, statements, given, reader.horizon, backend)
    series_only = partial(_unrolled, kept, own, reader.horizon, backend)
    return Unrolling(
        timeline,
        whole,
        partial(declared, series_only, _declarations(statements, whole, timeline)),
        frozenset(written.keys() - used.keys() - given.keys() - reader.names.families.keys()),
    )


def _unrolled(
    statements: Sequence[Statement],
    sizes: Mapping[str, int],
    horizon: str,
    backend: BackendLike,
    n: int,
) -> Model:
    return build_model(statements, {**sizes, horizon: n}, backend)


def _declarations(
    statements: Sequence[Statement], whole: Unroll, timeline: Timeline
) -> Declarations:
    """What the text declares, read at a size at which every equation has been used."""
    if not any(isinstance(x, Declaration) and x.word != "latent" for x in statements):
        return Declarations()
    return whole(timeline.size(timeline.sample_time)).system.declarations


class _Reader:
    def __init__(
        self, statements: Sequence[Statement], sizes: Mapping[str, int], backend: BackendLike
    ) -> None:
        self.sizes, self.backend, self.names = sizes, backend, Namespace(statements)
        self.horizon = self._horizon(statements)
        for total in (x for x in statements if isinstance(x, Variance)):
            raise located(
                total.position,
                "a process takes no total variance, since the errors' own may then change with "
                "time; write those, as in N(0, 1 - a^2), or call with_variances after unroll "
                f"({_FIX_THE_SIZE})",
            )
        relations = [x for x in statements if isinstance(x, Equation | Covariance)]
        self.summaries = self._summaries(relations)
        self.kept = [self._without_sums(x) for x in relations if not self._is_of_summary(x)]
        self.repeating = [(x, span) for x in self.kept if (span := self._open_range(x))]
        self.fixed = [x for x in self.kept if not self._open_range(x)]
        check_extent([(x, expressions(x)) for x in self.fixed], {**sizes, self.horizon: 0})
        self.series: dict[str, Series] = {}
        self.repeats_from: list[int] = []
        self.max_lag = self.error_lag = self.trend = 0

    def timeline(self) -> Timeline:
        for statement, span in self.repeating:
            if isinstance(statement, Equation):
                self._add_series(statement.target, span)
        if not self.series:
            raise ModelError(
                f"the text has no recurrence; write one such as {_example(self.horizon)}"
            )
        for statement in self.fixed:
            self._read_fixed(statement)
        for statement, span in self.repeating:
            self._check_constant(statement, span.index)
            if isinstance(statement, Equation):
                self._read_recurrence(statement, span)
            else:
                self._read_covariance(statement, span)
        repeats_from = max(self.repeats_from)
        lags = self.max_lag, self.error_lag
        return Timeline(self.series, repeats_from, *lags, self.horizon, self.trend)

    def _horizon(self, statements: Sequence[Statement]) -> str:
        """The one size that has no value. It ends a range."""
        uses = {name: x for name, x in size_uses(statements).items() if name not in self.sizes}
        spans = (span for statement in statements for span in ranges_of(statement))
        ends = [name for name in symbols(*(span.last for span in spans)) if name in uses]
        if not ends:
            raise ModelError(
                "a process needs starting values and a recurrence up to an open horizon, as in "
                f"{_example('n')}; Model.parse takes equations of a fixed size"
            )
        horizon = "n" if "n" in ends else ends[0]
        if others := [name for name in uses if name != horizon]:
            remedy = (
                f"give the other sizes with sizes={dict(self.sizes) | dict.fromkeys(others, 3)}"
            )
            if others[0] not in ends:
                remedy = f"add a range such as for {others[0]} in 1..{horizon}, or {remedy}"
            raise located(
                uses[others[0]].position,
                f"a process has one open horizon, but {listing(uses)} are open; {remedy}",
            )
        return horizon

    def _summaries(self, statements: Sequence[Equation | Covariance]) -> set[str]:
        """The variables outside time that depend on the horizon, directly or through others."""
        single = [x for x in statements if isinstance(x, Equation) and isinstance(x.target, Symbol)]
        of_families = (x for x in single if any(map(is_family_sum, walk(x.right))))
        found = {self.horizon, *(str(x.target.name) for x in of_families)}
        while more := {
            str(x.target.name) for x in single if not found.isdisjoint(symbols(x.right))
        }.difference(found):
            found |= more
        return found - {self.horizon}

    def _is_of_summary(self, statement: Equation | Covariance) -> bool:
        return any(target.name in self.summaries for target in _targets(statement))

    def _without_sums(self, statement: Equation | Covariance) -> Equation | Covariance:
        """The statement with its sums written out, which must be as long at every step."""
        value = statement.right if isinstance(statement, Equation) else statement.value
        if not needs_writing_out(value):
            return statement
        indices = {span.index for span in statement.ranges}
        value = partly_written_out(value, {k: n for k, n in self.sizes.items() if k not in indices})
        for node in walk(value):
            if isinstance(node, Aggregate) or is_family_sum(node):
                raise _varying(
                    node,
                    f"the length of this {node.function} is not fixed",
                    "give it a range with fixed ends, or write a running total as a series, "
                    "s[t] = s[t-1] + x[t]",
                )
        if isinstance(statement, Equation):
            return replace(statement, right=value)
        return replace(statement, value=value)

    def _open_range(self, statement: Equation | Covariance) -> Range | None:
        for span in statement.ranges:
            if self.horizon in symbols(span.first, span.last):
                if len(statement.ranges) > 1 or self.horizon in symbols(span.first):
                    raise located(
                        span.position,
                        f"a series has one range, from a fixed time to {self.horizon}; write a "
                        f"line for each series ({_FIX_THE_SIZE})",
                    )
                return span
        return None

    def _add_series(self, target: Reference, span: Range) -> None:
        shift, name = self._shift(target, span), str(target.name)
        regular = index_value(span.first, self.sizes) + shift
        defined = {
            index_value(x.target.indices[0], {**scope, self.horizon: 0})
            for x in self.fixed
            if isinstance(x, Equation) and isinstance(x.target, Indexed) and x.target.name == name
            for scope in scopes(x.ranges, self.sizes)
        }
        first = regular
        while first - 1 in defined:
            first -= 1
        self.series[name] = Series(first, regular, self._offset(span.last, self.horizon) + shift)
        self.repeats_from.append(regular)

    def _read_fixed(self, statement: Equation | Covariance) -> None:
        references = self._variables(*expressions(statement))
        for reference in references:
            self._check_not_final(reference)
        self._check_constant(statement)
        for scope in scopes(statement.ranges, self.sizes):
            times = [self._fixed_time(x, scope) for x in references]
            self.repeats_from += [time + 1 for time in times if time is not None]
            if isinstance(statement, Equation) and (now := times[0]) is not None:
                for reference, time in zip(references, times, strict=True):
                    if time is not None and time > now:
                        raise _future(reference)

    def _read_recurrence(self, equation: Equation, span: Range) -> None:
        own, now = self.series[str(equation.target.name)], self._shift(equation.target, span)
        for reference in self._variables(equation.right):
            self._check_not_final(reference)
            if span.index not in symbols(reference):
                if (time := self._fixed_time(reference, self.sizes)) is not None:
                    if time > own.regular:
                        raise _future(reference)
                    self.repeats_from.append(time + 1)
                continue
            name, lag = self._series_of(reference), now - self._shift(reference, span)
            if lag < 0:
                raise _future(reference)
            if (needed := own.regular - lag) < (first := self.series[name].first):
                raise _missing_start(reference, range(needed, first))
            self.max_lag = max(self.max_lag, lag)

    def _read_covariance(self, covariance: Covariance, span: Range) -> None:
        ends = [self.series[self._series_of(x)].end for x in _targets(covariance)]
        shifts = [self._shift(x, span) for x in _targets(covariance)]
        last = min(ends[0] - shifts[0], ends[1] - shifts[1])
        if self._offset(span.last, self.horizon) < last:
            remedy = f"let it run to {self.horizon}{f'{last:+}' if last else ''}"
            raise _varying(span.last, "this range stops before the series do", remedy)
        self.repeats_from.append(index_value(span.first, self.sizes) + min(shifts))
        self.error_lag = max(self.error_lag, abs(shifts[0] - shifts[1]))

    def _check_constant(self, statement: Equation | Covariance, time: str | None = None) -> None:
        """Only an intercept may change with the time, and only as a polynomial."""
        if isinstance(statement, Covariance):
            values: list[Node | None] = [statement.value]
        else:
            form = split(statement.right, self.names.is_variable)
            values = [*(x for _, x in form.terms), form.variance]
            if time and form.intercept and self.horizon not in symbols(form.intercept):
                self.trend = max(self.trend, trend_degree(form.intercept, time, self.sizes))
            else:
                values.append(form.intercept)
        for name, use in symbols(*filter(None, values)).items():
            if name in (time, self.horizon):
                role = "the horizon" if name == self.horizon else "the time"
                remedy = f"if {name} is meant as a parameter, rename it or {role}"
                raise _varying(use, f"this coefficient changes with {role} {name}", remedy)

    def _check_not_final(self, reference: Reference) -> None:
        if reference.name in self.summaries or self.horizon in symbols(reference):
            raise _varying(
                reference,
                f"{reference.name} here depends on the horizon {self.horizon}, in the future",
                "use it only to define a variable without an index",
            )

    def _variables(self, *nodes: Node) -> list[Reference]:
        return [x for x in walk(*nodes) if isinstance(x, Reference) and self.names.is_variable(x)]

    def _fixed_time(self, reference: Reference, scope: Mapping[str, int]) -> int | None:
        if reference.name in self.series and isinstance(reference, Indexed):
            return index_value(reference.indices[0], scope)
        return None

    def _series_of(self, reference: Reference) -> str:
        if reference.name not in self.series:
            fault = f"{reference.name} has no recurrence"
            raise _varying(reference, fault, f"make it a series that runs to {self.horizon}")
        return str(reference.name)

    def _shift(self, reference: Reference, span: Range) -> int:
        if not isinstance(reference, Indexed) or len(reference.indices) != 1:
            fault = f"{reference.name} is not indexed by the time alone"
            raise _varying(reference, fault, f"write {reference.name}[{span.index}]")
        return self._offset(reference.indices[0], span.index)

    def _offset(self, node: Node, index: str) -> int:
        """The c for which the node is index + c."""
        scope = {name: value for name, value in self.sizes.items() if name != index}
        if symbols(node).keys() <= {index, *scope}:
            value = index_value(node, {**scope, index: 0})
            if substituted(Scalar(node, self.backend), scope) - value == Symbol(index):
                return value
        raise _varying(node, f"this is not {index} plus a fixed number", "write it in that form")


def _targets(statement: Equation | Covariance) -> list[Reference]:
    if isinstance(statement, Equation):
        return [statement.target]
    return [statement.first, statement.second]


def _example(horizon: str) -> str:
    t = "i" if horizon == "t" else "t"
    return f"`x[0] = N(0, v); x[{t}] = a*x[{t}-1] + N(0, v) for {t} in 1..{horizon}`"


def _missing_start(reference: Reference, times: range) -> ModelError:
    name, first, last = reference.name, times[0], times[-1]
    missing, remedy = f"{name}[{last}]", f"{name}[{last}] = 0"
    if first < last:
        missing += f", back to {name}[{first}]"
        remedy = f"{name}[t] = 0 for t in {first}..{last}"
    return located(
        reference.position,
        f"this needs a starting value for {missing}; add an equation such as `{remedy}`",
    )


def _varying(node: Node, fault: str, remedy: str) -> ModelError:
    message = f"{fault}, so the equations are not time-invariant; {remedy} ({_FIX_THE_SIZE})"
    return located(node.position, message)


def _future(reference: Reference) -> ModelError:
    return located(
        reference.position,
        f"this {reference.name} lies in the future of the left side; an equation of a process "
        "uses only the same time and earlier ones",
    )
