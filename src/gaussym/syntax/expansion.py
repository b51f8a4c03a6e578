"""Write out the ranges and sums of statements, within the limits on a model's size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from gaussym.arguments import MAX_SIZE
from gaussym.errors import ModelError, TooLargeError
from gaussym.expressions.indices import Scope, index_range, scopes
from gaussym.expressions.sums import (
    MAX_SYMBOLS,
    extent,
    is_family_sum,
    is_switched_off,
    needs_writing_out,
    written_out,
)
from gaussym.expressions.tree import Node, Position, symbols, walk, with_position
from gaussym.syntax.linear import Linear, require_nonrandom, split
from gaussym.syntax.names import Namespace
from gaussym.syntax.statements import (
    Covariance,
    Definition,
    Equation,
    Statement,
    Variance,
    all_expressions,
    expressions,
    ranges_of,
)


class Expansion:
    """Defines all the variables in `names`, so that any line may use any of them.

    A right side is split into its linear form once, unless it has sums or comparisons: those are
    written out anew at each pass through the statement's ranges.
    """

    def __init__(self, statements: Sequence[Statement], sizes: Scope, names: Namespace) -> None:
        self.sizes, self.names = sizes, names
        self._equations = [
            (x, None if needs_writing_out(x.right) else split(x.right, names.is_variable))
            for x in statements
            if isinstance(x, Equation)
        ]
        work = [(x, (x.target, *(form.trees if form else ()))) for x, form in self._equations]
        others = [(x, expressions(x)) for x in statements if not isinstance(x, Equation)]
        written = check_extent([*work, *others], sizes)
        self._define_variables()
        with_sums = [x for x in statements if needs_writing_out(*expressions(x))]
        summed = symbols(*filter(is_family_sum, walk(*all_expressions(with_sums))))
        self._families = {k: names.members(x) for k, x in summed.items() if names.is_variable(x)}
        self._check_sums(with_sums, written)

    def right_sides(self) -> Iterator[tuple[Linear, Scope]]:
        """The linear form of each variable's equation, with the values of its indices."""
        for equation, form in self._equations:
            for scope in scopes(equation.ranges, self.sizes):
                yield form or self._split(equation, scope), scope

    def values(
        self, statement: Covariance | Variance | Definition, place: str
    ) -> Iterator[tuple[Node, Scope]]:
        """The value, without variables, at each pass. `place` is as in "a variance"."""
        value, names = statement.value, self.names
        if not (has_sums := needs_writing_out(value)):
            require_nonrandom(value, names.is_variable, place)
        for scope in scopes(ranges_of(statement), self.sizes):
            if isinstance(statement, Covariance) and is_switched_off(statement.value, scope):
                continue  # so that r*(i < j) may run over all pairs
            if has_sums:
                value = written_out(statement.value, scope, self._families)
                require_nonrandom(value, names.is_variable, place)
            yield names.resolved(value, scope), scope

    def _define_variables(self) -> None:
        for equation, _ in self._equations:
            for scope in scopes(equation.ranges, self.sizes):
                self.names.define(equation.target, scope)
        if not self.names.variables:
            raise ModelError(
                "the model has no variables: every range is empty; raise the sizes, or put each "
                "range's lower end first"
            )

    def _check_sums(self, statements: Iterable[Statement], count: int) -> None:
        for statement in statements:
            for scope in scopes(ranges_of(statement), self.sizes):
                count += sum(extent(x, scope, self._families) for x in expressions(statement))
                _check_symbols(count, statement.position)

    def _split(self, equation: Equation, scope: Scope) -> Linear:
        return split(written_out(equation.right, scope, self._families), self.names.is_variable)


def check_extent(work: Iterable[tuple[Statement, Sequence[Node]]], sizes: Scope) -> int:
    """Refuse a model that is too large, by counting its ranges before they are written out.

    Each statement comes with the trees that are read at every pass through its ranges. The result
    is the number of symbols in all passes.
    """
    variables = written = passes = 0
    for statement, trees in work:
        ranges = ranges_of(statement)
        length = sum(1 for _ in islice(walk(*trees), MAX_SYMBOLS + 1))
        count = 1
        # Level by level: an outer range takes time even where the inner ones are empty.
        for level, span in enumerate(ranges):
            count = sum(len(index_range(span, scope)) for scope in scopes(ranges[:level], sizes))
            if level + 1 < len(ranges):
                passes += count
                _limit(passes, MAX_SIZE, "passes through inner ranges", span.position)
        variables += count if isinstance(statement, Equation) else 0
        written += max(count, 1) * length
        _limit(variables, MAX_SIZE, "variables", statement.position)
        _check_symbols(written, statement.position)
    return written


def _check_symbols(count: int, position: Position) -> None:
    _limit(count, MAX_SYMBOLS, "symbols when written out", position)


def _limit(count: int, most: int, what: str, position: Position | None) -> None:
    if count > most:
        message = f"the model passes the limit of {most:,} {what}; shorten its ranges"
        raise TooLargeError(with_position(position, message))
