"""The sizes that statements leave open, and the values that the user gives them."""

from collections.abc import Mapping, Sequence

from gaussym.arguments import name_of, read_size
from gaussym.errors import ModelError, unknown
from gaussym.expressions.indices import Scope
from gaussym.expressions.sums import index_symbols
from gaussym.expressions.tree import Comparison, Symbol, located, outside, symbols, walk
from gaussym.syntax.names import Namespace
from gaussym.syntax.statements import (
    Equation,
    Statement,
    all_expressions,
    all_ranges,
    expressions,
    ranges_of,
)


def size_uses(statements: Sequence[Statement]) -> dict[str, Symbol]:
    """The first use of each size: a name in an index or a range's end that no range runs over."""
    found: dict[str, Symbol] = {}
    for statement in statements:
        uses = outside(ranges_of(statement), index_symbols(*expressions(statement)))
        found |= {name: use for name, use in uses.items() if name not in found}
    return found


def needed_sizes(statements: Sequence[Statement], names: Namespace) -> tuple[str, ...]:
    uses = size_uses(statements)
    for name, use in _compared(statements).items():
        if name in names.families:
            raise located(
                use.position,
                f"{name} is a variable, and a comparison of it is not linear; compare only "
                "indices, sizes and numbers",
            )
    places = [(span.index, span.position) for x in statements for span in all_ranges(x)]
    for name, position in (*places, *((name, use.position) for name, use in uses.items())):
        if name in names.families:
            raise located(
                position,
                f"{name} is a variable, so it cannot be an index or a size; rename one of them",
            )
    return tuple(uses)


def read_sizes(
    sizes: Mapping[str, int] | None, statements: Sequence[Statement], names: Namespace
) -> Scope:
    if not isinstance(sizes, Mapping | None):
        raise ModelError(f"sizes must be a mapping such as {{'n': 3}}, not {sizes!r:.40}")
    named = {name_of(name, "size"): value for name, value in (sizes or {}).items()}
    given = {name: read_size(value, f"the size {name}") for name, value in named.items()}
    needed = needed_sizes(statements, names)
    for name in needed:
        if name not in given:
            raise _missing(name, statements)
    for name in given:
        if name not in needed and not _is_in_a_coefficient(name, statements, names):
            raise ModelError(f"{unknown('size', name, needed)} (leave out a size that is not used)")
    return given


def _missing(name: str, statements: Sequence[Statement]) -> ModelError:
    option = "-n 5" if name == "n" else f"--size {name}=5"
    message = f"the size {name} is missing; give it with sizes={{{name!r}: 5}} or {option}"
    ends = (end for x in statements for span in all_ranges(x) for end in (span.first, span.last))
    if name not in symbols(*ends):
        message += f", or if {name} is an index, add its range: for {name} in 1..5"
        if any(isinstance(x, Equation) and name in symbols(x.target) for x in statements):
            message += " (a recursion also needs an equation for its start, such as x[0])"
    if name in _compared(statements):
        message += "; a comparison takes indices, sizes and numbers, and no parameters"
    return located(size_uses(statements)[name].position, message)


def _is_in_a_coefficient(name: str, statements: Sequence[Statement], names: Namespace) -> bool:
    """Whether the name stands in some coefficient, as n does in N(0, v/n)."""
    return name not in names.families and any(
        name in symbols(*expressions(x)) and all(span.index != name for span in ranges_of(x))
        for x in statements
    )


def _compared(statements: Sequence[Statement]) -> dict[str, Symbol]:
    """The names in comparisons."""
    return symbols(*(x for x in walk(*all_expressions(statements)) if isinstance(x, Comparison)))
